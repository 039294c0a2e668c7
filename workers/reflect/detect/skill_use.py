"""Skills that are passed over, and skills whose work does not stand."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from workers.judgement.sentences import one_line
from workers.reflect.candidates import BRIEF_FROM_SESSIONS, MAX_QUOTED, Candidate, Topic
from workers.reflect.measured import citing
from workers.reflect.problems import stems
from workers.reflect.work import Work, cost_of, is_correction, sessions_of
from workers.wording import counted, dollars

MIN_GOALS, MIN_SESSIONS = 3, 2
MIN_CALLS = 3
REWORKED_SHARE = 0.5
_MAX_SKILLS, _MAX_QUOTE_LENGTH = 200, 200
_DOES_IT_OVER = re.compile(r"(?i)(?:re-?do|rework|rewrite|revert|undo|correct)\b")


def _short_name(skill: str) -> str:
    """Return a skill's name without its plugin's."""
    return skill.rpartition(":")[2].lower()


def avoided_skills(works: Sequence[Work], installed: Sequence[str]) -> Iterator[Candidate]:
    """Yield a candidate for each installed skill whose work is mostly done without it, the last time too."""
    names_skills = any(it.skill for it in works)
    # A goal that names no skill may still have used one, unless its calls or the agent's other goals say otherwise.
    unaided = [
        (it, stems(it.title))
        for it in works
        if it.goal_id and not it.skill and (len(it.calls) >= MIN_CALLS or (names_skills and not it.calls))
    ]
    for skill in installed[:_MAX_SKILLS]:
        name = _short_name(skill)
        words, uses = set(stems(name)), [it for it in works if it.skill and _short_name(it.skill) == name]
        by_hand = [it for it, title in unaided if _asks_for(words, title) and not _invokes(it, name)]
        is_enough = len(by_hand) >= MIN_GOALS and len(sessions_of(by_hand)) >= MIN_SESSIONS
        if is_enough and len(by_hand) > len(uses) and all(it.at < by_hand[-1].at for it in uses):
            yield _avoided(skill, by_hand, uses)


def _asks_for(words: set[str], title: Sequence[str]) -> bool:
    """Whether a title has all the words of a skill's name. A single word has to open it, as its verb."""
    return bool(words) and words <= set(title if len(words) > 1 else title[:1])


def _invokes(work: Work, name: str) -> bool:
    """Whether a goal used a skill as a slash command, or by opening its folder."""
    is_command = work.title.startswith("/") and name in work.title.lower().partition(" ")[0]
    return is_command or any(f"skills/{name}" in it.lower() for it in work.calls)


def _avoided(skill: str, by_hand: Sequence[Work], uses: Sequence[Work]) -> Candidate:
    calls, cost = sum(len(it.calls) for it in by_hand), cost_of(by_hand)
    took = " and ".join(filter(None, [counted(calls, "call") if calls else "", dollars(cost) if cost else ""]))
    return citing(
        by_hand,
        Topic.SKILL_AVOIDED,
        skill,
        title=f"Use the skill {skill}, or mend it",
        problem=f"{len(by_hand)} goals that the installed skill {skill} is named for were done without it, in "
        f"{len(sessions_of(by_hand))} sessions. It was used {counted(len(uses), 'time')}.",
        consequence=f"The work was thought out anew each time{f', which took {took}' if took else ''}.",
        change=f"Use {skill} for this work. If it does not fit or is not found, mend its steps or its description.",
        evidence=[f"{it.place}: {it.title}" for it in by_hand],
    )


def reworked_skills(works: Sequence[Work]) -> Iterator[Candidate]:
    """Yield a candidate for each skill whose completed goals were corrected or redone at least half of the time."""
    by_session, uses = defaultdict(list), defaultdict(list)
    for it in works:
        if it.goal_id:
            by_session[it.session].append(it)
    for goals in by_session.values():
        for it, following in zip_longest(goals, goals[1:]):
            if it.skill and it.status == "completed":
                uses[it.skill].append((it, following, _rework(it, following)))
    for skill, found in uses.items():
        reworked = [(it, how) for it, _, how in found if how]
        goals = [it for it, _ in reworked]
        sessions = len(sessions_of(goals))
        if len(goals) >= max(MIN_GOALS, REWORKED_SHARE * len(found)) and sessions >= MIN_SESSIONS:
            seen = list(dict.fromkeys(how for _, how in reworked))[-MAX_QUOTED:]
            brief = {"skill": [skill], "failures": seen, "criteria": ["A rerun of those goals needs no correction."]}
            is_external = any(it.is_external or (after and after.is_external) for it, after, how in found if how)
            yield citing(
                goals,
                Topic.SKILL_REWORKED,
                skill,
                title=f"Improve the skill {skill}, whose work gets redone",
                tier=3,  # A skill loads into every later session.
                problem=f"{len(goals)} of the {len(found)} goals that the skill {skill} completed were then corrected "
                f"or redone, in {sessions} sessions.",
                consequence="That work was done twice"
                + (f", after {dollars(cost_of(goals))} had gone on the first tries." if cost_of(goals) else "."),
                change=f"Revise the skill {skill} so that it makes those corrections itself, and test it on them.",
                evidence=[f"{it.place}: {how}" for it, how in reworked],
                origin="external-content" if is_external else "own-work",
                brief=brief if sessions >= BRIEF_FROM_SESSIONS else {},
            )


def _rework(use: Work, following: Work | None) -> str | None:
    """Say how a skill's work was corrected or redone, in its own goal or in the session's next, if it was."""
    reactions = [it for it in use.turns if it.is_answer] + [*(following.turns[:1] if following else ())]
    if correction := next((it for it in reactions if is_correction(it) and not it.refused), None):
        return f"the user said “{one_line(correction.words, _MAX_QUOTE_LENGTH)}”"
    if following is None or following.is_routine:
        return None
    is_again_by_hand = following.title == use.title and not following.skill
    is_done_over = _DOES_IT_OVER.match(following.title) and not _DOES_IT_OVER.match(use.title)
    is_about_it = set(stems(following.title)) & set(stems(f"{use.title} {use.skill}"))
    return f"the next goal was “{following.title}”" if is_again_by_hand or (is_done_over and is_about_it) else None
