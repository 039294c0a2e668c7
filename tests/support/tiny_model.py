"""A tiny BERT with random weights and a multilingual model's size of vocabulary. It proves plumbing, not quality."""

import json

import numpy as np
from safetensors.numpy import save_file

WIDTH, HEADS, VOCABULARY = 16, 2, 100_000


def write_tiny_model(folder, words):
    """Write the model's files, and return its weights. The nth of `words` has the id n + 1."""
    chance, layer = np.random.default_rng(0), "encoder.layer.0"
    tables = {"word": VOCABULARY, "position": 128, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, WIDTH) for name, rows in tables.items()}
    attention = [f"attention.{it}" for it in ("self.query", "self.key", "self.value", "output.dense")]
    for name in (*attention, "intermediate.dense", "output.dense"):
        shapes |= {f"{layer}.{name}.weight": (WIDTH, WIDTH), f"{layer}.{name}.bias": (WIDTH,)}
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        shapes |= {f"{name}.LayerNorm.weight": (WIDTH,), f"{name}.LayerNorm.bias": (WIDTH,)}
    weights = {name: chance.normal(0, 0.5, shape).astype(np.float32) for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    sizes = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": 1, "layer_norm_eps": 1e-12}
    (folder / "config.json").write_text(json.dumps({"model_type": "bert", "hidden_act": "gelu", **sizes}))
    tokens = ["[UNK]", *words, *(f"unused{it}" for it in range(VOCABULARY - len(words) - 1))]
    model = {"type": "WordLevel", "unk_token": "[UNK]", "vocab": {it: number for number, it in enumerate(tokens)}}
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return weights
