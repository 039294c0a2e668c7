"""The words that limit a rule, such as "in production", and whether a call shows that they hold."""

import re
from dataclasses import dataclass

from workers.lessons.commands.shapes import ProgramCall

_LIMITS_NOTHING = re.compile(
    r"\b(?:(?:(?:in|inside|within) (?:this|the|our|my) whole|(?:in|for|on|inside|within|across) (?:this|the|our|my)) "
    r"(?:repo|repository|project|codebase|monorepo|workspace|machine|team|shell|terminal)"
    r"|under any circumstances?|for any reason|no matter what|from now on|going forward|in (?:the )?future|next time"
    r"|at all(?: times)?|every time|each time|by hand|on (?:your|its) own|by (?:itself|yourself)|in general|as a rule"
    r"|from the (?:shell|terminal|command line)|from (?:a|an|the) agent|the (?:command|flag|option)"
    r"|(?:for|to|when) (?:(?:install|manag|add|search|format|lint|run)\w*|package management|everything|anything"
    r"|packages?|dependencies|deps)(?: (?:the |new |all |python |node )?(?:packages?|dependencies|deps|code|files"
    r"|codebase|scripts|things|anything))?"
    r"|directly|straight|here|ever|again|any ?more|anywhere|anything|manually|yourself|please|instead|always"
    r"|only|either|too|commands?|flags?|options?|set|enabled|period|thanks|ok|okay|and|but|so|then)\b|(?<![^\w<>])[^\w<>]++$"
)
_PLACE = re.compile(
    r"(?:in|on|to|onto|into|against|from|inside|under|for) (?:the |a |any |our )?(?P<names>\S+(?: (?:or |and )?\S+)??)"
    r"(?: (?P<kind>branch|folder|director|dir|cluster|database|db|environment|env|server|namespace|account|host)\w*)?"
)
_BRANCHES = frozenset({"main", "master", "develop", "trunk"})
_PRODUCTION = frozenset({"prod", "production", "prd"})
_ENVIRONMENTS = _PRODUCTION | {"staging", "stage", "dev", "development", "test", "local", "localhost", "sandbox", "qa"}
_NEARLY_PRODUCTION = re.compile(r"(?:non|pre)[-_]prod")


@dataclass(frozen=True)
class Condition:
    """Words that limit a rule. Those that name a branch, an environment or a folder can be seen in some calls."""

    words: str
    kind: str = ""
    names: frozenset[str] = frozenset()
    has_other_names: bool = False
    """It may hold for a branch that is not among `names`, as "a shared branch" does."""

    def holds_for(self, call: ProgramCall) -> bool | None:
        """Say whether it holds, or None where the call does not show."""
        if self.kind == "branch":
            if [word for word, _ in call.operands[:1]] != ["push"]:
                return None
            if self.names & call.values:
                return True
            names_another = len(call.operands) > 2 and not any(it == "HEAD" or "$" in it for it in call.values)
            return False if names_another and not self.has_other_names else None
        texts = [*call.values, *(it.partition("=")[2] for it in call.variables), call.folder]
        if self.kind == "folder":
            return any(f"/{name}/" in f"/{text}/" for name in self.names for text in texts) or None
        words = set(re.findall(r"[a-z]+", _NEARLY_PRODUCTION.sub("staging", " ".join(texts).lower())))
        if self.kind == "environment" and words & _ENVIRONMENTS:
            return bool(words & self.names)
        return None


def limiting_words(words: str) -> str:
    """Return the words without those that limit nothing, such as "directly" and "in this repo"."""
    return " ".join(_LIMITS_NOTHING.sub("", words).split()).strip(" .!")


def read_condition(words: str) -> Condition:
    """Read the words that limit a rule."""
    if found := _PLACE.fullmatch(words):
        names, kind = frozenset(found["names"].split()) - {"or", "and"}, found["kind"]
        if len(names) == 1 and (kind in ("folder", "director", "dir") or found["names"].endswith("/")):
            return Condition(words, "folder", frozenset(it.removeprefix("./").strip("/") for it in names))
        if kind == "branch" and names <= {"shared", "protected", "public", "default"}:
            return Condition(words, "branch", _BRANCHES, has_other_names=True)
        are_branches = kind == "branch" or (kind is None and names & _BRANCHES)
        if names <= _BRANCHES or (are_branches and names <= _BRANCHES | _ENVIRONMENTS | {"release"}):
            return Condition(words, "branch", names)
        if names <= _PRODUCTION | {"staging"}:
            return Condition(words, "environment", names | _PRODUCTION if names & _PRODUCTION else names)
    return Condition(words)
