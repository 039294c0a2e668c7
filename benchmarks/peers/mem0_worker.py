"""Runs in mem0's own environment, and does what each line of its input asks.

It is given Hotwash's embedding model, run in the same way: in this process, on one thread, a text at a time.
"""

import hashlib
import json
import logging
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import onnxruntime
from mem0 import Memory
from mem0.embeddings.base import EmbeddingBase
from mem0.utils.lemmatization import lemmatize_for_bm25
from tokenizers import Tokenizer, Truncation

OWNER = {"user_id": "agents"}


class OnnxEmbedding(EmbeddingBase):
    def __init__(self, model: str, tokenizer: str, max_tokens: int) -> None:
        super().__init__()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options)
        loaded = Tokenizer.from_file(tokenizer)
        loaded.padding, loaded.truncation = None, Truncation(max_length=max_tokens)
        self._tokenizer = loaded.compile()

    def embed(self, text: str, memory_action: object = None) -> list[float]:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return (mean / np.linalg.norm(mean)).tolist()


def open_memory(setup: dict[str, Any]) -> Memory:
    store = {"connection_string": setup["database_url"], "embedding_model_dims": 384, "hnsw": True, "maxconn": 16}
    memory = Memory.from_config(
        {
            "vector_store": {"provider": "pgvector", "config": store},
            "llm": {"provider": "openai", "config": {"model": "scripted", "openai_base_url": setup["llm_base_url"]}},
            "history_db_path": setup["history"],
        }
    )
    memory.embedding_model = OnnxEmbedding(*setup["embedding"])
    return memory


def add(memory: Memory, texts: list[str], threads: int) -> int:
    with ThreadPoolExecutor(threads) as pool:
        return sum(len(it["results"]) for it in pool.map(lambda text: memory.add(text, **OWNER), texts))


def load(memory: Memory, texts: list[str], vectors: list[list[float]]) -> int:
    """Straight into its store, as `add` would leave them."""
    payloads = [
        {"data": it, "text_lemmatized": lemmatize_for_bm25(it), "hash": hashlib.md5(it.encode()).hexdigest(), **OWNER}
        for it in texts
    ]
    memory.vector_store.insert(vectors, payloads, [str(uuid.uuid4()) for _ in texts])
    return len(texts)


def search(memory: Memory, queries: list[str]) -> list[float]:
    seconds = []
    for query in queries:
        started = time.perf_counter()
        found = memory.search(query, top_k=5, filters=OWNER)["results"]
        seconds.append(time.perf_counter() - started)
        if not found:
            raise SystemExit(f"mem0 found nothing for {query!r}")
    return seconds


if __name__ == "__main__":
    logging.getLogger("mem0").setLevel(logging.ERROR)
    opened = open_memory(json.loads(sys.argv[1]))
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps({"add": add, "load": load, "search": search}[name](opened, **arguments)), flush=True)
