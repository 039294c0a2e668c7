"""How many of a query's nearest vectors the shortlist by signs holds, among real sentences."""

import statistics

import numpy as np

from benchmarks.common import evaluation_file, read_lines, show
from benchmarks.peers.bare_embedding import embedder
from workers.judgement.sentences import paragraphs
from workers.lessons.recall.vectors import SHORTLIST, PassageVectors

TIMES_THE_SHORTLIST, NEAREST = 5, (5, 50)


def main() -> None:
    outcomes, queries = (read_lines(evaluation_file(name)) for name in ("outcomes.jsonl", "recall-queries.jsonl"))
    texts = [str(it.get(field) or "") for field in ("summary", "trace") for it in outcomes]
    sentences = list(dict.fromkeys(it for text in texts for part in paragraphs(text) for it in part.sentences))
    vectors = np.stack([embedder().embed(it) for it in sentences[: TIMES_THE_SHORTLIST * SHORTLIST]])
    held = PassageVectors()
    held.set(list(range(len(vectors))), vectors[:, None])
    found: dict[int, list[float]] = {count: [] for count in NEAREST}
    for query in (embedder().embed(it["query"]) for it in queries):
        is_listed, exact = held.cosines(query, np.ones(len(vectors), dtype=bool)) != 0, np.argsort(-(vectors @ query))
        for count, shares in found.items():
            shares.append(float(is_listed[exact[:count]].mean()))
    for count, shares in found.items():
        show(
            f"Of the {count} nearest among {len(vectors):,}, over {len(queries)} queries",
            f"{statistics.mean(shares):.2%}",
        )


if __name__ == "__main__":
    main()
