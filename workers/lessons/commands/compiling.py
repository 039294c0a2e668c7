"""Compiles a guardrail's text into matches. An unknown wording gives none, as a wrong match costs more."""

import re
from dataclasses import dataclass, field, replace
from itertools import chain

from workers.judgement.shell import parse_shell
from workers.lessons.commands import phrases, programs
from workers.lessons.commands.conditions import limiting_words, read_condition
from workers.lessons.commands.matches import Match, Rule
from workers.lessons.commands.mentions import Mention, Outline, known_shapes, may_name_a_command
from workers.lessons.commands.shapes import Shape, family, shape_of

MAX_RULE_LENGTH = 1000
MAX_TEXT_LENGTH = 3000
"""A rule's own words, and the refused command that may follow them."""
_REFUSAL = " (the user's reason for refusing `"
_NO_RULE = Rule()
_INCIDENTAL = frozenset({"cd", "echo", "head", "tail", "tee", "true", "source", "pwd"})
# "Never do that" means such a flag where the refused call has one, and otherwise that very call.
_RECKLESS = frozenset({"--force", "--force-with-lease", "--hard", "--no-verify", "--amend", "-auto-approve"})


def compile_rule(text: str) -> Rule:
    """Return what a guardrail's text forbids, replaces and requires."""
    words, _, refused = text[:MAX_TEXT_LENGTH].partition(_REFUSAL)
    is_cut = len(words) > MAX_RULE_LENGTH
    if is_cut:  # Half a sentence may lack its condition.
        words = words[:MAX_RULE_LENGTH].rpartition(". ")[0]
    if not refused and not may_name_a_command(words):
        return _NO_RULE
    rule = _Reader(Outline(words), refused.rpartition("`")[0]).read()
    return replace(rule, is_whole=False) if is_cut else rule


@dataclass
class _OpenMatch:
    """A match, while the words that limit it are still being gathered."""

    acts: Mention
    limits: list[str]
    needs: Mention = ()
    instead: Mention = ()


@dataclass
class _Advice:
    """Something that a clause asks for."""

    shapes: Mention
    limits: list[str]
    is_firm: bool
    """It is what to use, and not only a step to take."""


@dataclass
class _Reader:
    """Reads one rule, clause by clause."""

    outline: Outline
    refused_line: str
    drafts: list[_OpenMatch] = field(default_factory=list)
    advice: list[_Advice] = field(default_factory=list)
    is_whole: bool = True

    def read(self) -> Rule:
        text, refused = self.outline.text, self._refused()
        for pattern, plainer in phrases.REWORDED:
            text = pattern.sub(plainer, text)
        if len(refused) == 1:
            meant = refused[0] if refused[0].flags & _RECKLESS or refused[0].wrappers else self._refused_as_written()[0]
            mark = self.outline.mark("c", (meant,), meant.text)
            text = phrases.THE_REFUSED_CALL.sub(rf"\1 {mark}", text)
        for sentence in phrases.SENTENCE_END.split(text):
            if not sentence.endswith("?"):
                self._read_sentence(sentence)
        if not self.drafts:
            self.drafts = [it for advice in self.advice if advice.shapes for it in _implied_by(advice, refused)]
        advised = tuple(dict.fromkeys(chain(*(it.shapes for it in self.advice))))
        matches = tuple(self._match(it, advised) for it in self.drafts)
        needed = chain(*(it.needs + it.instead for it in self.drafts))
        means = (
            it
            for clause in phrases.CLAUSE_END.split(text)
            if not phrases.PROHIBITS.search(clause)
            for it in phrases.MEANS.findall(clause)
        )
        return Rule(matches, (*advised, *needed, *self._shapes(" ".join(means))), self.is_whole and bool(matches))

    def _refused(self) -> Mention:
        return tuple(map(_named_plainly, self._refused_as_written()))

    def _refused_as_written(self) -> Mention:
        commands = (it for it in parse_shell(self.refused_line) if it.program not in _INCIDENTAL and not it.piped)
        return tuple(shape_of(it, it.text.replace("`", "'")) for it in commands)

    def _match(self, draft: _OpenMatch, advised: Mention) -> Match:
        limits = (limiting_words(self.outline.written(it)) for it in draft.limits)
        conditions = tuple(read_condition(it) for it in dict.fromkeys(limits) if it)
        instead = draft.instead or (() if draft.needs else tuple(it for it in advised if it not in draft.acts))
        # "Never force-push; use --force-with-lease" takes back one of the things that its first half means.
        # So does "run the tests with `make test`".
        acts = tuple(act for act in draft.acts if not any(it == act or (it.flags and it.covers(act)) for it in instead))
        needs = tuple(it.as_option_of(draft.acts[0]) for it in draft.needs) if len(draft.acts) == 1 else draft.needs
        return Match(acts or draft.acts, instead, needs, conditions)

    def _read_sentence(self, sentence: str) -> None:
        opening: list[str] = []
        first_draft, first_advice = len(self.drafts), len(self.advice)
        latest: list[_OpenMatch | _Advice] = []
        for clause in filter(None, map(str.strip, phrases.CLAUSE_END.split(sentence))):
            drafts, advice = len(self.drafts), len(self.advice)
            if self._read_clause(clause, opening, self.advice[first_advice:]):
                latest = [*self.drafts[drafts:], *self.advice[advice:]]
            elif phrases.ADAPTS_IT.match(clause) or (
                phrases.ALLOWS.search(clause) and not self.outline.mentions(clause)
            ):
                for draft in self.drafts[first_draft:] or self.drafts:
                    draft.limits.append(clause)
            elif phrases.PROHIBITS.search(clause):
                self.is_whole, latest = False, []
            elif phrases.LIMITS.match(clause):
                for limits in [it.limits for it in latest] or [opening]:
                    limits.append(clause)
            elif not latest and len(clause.split()) <= 3 and not phrases.LIMITS_NOTHING.fullmatch(f"{clause} "):
                # A label, as in "Windows: never ...".
                opening += [] if clause in ("no", "nope", "wait", "warning", "stop", "reminder") else [clause]

    def _read_clause(self, clause: str, opening: list[str], earlier: list[_Advice]) -> bool:
        if found := phrases.IS_FORBIDDEN.fullmatch(clause) or phrases.FORBIDS.fullmatch(clause):
            return self._forbid(found, opening, earlier)
        if phrases.PROHIBITS.search(clause):
            return False
        if (found := phrases.IS_BROKEN.fullmatch(clause)) and phrases.OFFERS_A_COMMAND.search(self.outline.text):
            self.drafts.append(_OpenMatch(self._shapes(found["acts"]), [*opening, found["tail"]]))
        elif found := next(filter(None, (it.fullmatch(clause) for it in phrases.REQUIRES)), None):
            draft = _required(self._shapes(found["acts"]), self._shapes(found["needs"]), [*opening, found["tail"]])
            if draft.instead and phrases.USES_ONE_WITH_ANOTHER.search(clause):
                return False
            self.drafts.append(draft)
        elif phrases.ALLOWS.search(clause) and clause.startswith("<"):
            self.advice.append(_Advice(self._shapes(clause), [], is_firm=False))
        elif (found := phrases.ADVISES.fullmatch(clause)) and (found["verb"] or not limiting_words(found["tail"])):
            self._advise(found, opening)
        else:
            return False
        return True

    def _forbid(self, found: re.Match[str], opening: list[str], earlier: list[_Advice]) -> bool:
        lead, tail, limits = found["lead"], found["tail"].strip(), list(opening)
        if found["contrast"]:
            is_first = not found.string.startswith(("not ", "over "))
            if lead.strip() not in ("", "and", "but") or not (earlier or is_first or self.drafts):
                return False
            limits += chain(*(it.limits for it in earlier[-1:] or self.drafts[-1:]))
        elif not phrases.LIMITS_NOTHING.fullmatch(lead):
            if not phrases.LIMITS.match(lead):
                return False
            limits.append(re.sub(r" (?:(?:you|we|please|must|should) ){0,3}$", "", lead))
        acts, needs = self._shapes(found["acts"]), Mention()
        if more := phrases.GOES_ON.match(tail):
            others, tail = self._shapes(more[2]), tail[more.end() :]
            if more[1] == "without":
                needs = others
                # Another command that must come first may have been run by an earlier call.
                limits += [more[0]] if any(it.program and not _is_wrapper(it) for it in others) else []
            elif all(bool(act.program) != bool(it.program) for act in acts for it in others):
                acts = tuple(
                    act.joined_with(it) if act.program else it.joined_with(act) for act in acts for it in others
                )
            elif more[1] == "with" and all(map(_is_wrapper, others)):
                acts = tuple(_wrapped(act, it) for act in acts for it in others)
            else:
                limits.append(more[0])
        if re.match(r"(?:or|nor) (?!<)", tail):
            self.is_whole = False
            tail = tail[limit.start() :] if (limit := phrases.LIMITS.search(tail)) else ""
        # A short flag means something else to each program.
        if any(not it.program and not it.variables and max(map(len, it.flags), default=0) <= 2 for it in acts):
            return False
        self.drafts.append(_OpenMatch(acts, [*limits, tail], needs))
        return True

    def _advise(self, found: re.Match[str], opening: list[str]) -> None:
        shapes, lead = self._shapes(found["advised"]), found["lead"]
        limits = [
            *opening,
            found["tail"],
            "" if phrases.LIMITS_NOTHING.fullmatch(lead) else re.sub(r" (?:we|you) $", "", lead),
        ]
        about = next(filter(None, map(phrases.ABOUT.fullmatch, opening)), None)
        if about and (found["verb"] != "run " or not about.string.startswith("before")):
            limits.remove(about.string)
            self.drafts.append(_required(self._shapes(about["acts"]), shapes, limits))
        elif " only " not in f" {found.string} " or not any(map(limiting_words, limits)):
            is_firm = bool(re.search(r"\b(?:always|only|must|uses?|stick)\b", found.string))
            self.advice.append(_Advice(shapes, limits, is_firm))

    def _shapes(self, part: str) -> Mention:
        return tuple(chain(*self.outline.mentions(part)))


def _required(acts: Mention, needs: Mention, limits: list[str]) -> _OpenMatch:
    if any(it.program and not _is_wrapper(it) for it in needs):
        return _OpenMatch(acts, limits, instead=needs)
    return _OpenMatch(acts, limits, needs)


def _implied_by(advice: _Advice, refused: Mention) -> list[_OpenMatch]:
    """Return what a rule that only says what to do rules out: the refused call, a rival tool, or the bare command."""
    first = advice.shapes[0]
    if not first.program:
        return [_OpenMatch((refused[0].bare(),), advice.limits, advice.shapes)] if len(refused) == 1 else []
    rivals = known_shapes(*programs.RIVALS.get(first.program, ()))
    related = [it for it in refused if family(it.program) in {family(one.program) for one in (first, *rivals)}]
    for call in related[:1] or (refused if len(refused) == 1 else ()):
        if call.program == first.program and not first.covers(call):
            return [_OpenMatch((call if first.subcommands != call.subcommands else call.bare(),), advice.limits)]
        if call.program == first.program:
            return [_OpenMatch((call,), advice.limits)] if call.flags - first.flags else []
        is_whole_tool = not first.subcommands and (related or call.program in programs.WITHOUT_SUBCOMMANDS)
        return [_OpenMatch((Shape(call.program, call.program) if is_whole_tool else call.bare(),), advice.limits)]
    if advice.is_firm and rivals and first == Shape("", first.program):
        return [_OpenMatch(tuple(it for it in rivals if it not in advice.shapes), advice.limits)]
    if advice.is_firm and (first.flags or first.variables or first.wrappers) and not first.values:
        return [_OpenMatch((first.bare(),), advice.limits)]
    return []


def _named_plainly(shape: Shape) -> Shape:
    """Leave out of a refused call what only that one call had, such as the name of a package."""
    known = [it for it in shape.subcommands[1:2] if it in programs.SUBCOMMANDS]
    subcommands = (*shape.subcommands[:1], *known)
    text = " ".join((*sorted(shape.wrappers & {"sudo"}), shape.program, *subcommands, *sorted(shape.flags)))
    return Shape(text, shape.program, subcommands, shape.flags, wrappers=shape.wrappers & {"sudo"})


def _is_wrapper(shape: Shape) -> bool:
    return bool(parse_shell(f"{shape.text} any")[0].wrappers)


def _wrapped(act: Shape, wrapper: Shape) -> Shape:
    return replace(act, text=f"{wrapper.text} {act.text}", wrappers=act.wrappers | {family(wrapper.text)})
