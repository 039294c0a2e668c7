"""Deep completions with no language model until they can be recalled, beside the embedding model alone."""

from sqlalchemy import select

from benchmarks.common import ROUNDS, show
from benchmarks.meter import describe, median_rate, metered
from benchmarks.peers.bare_embedding import bare_embedding
from benchmarks.rig import DATABASES, Rig, rig
from tests.support.workload import incident
from workers.delivery.kinds import DEDUPLICATE_LESSONS, EMBED_BACKLOG, IMMEDIATE_LEARNING, SPARK_CHECK
from workers.lessons.passages import without_the_lesson
from workers.lessons.tables import lessons, passages

COMPLETIONS, WARM_UP = 1000, 200
KINDS = (IMMEDIATE_LEARNING, EMBED_BACKLOG, SPARK_CHECK)


def last_embedded(ours: Rig) -> list[tuple[str, str]]:
    """The two texts that each of the last round's lessons has a vector for."""
    texts = select(lessons.c.text, passages.c.situation).join_from(passages, lessons).order_by(passages.c.id.desc())
    with ours.store.read() as connection:
        rows = connection.execute(texts.limit(COMPLETIONS))
        return [(text, without_the_lesson(situation, text)) for text, situation in rows]


def compare(database: str) -> None:
    our_runs, same_texts, whole_events = [], [], []
    with rig(database) as ours, bare_embedding() as model:
        ours.time((incident(number).message() for number in range(WARM_UP)), until=KINDS)
        for first in range(WARM_UP, WARM_UP + ROUNDS * COMPLETIONS, COMPLETIONS):
            incidents = list(map(incident, range(first, first + COMPLETIONS)))
            our_runs.append(ours.time((it.message() for it in incidents), until=KINDS))
            with ours.paused():  # It is deduplicating, which would slow the model down.
                same_texts.append(model.time(last_embedded(ours)))
                whole_events.append(model.time([[f"{it.title}: {it.summary}"] for it in incidents]))
        ours.require_done(WARM_UP + ROUNDS * COMPLETIONS)
        if sum(ours.up.get("status")["lessons"].values()) != WARM_UP + ROUNDS * COMPLETIONS:
            raise SystemExit("Each completion was to give one lesson.")
    show("The embedding model, on the same two texts for each", describe(same_texts))
    show("The embedding model, on one text for each", describe(whole_events))
    show(f"Deep completions on {database}", describe(our_runs))
    shares = (median_rate(our_runs) / median_rate(theirs) for theirs in (same_texts, whole_events))
    show("  Against the model, on two texts and on one", " and ".join(f"{share:.0%}" for share in shares))


def deduplication() -> None:
    with rig() as ours:
        ours.time((incident(number).message() for number in range(COMPLETIONS)), until=KINDS)
        with metered(COMPLETIONS, ours.roots) as run:
            ours.wait_for(DEDUPLICATE_LESSONS)
    show("Deduplicating them afterwards, by local entailment", describe([run]))


def main() -> None:
    for database in DATABASES:
        compare(database)
    deduplication()


if __name__ == "__main__":
    main()
