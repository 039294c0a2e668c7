"""Recall in six languages by words and with the multilingual model, and the scale of that model's cosines."""

import random
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.common import show
from benchmarks.language_cases import LESSONS, TASKS
from benchmarks.peers.bare_embedding import embedder
from workers.judgement.embeddings import Embedder, embedding_model
from workers.judgement.language import is_english
from workers.judgement.model_reach import can_read, standard_cosines
from workers.judgement.words import terms
from workers.lessons.recall import ranking
from workers.lessons.recall.bm25 import Bm25

SPEECH = Path(__file__).parents[1] / "ops" / "speech"
SENTENCES = 1200
DEFAULT_COSINES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)


def _recalled(model: Embedder, lessons: list[str], task: str) -> set[int]:
    words = Bm25()
    for lesson in lessons:
        words.add(terms(lesson))
    are_read = np.array([can_read(model.fingerprint, it) and can_read(model.fingerprint, task) for it in lessons])
    cosine = standard_cosines(model.fingerprint, np.stack([model.embed(it) for it in lessons]) @ model.embed(task))
    applies = ranking.applies(words=words.match(terms(task)), cosine=cosine * are_read, has_vectors=are_read)
    return set(np.flatnonzero(applies).tolist())


def _recall(name: str, model: Embedder, languages: list[tuple[str, str]]) -> None:
    found, others, empty = [], [], []
    for told_in, asked_in in languages:
        for number, task in enumerate(TASKS[asked_in]):
            recalled = _recalled(model, LESSONS[told_in], task)
            if number < len(LESSONS[told_in]):
                found.append(number in recalled)
                others.append(len(recalled - {number}))
            else:
                empty.append(not recalled)
    show(
        name, f"found {sum(found)}/{len(found)}, with {sum(others)} others; off topic, {sum(empty)}/{len(empty)} empty"
    )


def _scale(default: Embedder, multilingual: Embedder, sentences: list[str]) -> None:
    """Show the multilingual model's cosine that as many pairs reach as reach each of the default's."""
    vectors = [np.stack([model.embed(it) for it in sentences]) for model in (default, multilingual)]
    ours, theirs = ((it @ it.T)[np.triu_indices(len(sentences), 1)] for it in vectors)
    for cosine in DEFAULT_COSINES:
        reach = ours >= cosine
        show(f"The default's {cosine}, {reach.sum():,} pairs", f"{np.quantile(theirs, 1 - reach.mean()):.2f}")


def main() -> None:
    handle = embedding_model("multilingual")
    handle.download(show_progress=True)
    multilingual = handle.get()
    assert multilingual, handle.problem
    lines = [it.split("\t")[-1] for path in sorted(SPEECH.glob("*.tsv")) for it in path.read_text().splitlines()]
    show("English sentences taken for another language", f"{sum(not is_english(it) for it in lines)}/{len(lines):,}")
    _recall("The default model", embedder(), [(it, it) for it in LESSONS])
    _recall("The multilingual model", multilingual, [(it, it) for it in LESSONS])
    _recall("  asked in another language", multilingual, [it for it in product(LESSONS, TASKS) if it[0] != it[1]])
    _scale(embedder(), multilingual, random.Random(0).sample(sorted(set(lines)), SENTENCES))


if __name__ == "__main__":
    main()
