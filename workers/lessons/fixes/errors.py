"""Find the line of a call's output that says what went wrong, and reduce it to a signature."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from workers.judgement.sentences import shorten

# Only both ends of an output are read, and of each line its start, so every pattern here has a bounded input.
_END_LENGTH, _LINE_LENGTH, _QUOTE_LENGTH = 3000, 300, 160
_LINES_THAT_END_A_CALL = 30
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]")
_HOSTS_FRAME = re.compile(
    r"(?i)^(?:(?:error: )?(?:exit (?:code|status):? -?\d+|command (?:exited|failed) with (?:exit )?code \d+)\.?$"
    r"|\[output exceeded|\.{3} ?\[\d+ \w+ truncated|(?:stdout|stderr): ?$|interrupted: |isImage: )"
)
_PREFIX = re.compile(
    r"^(?:</?\w{1,20}>|(?:stdout|stderr): |E {2,}|Error: (?=\S{0,60}(?:[Ee]rror|sh|fatal):)|\(eval\):(?:\d+:)? "
    r"|(?:\S{0,200}/)?(?:[^\s/]{1,100}\.sh|(?:ba|z|da)?sh): ?(?:eval: )?(?:line )?(?:\d+: )?){1,4}"
)
_BOOKKEEPING = re.compile(
    r"(?i)string to replace|old_str|new_str|has not been read|been (?:unexpectedly )?modified since|no changes to make"
    r"|exceeds maximum allowed|user doesn't want to|tool use was rejected|request interrupted|requested permissions"
    r"|sibling tool call|requires approval|permission to use \w+ |hotwash guardrail"
    r"|apply_patch verification failed|^unsupported call: "
)
_TEST_RESULTS = re.compile(
    r"(?m)^[^\w\n]{0,100}(?:\d+ \w+, ){0,9}[1-9]\d* (?:failed|failing)\b|^FAILED \((?:failures|errors)="
    r"|^(?:--- )?FAIL[:\s]"
    r"|^FAILED \S+::|^ *Tests?(?: Files| Suites)?:? +\d+ failed|^test result: FAILED|^\d+ examples?, [1-9]\d* failure"
    r"|^Tests run: \d+, Failures: [1-9]|^(?:E +)?AssertionError\b|^# fail [1-9]|tests finished: "
)
_SOME_PASSED = re.compile(r"\b[1-9]\d* (?:passed|passing)\b")
_NAME = r"""['"`‘]?([\w@./+-]+)"""
_MISSING = re.compile(
    rf"No module named {_NAME}|Cannot find (?:module|package) {_NAME}|command not found: {_NAME}"
    rf"|(?:^|\s){_NAME}: (?:command )?not found$|cannot load such file -- {_NAME}|Failed to spawn: {_NAME}"
    rf"|^{_NAME}' is not recognized as|[Cc]ommand {_NAME}['\"`]? not found|no such command: {_NAME}"
)
_EXCEPTION = re.compile(
    r"^(?:[\w.]+\.)?[A-Z]\w*(?:Error|Exception|Configured|NotFound|NotExist|Denied)\b(?: \[\w+\])?: \S"
)
_RAISED = re.compile(r"^[A-Za-z_][\w.]*(?:: \S|$)")
_LABELLED = re.compile(
    r"(?i)^(?:[\w./-]+:? ){0,2}(?:error|fatal|panic|err!)(?:\[[\w-]+\]| [A-Z]+\d+)?[:!] *\S|^E: |^npm (?:error|ERR!) "
    r"|^ERR_\w+|^\S{1,200}[:(]\d[:,\d)]{0,20} (?:- )?(?:fatal )?error\b"
)
_CAUSE = re.compile(
    r"(?i)no such file or directory|permission denied|operation not permitted|connection refused|already in use"
    r"|(?:unrecognized|unknown|invalid|illegal|unexpected) (?:option|argument|flag|command)|not a git repository"
    r"|is not set\b|must be set\b|can(?:not|'t) connect|could not connect"
)
_TROUBLE = re.compile(r"(?i)\b(?:error|failed|cannot|can't|could not|unable|not found|denied|invalid|missing|must)\b")
# These only say that something else failed, so they would give all of a program's errors one signature.
_VAGUE = re.compile(
    r"(?i)see above|originates from a subprocess|subprocess-exited|exit(?:ed with)? (?:code|status)|for more info"
    r"|complete log|log of this run|\*\*\* .{0,100}Error \d|aborting due to|could not compile|issue with the package"
    r"|^npm (?:error|ERR!) (?:code|errno|path|syscall|command|$)|^Traceback|^ERROR \S+\.py\b|^File \""
    r"|^Node\.js v|ELIFECYCLE|usage: |generation-failed|Encountered error while|^[\W\d]*$"
    r"|\b\d+ (?:errors?|warnings?|problems?|deselected)\b|no tests ran|^(?:build |command )?(?:error|failed)\W*$"
)
_GAVE_UP = re.compile(
    r"^hint: See PEP|^(?:npm (?:error|ERR!)|make.{0,9}: \*\*\*|× |error: )|^note: This (?:error|is an issue)"
)
_ANY_TROUBLE = re.compile(
    r"err|exception|fatal|panic|e: |not|no module|denied|refused|in use|unrecogn|unknown|invalid|illegal|must"
    r"|can't|unexpected|failed|configured|no such|hint|\*\*\*|node\.js"
)
_ASIDE = re.compile(r"(?i)^(?:\W*(?:warn(?:ing)?|hint|note|help|tip|info)\b|W: |File \"|at |raise |except |\d* ?\| )")
_ADVICE = re.compile(
    r"(?i)(?:^|(?<=[.!?;,:(])|(?<= -)|(?<=—)) *\(?(?:to (?:fix|resolve|solve|continue)|please"
    r"|you (?:must|should|can|may|need)"
    r"|did you|maybe|perhaps|try|run|re-?run|use|consider|make sure|execute|fix (?:it|this|with|by))\b(?![:'\"])"
    r"| (?:to fix (?:this|it)|please run)\b"
)
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)'\"`][.!?]) +(?=[A-Z])")
_PATH = re.compile(r"(?<![\w@.~/:+-])(?:[\w.~+-]*/)+([\w.+@-]*)|\b[a-z]+://\S+")
_NAMES_A_FILE = re.compile(
    r"(?i)no such file|not found|not exist|cannot (?:find|open|access)|can't open|permission denied"
)
_NUMBER = re.compile(
    r"\b(?:0x[0-9a-f]+|(?=[a-f-]{0,40}\d)[0-9a-f]{7,}(?:-[0-9a-f]{4,})*)\b|(?<![A-Za-z\d])\d+(?:\.\d+)*|\d{3,}"
)
_ERROR_CODE = re.compile(r"\b(?:E|TS|CS|ORA-)\d{3,5}\b|\b(?:HTTP|status|error:?) [45]\d\d\b")
_INTERPRETER = re.compile(r"^\S*python[\d.]*: (?=No module|can't)")
_PASSING = re.compile(r"(?i)timed? ?out|temporar|try again|rate limit|reset by peer|resolve host|\b(?:429|50[234])\b")


class Error(NamedTuple):
    """What went wrong in a call."""

    signature: str
    """The line that says what went wrong (the "telling line"), with its paths and numbers masked."""
    ending: str
    """The signature of its last line, which is all that is left of some errors behind `| tail`."""
    quote: str
    """The telling line for a reader, without any advice that it gave."""
    missing: str = ""
    """The module or command that it says is not there."""

    @property
    def may_pass(self) -> bool:
        """Whether it is of a kind that goes away by itself, so that what came between proves nothing."""
        return bool(_PASSING.search(self.quote))

    def is_like(self, other: "Error") -> bool:
        """Whether another error is this one. Last lines count only where one of the two has no better line."""
        return other.signature in (self.signature, self.ending) or other.ending == self.signature


def both_ends_of(output: str) -> str:
    """Return the part of an output that is read, without colours."""
    ends = output if len(output) <= 2 * _END_LENGTH else f"{output[:_END_LENGTH]}\n{output[-_END_LENGTH:]}"
    return _COLOUR.sub("", ends)


def _lines(output: str) -> list[str]:
    stripped = (line.strip()[:_LINE_LENGTH] for line in both_ends_of(output).splitlines())
    said = (line for line in stripped if line and not _HOSTS_FRAME.match(line))
    return [it for line in said if (it := line[prefix.end() :] if (prefix := _PREFIX.match(line)) else line)]


def is_bookkeeping(output: str) -> bool:
    """Whether the agent's host turned a call down, as for an edit of a file that was not read."""
    return bool(_BOOKKEEPING.search(output[:_LINE_LENGTH]))


def some_tests_passed(output: str) -> bool:
    """Whether a test runner got as far as passing a test."""
    return bool(_SOME_PASSED.search(output[-_LINE_LENGTH:]))


def error_in(output: str) -> Error | None:
    """Return the error of a call that failed. Failing tests, silence and the host's own refusals have none."""
    lines = _lines(output)
    if not lines or is_bookkeeping(output):
        return None
    # A runner reports a module that it could not import as a failed test.
    if _TEST_RESULTS.search("\n".join(lines)) and (some_tests_passed(output) or not any(map(_MISSING.search, lines))):
        return None
    telling = _telling_line(lines) or _first(reversed(lines), _TROUBLE) or lines[-1]
    return None if _VAGUE.search(telling) and len(lines) > 1 else _error(telling, lines[-1])


def last_error_in(output: str) -> Error | None:
    """Return the error with which a program gave up at the very end of an output, if one plainly did."""
    ending = _lines("\n".join(output[-2 * _LINE_LENGTH :].strip().splitlines()[-2:]))
    return error_in("\n".join(ending)) if ending and _GAVE_UP.search(ending[-1]) else None


def hidden_error_in(output: str) -> Error | None:
    """Return the error that ends the output of a call whose exit status was another command's, as behind `| tail`."""
    if not _ANY_TROUBLE.search(output[-_LINE_LENGTH:].lower()):
        return None
    lines = _lines("\n".join(output[-_END_LENGTH:].splitlines()[-_LINES_THAT_END_A_CALL:]))
    last = next((it for it in reversed(lines) if not _ASIDE.match(it) and not _VAGUE.search(it)), "")
    is_plain = any(it.search(last) for it in (_MISSING, _EXCEPTION, _LABELLED, _CAUSE))
    return error_in(output) if is_plain or any(map(_GAVE_UP.search, lines[-3:])) else None


def _telling_line(lines: list[str]) -> str | None:
    """Pick the most exact kind of line. A traceback ends in its cause, and other programs start with theirs."""
    troubled = [it for it in lines if _ANY_TROUBLE.search(it.lower())]  # The other patterns are far slower.
    raised = _first(reversed(troubled), _EXCEPTION) or _after_traceback(lines)
    return raised or _first(troubled, _MISSING) or _first(troubled, _LABELLED) or _first(troubled, _CAUSE)


def _after_traceback(lines: list[str]) -> str | None:
    frames = [place for place, line in enumerate(lines) if line.startswith('File "')]
    after = lines[frames[-1] + 1 : frames[-1] + 5] if frames else []
    return next((line for line in after if _RAISED.match(line) and ": " in line), None)


def _first(lines: Iterable[str], pattern: re.Pattern[str]) -> str | None:
    return next((it for it in lines if pattern.search(it) and not _ASIDE.match(it) and not _VAGUE.search(it)), None)


def _error(telling: str, last: str) -> Error | None:
    quote, named = _without_advice(telling), _MISSING.search(telling)
    missing = next(filter(None, named.groups())).rstrip(".") if named else ""
    signature = (
        f"missing {missing.rsplit('/', 1)[-1] if missing[0] in './' else missing}" if missing else _signature(telling)
    )
    if not any(map(str.isalpha, signature.replace("<path>", ""))):
        return None
    ending = signature if telling == last or _VAGUE.search(last) else _signature(last)
    shown = quote if _NAMES_A_FILE.search(quote) and not missing else _PATH.sub(lambda it: it[1] or "…", quote)
    printable = shown if shown.isprintable() else "".join(it if it.isprintable() else " " for it in shown)
    return Error(signature, ending, shorten(printable.replace("`", "'").replace('"', "'"), _QUOTE_LENGTH), missing)


def _first_sentence(line: str) -> str:
    return _SENTENCE_END.split(_INTERPRETER.sub("", line), maxsplit=1)[0].rstrip(".")


def _without_advice(line: str) -> str:
    """Keep a line's first sentence, up to where it starts to say what to do."""
    sentence = _first_sentence(line)
    advice = _ADVICE.search(sentence)
    return (sentence[: advice.start()] if advice else sentence).rstrip(" .,;:-—(")


def _signature(whole: str) -> str:
    line = cut if len((cut := _without_advice(whole)).split()) > 2 else _first_sentence(whole)
    keeps_names = bool(_NAMES_A_FILE.search(line))
    masked = _PATH.sub(lambda it: (it[1] if keeps_names else "") or "<path>", line)
    masked = re.sub(r"^[\w.-]+\.\w{1,4}(?=[:(]\d)", "<path>", masked)
    masked = " ".join(re.sub(r"""['"`‘’]""", "", _NUMBER.sub("#", masked)).lower().split())
    return " ".join([masked[:_QUOTE_LENGTH], *_ERROR_CODE.findall(line)[:1]]).replace("\0", "")
