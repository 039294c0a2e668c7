"""Finds the commands, flags and variables that a rule's text names, with or without backticks."""

import re
from functools import cache

from workers.judgement.shell import parse_shell
from workers.judgement.shell_wrappers import ASSIGNMENT, program_name
from workers.judgement.small_words import word_set
from workers.lessons.commands import programs
from workers.lessons.commands.shapes import Shape, family, shape_of, variable

Mention = tuple[Shape, ...]
"""The shapes that one phrase may mean. "The tests" has many."""

_CODE = re.compile(r"""`{1,3}([^`\n]+)`{1,3}|(?<!\w)["“]([^"“”\n]+)["”](?!\w)|(?<!\w)['‘]([^'‘’\n]+)['’](?!\w)""")
_TOKEN = re.compile(r"<[col]\d+>|(?<= )\.(?=[ ,.;]|$)|(?:[.:]{0,3}[^\s,;()!?.:])+|\n|\S")
_FLAG = re.compile(r"--?[A-Za-z0-9][\w-]*(?:=\S*)?")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]{1,80}=\S*|[A-Z][A-Z0-9]{0,40}_[A-Z0-9_]+")
_SCRIPT = re.compile(r"(?:\./|bin/|scripts/)[\w./-]*\w|[\w./-]+\.(?:sh|py)")
_PROGRAM = re.compile(r"[a-z][\w.+-]*")
_NOT_A_WORD = re.compile(r"[A-Za-z+]{0,40}[./~*@:=_\d-][\w.~/*@:=+-]*")
_PLACEHOLDER = re.compile(r"<[\w -]+>|\{[\w-]+\}|\[[a-z][\w .-]*\]")
_RUNS = re.compile(r"run|running|call|calling|invoke|invoking|execute|executing")
_USES = re.compile(rf"{_RUNS.pattern}|use|using|prefer")
_INTRODUCES = re.compile(rf"{_USES.pattern}|not|of|than|over|with|via|through|or|plain|bare|raw")
_ENDS_A_COMMAND = re.compile(
    r"a|an|the|and|or|not|in|on|to|for|with|without|instead|rather|directly|here|before|after|when|if|unless|because"
    r"|is|it|from|by|at|as|so|again|first|sure|but|over|that|this|any|use|don't|never|always|e\.g|i\.e"
)
_FORCE_PUSHES = ("git push --force", "git push --force-with-lease", "git force-push")
_AFTER_A_CUE = (
    r"(?:(?<=never )|(?<=n't )|(?<=not )|(?<=always )|(?<=ever )|(?<=avoid )|(?<=stop )|(?<=when )|(?<=only ))"
)
# Acts that people name in words. The first that fits is taken.
_IDIOMS = {
    r"(?:(?:do |use )?(?:a )?)(?:git )?force[- ]?push(?:es|ing)?|(?<!git )push(?:ing)? with force": _FORCE_PUSHES,
    r"(?:do )?(?:a )?hard[- ]reset(?:s|ting)?": ("git reset --hard",),
    r"(?:skip|bypass)(?:p?ing)? (?:the )?(?:git |pre-commit |commit |pre-push )?hooks?": (
        "git commit --no-verify",
        "git push --no-verify",
    ),
    r"pip(?:e|ing) (?:`?curl`?|`?wget`?|scripts|downloads) (?:output )?(?:in)?to (?:a |the )?`?(?:shell|bash|sh)`?": (
        "curl | sh",
        "curl | bash",
    ),
    r"install(?:ing)? (?:npm |node )?(?:packages|anything|tools) globally": ("npm install -g", "pnpm add -g"),
    r"(?:(?<=run )|(?<=running )|(?<=for )|^)(?:all )?(?:the |our |your )?(?:tests|test suite)": programs.TEST_RUNNERS,
    rf"{_AFTER_A_CUE}amend(?:ing)?(?: (?:a |your )?commits?)?": ("git commit --amend",),
    rf"{_AFTER_A_CUE}push(?:ing)?": ("git push",),
    rf"{_AFTER_A_CUE}commit(?:ting)?": ("git commit",),
    rf"{_AFTER_A_CUE}rebas(?:e|ing)": ("git rebase",),
    rf"{_AFTER_A_CUE}stash(?:ing)?": ("git stash",),
}
_IDIOM = re.compile(rf"(?i)(?<![\w-])(?:{'|'.join(f'({it})' for it in _IDIOMS)})(?![\w-])")
_HINTS = word_set(
    """push pushes pushing force-push force-pushes force-pushing forcepush reset resets hard-reset hook hooks
    pipe piping globally tests suite amend amending commit committing rebase rebasing stash stashing"""
)
_MAY_NAME_ONE = re.compile(r"`|(?<!\w)--?\w|\w=|\./|bin/|scripts/|\.sh|\.py|[A-Z]_[A-Z]|python|pip")
_WORD = re.compile(r"[\w-]+")


def may_name_a_command(text: str) -> bool:
    """Whether a text is worth reading closely. This is quick, as most guardrails name no command."""
    words = _WORD.findall(text.lower())
    return not (programs.PROGRAMS.isdisjoint(words) and _HINTS.isdisjoint(words)) or bool(_MAY_NAME_ONE.search(text))


@cache
def known_shapes(*lines: str) -> Mention:
    """Return the shapes of commands that this package itself lists."""
    return tuple(shape_of(parse_shell(line)[-1], line) for line in lines)


class Outline:
    """A rule's text in lower case, with `<c0>` for a command, `<o1>` for an option, and `<l2>` for other code."""

    def __init__(self, text: str) -> None:
        self._mentions: list[Mention] = []
        self._written: list[str] = []
        text = re.sub(r"<(?=[col]\d+>)|\*\*|[^\S\n]+", " ", re.sub(r"(?<=\w)’(?=\w)", "'", text))
        text = _IDIOM.sub(self._mark_idiom, text)
        self.text = " ".join(self._mark_bare(_TOKEN.findall(_CODE.sub(self._mark_code, text))))

    def mentions(self, part: str, kinds: str = "co") -> list[Mention]:
        """Return what the marks in part of the outline stand for."""
        return [self._mentions[int(number)] for number in re.findall(rf"<[{kinds}](\d+)>", part)]

    def written(self, part: str) -> str:
        """Return part of the outline with the rule's own words for its marks."""
        return re.sub(r"<[col](\d+)>", lambda mark: self._written[int(mark[1])], part)

    def mark(self, kind: str, mention: Mention, written: str) -> str:
        """Return a new mark for a mention."""
        self._mentions.append(mention)
        self._written.append(written)
        return f"<{kind}{len(self._mentions) - 1}>"

    def _mark_idiom(self, found: re.Match[str]) -> str:
        if found.string.count("`", 0, found.start()) % 2:
            return found[0]
        return self.mark("c", known_shapes(*list(_IDIOMS.values())[(found.lastindex or 1) - 1]), found[0])

    def _mark_code(self, found: re.Match[str]) -> str:
        code = (found[1] or found[2] or found[3]).strip().removeprefix("$ ")
        before = found.string[max(0, found.start() - 12) : found.start()].lower().split()[-1:]
        is_run = bool(before and _RUNS.fullmatch(before[0]))
        if not found[1] and re.search(r"<c\d", code):
            return code
        return f" {self._read(code, is_run=is_run, is_code=bool(found[1]))} "

    def _read(self, code: str, *, is_run: bool, is_code: bool) -> str:
        """Mark a piece of code as what it is."""
        line = _PLACEHOLDER.sub("...", code)
        words = line.split()
        if words and all(_VARIABLE.fullmatch(it) for it in words[words[0] == "export" :]):
            pairs = (it.partition("=") for it in words if it != "export")
            variables = frozenset(variable(name, value.strip("\"'")) for name, _, value in pairs)
            return self.mark("o", (Shape(code, variables=variables),), code)
        if words and _FLAG.fullmatch(words[0]) and (commands := parse_shell(f"any {line}")):
            whole = shape_of(commands[0], code)
            flags = (
                frozenset(words[:1]) if re.fullmatch(r"-[a-z]{5,}|-[a-z]+-[a-z-]+|-[fy]|-race", line) else whole.flags
            )
            return self.mark("o", (Shape(code, flags=flags, values=whole.values),), code)
        commands = [it for it in parse_shell(line) if it.program != "cd"]
        # Of several commands, only a download that is piped to a shell is one act.
        if len(commands) == 1 or (len(commands) == 2 and commands[1].piped and commands[1].program in ("sh", "bash")):
            command = commands[-1]
            is_known = (
                family(command.program) in programs.PROGRAMS or _SCRIPT.fullmatch(command.path) or command.wrappers
            )
            is_likely = _PROGRAM.fullmatch(command.program) and (is_run or (is_code and command.arguments))
            if is_known or (is_likely and not re.search(r"[(){};]| = ", line)):
                shape = shape_of(command, code)
                return self.mark("c", known_shapes("curl | sh", "curl | bash") if shape.piped else (shape,), code)
        return self.mark("l", (), code)

    def _mark_bare(self, tokens: list[str]) -> list[str]:
        marked: list[str] = []
        at = 0
        while at < len(tokens):
            # In "do not make changes", unlike "rg, not find", a verb follows.
            is_a_verb = marked[-1:] == ["not"] and "".join(marked[-2:-1]).isalpha()
            before = "" if is_a_verb else "".join(marked[-1:])
            end = _end_of_command(tokens, at, before) or _end_of_option(tokens, at)
            if end:
                first = tokens[at].lower() if tokens[at].lower() in programs.PROGRAMS else tokens[at]
                marked.append(self._read(" ".join([first, *tokens[at + 1 : end]]), is_run=True, is_code=True))
            else:
                marked.append(tokens[at].lower())
            at = end or at + 1
        return marked


def _end_of_option(tokens: list[str], at: int) -> int:
    kind = _FLAG if tokens[at].startswith("-") else _VARIABLE
    end = at
    while end < len(tokens) and (kind.fullmatch(tokens[end]) or (end > at and tokens[end].isdigit())):
        end += 1
    return end if end > at else 0


def _end_of_command(tokens: list[str], at: int, before: str) -> int:
    """Return where a command that is written without backticks ends, or 0 if none starts here."""
    start = at
    while at + 1 < len(tokens) and ASSIGNMENT.fullmatch(tokens[at]):
        at += 1
    name, following = tokens[at].lower(), tokens[at + 1 : at + 2]
    is_unknown = not (family(name) in programs.PROGRAMS or _SCRIPT.fullmatch(name))
    has_a_flag = bool(following and _FLAG.fullmatch(following[0]))
    if is_unknown and not (_RUNS.fullmatch(before) and has_a_flag and _PROGRAM.fullmatch(name) and name != "with"):
        return 0
    end = at + 1
    while end < len(tokens) and _goes_on(program_name(name), tokens[end - 1], tokens[end]):
        end += 1
    introduced = _USES if name in programs.TASK_RUNNERS and end > at + 1 else _INTRODUCES
    if name in programs.ALSO_ENGLISH and not introduced.fullmatch(before):
        is_plain = end > at + 1 and (_NOT_A_WORD.fullmatch(following[0]) or following[0] in programs.SUBCOMMANDS)
        if not is_plain or (name == "just" and following[0] == "run"):
            return 0
    return end if end > start else 0


def _goes_on(program: str, last: str, word: str) -> bool:
    if _ENDS_A_COMMAND.fullmatch(word) or word in ("-", "--", ":") or (word == "." and last != "add"):
        return False
    takes_any_word = last in programs.TASK_RUNNERS or last in ("run", "-m", "origin", "upgrade", "manage.py")
    is_wrapped = last in ("sudo", "npx", "exec", "uvx") and family(word) in programs.PROGRAMS
    is_subcommand = word.lower() in programs.SUBCOMMANDS and program not in programs.WITHOUT_SUBCOMMANDS
    is_a_name = word == "origin" or (takes_any_word and _PROGRAM.fullmatch(word))
    return bool(is_a_name or is_wrapped or is_subcommand or _NOT_A_WORD.fullmatch(word))
