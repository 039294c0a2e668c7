"""Corrections that the user has to give again and again."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from workers.activity.recording import DAY_PREFIX
from workers.judgement.embeddings import Embedder
from workers.judgement.meaning import Meaning
from workers.judgement.sentences import one_line
from workers.lessons.conversation.reading import TOLD_ALONE
from workers.lessons.extract import cues
from workers.lessons.extract.extraction import is_specific
from workers.reflect.candidates import Candidate, Topic
from workers.reflect.measured import citing
from workers.reflect.problems import KnownProblems, label_for
from workers.reflect.work import Work, is_correction, sessions_of

MIN_SESSIONS = 3
MAX_SENTENCES = 200
_LASTS = 0.5
_MAX_QUOTE_LENGTH = 200


def _corrections(works: Sequence[Work]) -> Iterator[tuple[Work, str]]:
    """Yield the sentences in which the user said how to work, in answer to what the agent had done.

    The words that open a session correct nothing, and are often a template.
    """
    begun = set()
    for work in works:
        for turn in work.turns:
            if is_correction(turn) or turn.is_answer or work.session in begun:
                lasting = (it.text for it in turn.said if it.act == TOLD_ALONE or it.lasts >= _LASTS)
                texts = (one_line(it, _MAX_QUOTE_LENGTH) for it in lasting)
                yield from ((work, it) for it in texts if is_specific(it) and not cues.ONE_OFF.search(it))
            if not work.session.startswith(DAY_PREFIX):
                begun.add(work.session)


def repeated_corrections(works: Sequence[Work], get_embedder: Callable[[], Embedder | None]) -> Iterator[Candidate]:
    """Yield a candidate for each thing that the user told the agent in three sessions, in any wording."""
    said = list(_corrections(works))[-MAX_SENTENCES:]
    if len({work.session for work, _ in said}) < MIN_SESSIONS:
        return
    known, embedder = KnownProblems(None), get_embedder()
    groups: dict[str, dict[int, tuple[Work, str]]] = defaultdict(dict)
    for work, text in said:
        meaning = Meaning.of(text, embedder)
        if (label := known.find(meaning)) is None:
            known.add(label := label_for(text), meaning)
        groups[label][work.id] = (work, text)
    raised: list[set[int]] = []
    for label, group in groups.items():
        goals, texts = zip(*group.values(), strict=True)
        sessions, latest = len(sessions_of(goals)), texts[-1].rstrip(".")
        if sessions >= MIN_SESSIONS and set(group) not in raised:  # One correction may run to several sentences.
            raised.append(set(group))
            yield citing(
                goals,
                Topic.PREFERENCE,
                label,
                title=f"Make it a standing rule: {latest}",
                category="constraint",
                problem=f"The user has said “{latest}”, or the like, in {sessions} sessions.",
                consequence=f"The agent had to be corrected {len(goals)} times for one thing.",
                change=f"Put “{latest}” in the instructions that the agent reads as each session starts.",
                evidence=[f"{work.place}: {text}" for work, text in group.values()],
            )
