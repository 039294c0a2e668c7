"""The spark questions that a completion's structure and wording answer, with no language model."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase

from hotwash.experience import conversation_of
from hotwash.findings import (
    Assumption,
    Coverage,
    Discovery,
    Finding,
    Prediction,
    Procedure,
    RegressionCheck,
    SteppingStone,
)
from hotwash.messages import GoalCompleted
from workers.judgement.procedures import MIN_STEPS, manual_procedures
from workers.judgement.sentences import Paragraph, paragraphs
from workers.judgement.speech.classifier import agent_chances
from workers.judgement.words import terms
from workers.lessons.extract import cues
from workers.lessons.extract.drafts import answers_a_user
from workers.wording import statement

MAX_ANSWERS = 5
# How sure the classifier must be of what the cue words found. A closing reply is full of offers and suggestions.
IN_A_SUMMARY, IN_A_REPLY = 0.1, 0.7
_MAX_SUMMARY_LENGTH = 50_000

_FOLLOW_UP = re.compile(
    r"(?i)(?:\b(?P<mark>todo|fixme|follow[- ]?up|next step|action item|blocked (?:on|by))s?(?: needed)?"
    r"(?::| -|(?<=on) |(?<=by) )"
    r"|\bstill (?:needs?|have) to |\bremains? to |\b(?:we|someone) should (?:also|later|eventually) )\s*(?P<work>.+)"
)
_FOLLOW_UP_LABEL = re.compile(r"(?i)to-?dos?|follow[- ]?ups?|next steps?|action items?|remaining work")
_NOTHING = re.compile(r"(?i)(?:none|nothing|n/a|no )")
_PREDICTION = re.compile(
    r"(?i)\b(?:(?:I|we) (?:predict|expect|bet|anticipate)(?: that)?,?|(?:prediction|hypothesis):) (?P<claim>.+)"
)
_STATED_CHANCE = re.compile(
    r"(?i)[,(]? ?(?:with |at )?(?:(\d{1,2})% (?:confiden\w+|sure|likely|chance)|confidence:? (0\.\d+|\d{1,2}%))\)?"
)
_LONG_HORIZON = re.compile(r"(?i)\b(?:weeks|months?|quarter|year|long[- ]term)\b")
_ASSUMPTION = re.compile(
    r"(?i)(?:\b(?:I|we) (?:am |are |just )?assum(?:ed|e|ing)|^assum(?:ed|ing)|\bassumption:)(?: that)? (?P<what>.+)"
)
_INHERITED = re.compile(r"(?i)\b(?:docs|documentation|readme|convention|runbook|according to)\b")
_DISPROVED = re.compile(r"(?i)\b(?:but|wrong|which (?:was|is) (?:not|false)|turned out|verified|confirmed)\b")
_MISSING = re.compile(
    r"(?i)\b(?:missing (?:prerequisite|dependency)|prerequisite):? (?P<a>[^.;]{3,120})"
    r"|(?:^|because |since |as |: )(?P<b>(?:(?!because |since | as )[^.,;:]){3,80}?) "
    r"(?:is|was|are|were) not (?:yet )?(?:installed|configured|set up|provisioned|created)"
    r"|\b(?:requires|required|needs|needed) (?P<c>[^.,;]{3,80}?),? "
    r"(?:first|which (?:is|was) missing|(?:which|that) does(?: not|n't) exist)"
)
_SOURCE_PATH = re.compile(r"\.(?:py|[jt]sx?|go|rs|java|kt|rb|php|c|cc|cpp|cs|swift|scala|ex)$")
_TEST_PATH = re.compile(r"(?i)(?:^|[/_.-])(?:tests?|specs?|e2e)(?:[/_.-]|$)|(?-i:Tests?\.)")


def normal_path(path: str) -> str:
    """Write a path with forward slashes, and no leading `./`."""
    return path.replace("\\", "/").removeprefix("./")


def watched_files(goal: GoalCompleted, watched_paths: Sequence[str]) -> list[str]:
    """Return the changed files that are watched. A pattern matches from any folder on, as paths may be relative."""
    patterns = [f"{it}*" if it.endswith("/") else it for it in watched_paths]
    paths = map(normal_path, goal.changed_files)
    return [path for path in paths if any(fnmatchcase(path, it) or fnmatchcase(path, f"*/{it}") for it in patterns)]


def changed_source(goal: GoalCompleted) -> list[str]:
    """Return the changed files that are source code, and not tests."""
    paths = map(normal_path, goal.changed_files)
    return [path for path in paths if _SOURCE_PATH.search(path) and not _TEST_PATH.search(path)]


def local_answers(goal: GoalCompleted, *, watched_paths: Sequence[str]) -> dict[str, Sequence[Finding]]:
    """Return the answers by question. One is there, even with no answer, only if its rule had something to read."""
    answers: dict[str, Sequence[Finding]] = {}
    if goal.summary and not cues.REPLY.search(cues.QUOTATION.sub("", goal.summary[:_MAX_SUMMARY_LENGTH])):
        parts = list(paragraphs(goal.summary[:_MAX_SUMMARY_LENGTH]))
        sentences = [sentence for part in parts for sentence in part.sentences]
        least = IN_A_REPLY if answers_a_user(goal) else IN_A_SUMMARY

        def reads_as(label: str) -> Callable[[str], bool]:
            return lambda sentence: agent_chances(sentence)[label] >= least

        answers |= {
            "discoveries": list(_follow_ups(parts, reads_as("follow_up"), trusts_headings=least == IN_A_SUMMARY)),
            "predictions": list(_predictions(sentences, reads_as("prediction"))),
            "assumptions": list(_assumptions(sentences, reads_as("assumption"))),
            "procedures": list(manual_procedures(sentences)),
        }
        if goal.status == "failed":
            answers["stepping_stones"] = list(_missing_prerequisites(sentences))[:1]
    # One turn of a conversation is no whole piece of work. It reads, edits and tests again and again, and may leave
    # its tests to the next.
    is_a_turn = bool(conversation_of(goal))
    if goal.trace and not is_a_turn:
        answers["procedures"] = [*answers.get("procedures", []), *_repeated_calls(goal.trace)]
    if goal.changed_files:
        has_tests = any(_TEST_PATH.search(normal_path(path)) for path in goal.changed_files)
        untested = [] if has_tests or is_a_turn else changed_source(goal)
        answers["coverage"] = [Coverage(text=path) for path in untested[:1]]
        answers["checks"] = [
            RegressionCheck(text=f"a check that fails if the change to {path} is undone", file=path)
            for path in watched_files(goal, watched_paths)
        ]
    return {name: found[:MAX_ANSWERS] for name, found in answers.items()}


def _is_substantial(text: str) -> bool:
    return len(terms(text)) >= 2


def _is_work(text: str) -> bool:
    return _is_substantial(text) and not _NOTHING.match(text)


def _follow_ups(
    parts: Sequence[Paragraph], is_one: Callable[[str], bool], *, trusts_headings: bool
) -> Iterator[Discovery]:
    for label, sentences in parts:
        if _FOLLOW_UP_LABEL.fullmatch(label) and _is_work(sentences[0]):
            if trusts_headings or is_one(sentences[0]):
                yield Discovery(text=statement(sentences[0].removeprefix("[ ] ")), description=" ".join(sentences))
            continue
        for sentence in sentences:
            found = _FOLLOW_UP.search(sentence)
            if found and _is_work(found["work"]) and ((trusts_headings and found["mark"]) or is_one(sentence)):
                mark = (found["mark"] or "").lower()
                if mark.startswith("blocked"):
                    yield Discovery(
                        text=f"Unblock: {found['work'].rstrip('.')}", type="dependency", description=sentence
                    )
                else:
                    yield Discovery(
                        text=statement(found["work"]),
                        type="fix" if mark == "fixme" else "follow-up",
                        description=sentence,
                    )


def _predictions(sentences: Sequence[str], is_one: Callable[[str], bool]) -> Iterator[Prediction]:
    for sentence in sentences:
        if (
            (found := _PREDICTION.search(sentence))
            and is_one(sentence)
            and _is_substantial(claim := _STATED_CHANCE.sub("", found["claim"]))
        ):
            stated = _STATED_CHANCE.search(sentence)
            confidence = stated and (stated[2] or f"{stated[1]}%")
            horizon = "long" if _LONG_HORIZON.search(claim) else "short"
            yield Prediction.model_validate({"text": statement(claim), "confidence": confidence, "horizon": horizon})


def _assumptions(sentences: Sequence[str], is_one: Callable[[str], bool]) -> Iterator[Assumption]:
    """Yield the open assumptions. One that the agent went on to check or disprove is a lesson already."""
    for sentence in sentences:
        if (
            (found := _ASSUMPTION.search(sentence))
            and _is_substantial(found["what"])
            and not _DISPROVED.search(sentence)
            and is_one(sentence)
        ):
            yield Assumption(
                text=found["what"].rstrip("."), status="inherited" if _INHERITED.search(sentence) else "untested"
            )


def _missing_prerequisites(sentences: Sequence[str]) -> Iterator[SteppingStone]:
    for sentence in sentences:
        if found := _MISSING.search(sentence):
            needed = re.sub(
                r"^(?:The|A|An) ", lambda article: article[0].lower(), (found["a"] or found["b"] or found["c"]).strip()
            )
            yield SteppingStone(text=f"Set up {needed}", failure_mode="missing_prerequisite", description=sentence)


def _repeated_calls(trace: str) -> Iterator[Procedure]:
    """Yield the three different tools that were called in the same order at least twice, if any were."""
    calls = re.findall(
        r"(?m)^(?:\$ |(?:tool|name): )([\w./-]{2,60}(?: [a-z-]{2,20}\b)?)|^([\w.]{2,60})(?=\(| ->)",
        trace[:_MAX_SUMMARY_LENGTH],
    )
    names = [shell or tool for shell, tool in calls]
    runs = Counter(run for run in zip(names, names[1:], names[2:], strict=False) if len(set(run)) == MIN_STEPS)
    for steps, times in runs.most_common(1):
        if times >= 2:
            yield Procedure(text=", then ".join(steps), steps=list(steps))
