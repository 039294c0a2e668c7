"""List the ways in which a command that worked differs from the one that failed."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from workers.judgement.shell import is_flag
from workers.lessons.fixes.calls import Invocation, Role
from workers.lessons.fixes.errors import Error
from workers.lessons.fixes.repairs import Kind, Repair, as_json, form_of, split_values

_MAX_NAMED = 2
_ABOUT_A_PLACE = re.compile(
    r"(?i)no such file|not found|could not (?:find|read)|can(?:'t|not) (?:open|find)|not a git repo"
    r"|no \S+ (?:file )?found"
    r"|does not (?:exist|contain)|ENOENT|no rule to make|no configuration file|no module named|missing script"
)
_ABOUT_RIGHTS = re.compile(
    r"(?i)permission denied|not permitted|are you root|EACCES|must be (?:run as )?root|superuser"
)
_ABOUT_AN_ENVIRONMENT = re.compile(r"(?i)externally.managed|virtual ?env|\bvenv\b|PEP 668")
_DOES_LESS = frozenset({"--deselect", "--ignore", "--dry-run", "--collect-only", "--co", "--list", "-h", "--grep"})
_ONE_TIME = frozenset({"--otp", "--totp", "--mfa-code", "--token-code"})
_ONLY_LOGS = re.compile(r"(?:\w+_)?(?:DEBUG|VERBOSE|LOG|LOG_?LEVEL|TRACE|BACKTRACE)|NO_COLOR|PYTHONUNBUFFERED")
_PICKS_TESTS = frozenset({"-k", "-t", "-m", "-run", "--lf"})
_PREPARES = re.compile(
    r"install|\b(?:add|sync|ci|update|upgrade|build\w*|compile|gen|generate|codegen|migrate|makemigrations|init|setup"
    r"|bootstrap|seed|fmt|format|fix|black|isort|prettier|gofmt|tidy|lock|fetch|pull|clone|submodule|start|restart|up"
    r"|down|login|auth|mkdir|touch|cp|mv|ln|chmod|chown|rm|kill|pkill|fuser|clean|prune|reset|config|venv|virtualenv"
    r"|createdb|dropdb|create|enable|stash|checkout|switch|restore|rebase|merge|export|make|cmake|configure)\b"
)
_IN_PASSING = ("git add", "apt update", "apt-get update")
# These change the files under test, so only the error itself can vouch for one.
_DOUBTFUL = re.compile(r"git (?:stash|checkout|switch|restore|reset|merge)|mv$|touch$")
_ALIKE = (
    {"npm", "pnpm", "yarn", "bun"},
    {"pip", "pip3", "uv", "pipx", "poetry", "conda", "mamba"},
    {"docker", "podman", "docker-compose"},
    {"gradle", "gradlew"},
    {"mvn", "mvnw"},
    {"apt", "apt-get", "apk", "dnf", "yum", "brew"},
)
_EVERY_TEST_HAS = frozenset({"test", "tests", "py", "js", "ts", "src", "spec", "lib", ""})
_ONLY_DESCRIBES = frozenset({"description", "explanation", "reason", "thought"})


class Difference(NamedTuple):
    """One thing that changed between a failure and a success."""

    repair: Repair | None
    """None where it could be no fix, but may be why the call worked."""
    is_named: bool = False
    """The error speaks of it, so it is no accident."""


OTHER = Difference(None)


@dataclass(frozen=True)
class FailedOutput:
    """A failed call's error, with the output around it."""

    error: Error
    output: str

    @property
    def is_about_a_place(self) -> bool:
        """Whether something was not where the call looked for it."""
        return bool(_ABOUT_A_PLACE.search(self.error.quote))

    def names(self, word: str) -> bool:
        """Whether the output has this word anywhere."""
        return _has_word(self.output, word)

    def blames(self, word: str) -> bool:
        """Whether the error's own line has this word. A path counts anywhere in the output."""
        return _has_word(self.error.quote, word) or ("/" in word and self.names(word))


def _has_word(text: str, word: str) -> bool:
    found = text.find(word) if len(word) > 1 else -1
    for _ in range(20):
        if found < 0:
            break
        around = text[max(found - 1, 0) : found] + text[found + len(word) : found + len(word) + 1]
        if not any(it.isalnum() or it in "_-" for it in around):
            return True
        found = text.find(word, found + 1)
    return False


def between(failed: Invocation, worked: Invocation, failure: FailedOutput) -> Iterator[Difference]:
    """Yield what differs between two commands with one action, or two calls of one tool."""
    if not failed.program:
        yield from _in_arguments(failed, worked, failure)
        return
    if failed.script != worked.script:
        yield OTHER
    yield from _in_words(failed, worked, failure)
    yield from _in_variables(failed, worked, failure)
    yield from _in_launcher(failed, worked, failure)
    if worked.activated and worked.activated != failed.activated:
        is_named = failure.error.missing == failed.program or bool(_ABOUT_AN_ENVIRONMENT.search(failure.error.quote))
        yield Difference(Repair(Kind.ACTIVATE, failed.action, worked.activated), is_named)
    elif failed.activated != worked.activated:
        yield OTHER
    if failed.folder != worked.folder and failure.is_about_a_place:
        yield Difference(Repair(Kind.FOLDER, failed.action, worked.folder)) if worked.folder else OTHER


def _in_words(failed: Invocation, worked: Invocation, failure: FailedOutput) -> Iterator[Difference]:
    before, after = _with_script(failed), _with_script(worked)
    gone, come = _only_in(before, after), _only_in(after, before)
    if len(gone) == len(come) == 1 and (swap := _swap(failed, gone[0], come[0], failure)):
        yield swap
        return
    added = [it for it in come if is_flag(it[0])]
    named = [it for it in added if failure.names(it[0].partition("=")[0]) and it[0].startswith("--")]
    if added:
        doing_less = _DOES_LESS | _PICKS_TESTS if failed.runs_tests else _DOES_LESS
        is_fix = failed.role is Role.WORKS and not any(
            it[0].partition("=")[0] in doing_less | _ONE_TIME for it in added
        )
        # In `git push --set-upstream origin topic`, the flag is of no use without this one task's branch.
        operands = [it[0] for it in come if not is_flag(it[0])]
        is_fix = is_fix and not any(
            len(it) > 1 and failure.names(" ".join([*it, word])) for it in named for word in operands
        )
        flags = shlex.join(word for it in (named or added) for word in (it[:1] if named and gone else it))
        fits = is_fix and (0 < len(named) <= _MAX_NAMED or len(added) == 1)
        yield Difference(Repair(Kind.ADD_FLAG, failed.action, flags), bool(named)) if fits else OTHER
    for words in gone:
        flag = words[0].partition("=")[0]
        is_refused = is_flag(flag) and failure.blames(flag)
        yield Difference(Repair(Kind.DROP_FLAG, failed.action, old=flag), is_named=True) if is_refused else OTHER
    if len(added) < len(come):
        yield OTHER


def _with_script(it: Invocation) -> list[str]:
    """Return a command's words, with the path of the script that it runs."""
    return [*(word for word in it.head.removeprefix(it.launcher).split() if "." in word), *it.words]


def _only_in(words: Sequence[str], others: Sequence[str]) -> list[list[str]]:
    """Return the words that the others lack. A flag takes along the word after it, where that is new as well."""
    known, groups = set(split_values(others)), list[list[str]]()
    after_a_flag = False
    for word in words:
        is_new = not known.issuperset(split_values([word]))
        if is_new and after_a_flag and not is_flag(word):
            groups[-1].append(word)
        elif is_new:
            groups.append([word])
        after_a_flag = is_new and is_flag(word) and "=" not in word
    return groups


def _swap(failed: Invocation, gone: list[str], come: list[str], failure: FailedOutput) -> Difference | None:
    """Return one word put in another's place, where the error blames the old one and the new one is its like."""
    old, new = gone[0], come[0]
    if len(gone) > 1 or len(come) > 1 or is_flag(old) != is_flag(new):
        return None
    (flag, _, value), is_a_value = old.partition("="), _follows_an_option(failed.words, old)
    if is_flag(old):
        is_fix = failure.blames(flag) or (new.startswith(f"{flag}=") and failure.blames(value))
    else:
        is_misplaced = "/" not in old + new or failure.is_about_a_place
        is_fix = (
            failure.blames(old)
            and is_misplaced
            and (is_same_thing(old, new) or (is_a_value and failed.role is Role.WORKS))
        )
    return Difference(Repair(Kind.WORD, failed.action, new, old), is_named=True) if is_fix else None


def _follows_an_option(words: Sequence[str], word: str) -> bool:
    before = words[words.index(word) - 1] if word in words[1:] else ""
    return before.startswith("--") and "=" not in before


def is_same_thing(old: str, new: str) -> bool:
    """Whether two paths or names are plainly one thing: in a deeper folder, with another ending, or another version."""
    if {old, new} == {"master", "main"}:
        return True
    shorter, longer = sorted(([it for it in path.split("/") if it not in ("", ".")] for path in (old, new)), key=len)
    if not shorter:
        return False
    if new.startswith("/") and new.endswith(f"/{old.removeprefix('./')}") and not old.startswith("/") and "/" in old:
        return False  # The shell had left the folder. The path itself was right, and is so for the next session.
    if shorter[-1] == longer[-1]:
        rest = iter(longer)
        return all(part in rest for part in shorter)
    stems = {re.sub(r"\.[a-z]{1,4}$", "", _package(it)).lstrip(".-") for it in (shorter[-1], longer[-1])}
    return posixpath.dirname(old) == posixpath.dirname(new) and len(stems) == 1


def _in_variables(failed: Invocation, worked: Invocation, failure: FailedOutput) -> Iterator[Difference]:
    changed = [name for name, value in worked.variables.items() if failed.variables.get(name) != value]
    named = [it for it in changed if failure.names(it)]
    if names := named or [it for it in changed if not _ONLY_LOGS.fullmatch(it)]:
        new = " ".join(f"{it}={_quoted(worked.variables[it])}" for it in names)
        old = next((f"{it}={failed.variables[it]}" for it in names if it in failed.variables), "")
        repair = Repair(Kind.VARIABLE, failed.action, new, old, is_general=any(map(failure.blames, named)))
        yield Difference(repair, bool(named)) if len(names) <= (_MAX_NAMED if named else 1) else OTHER
    if failed.variables.keys() - worked.variables.keys():
        yield OTHER


def _quoted(value: str) -> str:
    return f'"{value}"' if "$" in value and '"' not in value else shlex.quote(value)


def _in_launcher(failed: Invocation, worked: Invocation, failure: FailedOutput) -> Iterator[Difference]:
    old, new, missing = failed.launcher, worked.launcher, failure.error.missing
    if old == new:
        return
    if " | " in failed.text:
        yield OTHER  # The other side of the pipe may have changed too.
    elif new.startswith("sudo ") and not old.startswith("sudo "):
        yield Difference(Repair(Kind.WRAPPER, failed.action, "sudo"), bool(_ABOUT_RIGHTS.search(failure.output)))
    elif missing and missing in old.split() and missing not in new.split() and old.split()[1:] == new.split()[1:]:
        yield Difference(Repair(Kind.LAUNCHER, failed.action, new.split()[0], missing, is_general=True), is_named=True)
    elif failed.setting == worked.setting and not missing and not _ABOUT_RIGHTS.search(failure.error.quote):
        return  # `pip` or `python3 -m pip` is a matter of habit.
    elif new.endswith(f" {old}") and not new.endswith(f" -m {old}"):
        yield Difference(Repair(Kind.WRAPPER, failed.action, new.removesuffix(f" {old}")), missing == failed.program)
    else:
        yield Difference(Repair(Kind.LAUNCHER, failed.action, new, old), missing == old)


def _in_arguments(failed: Invocation, worked: Invocation, failure: FailedOutput) -> Iterator[Difference]:
    for name in sorted((failed.arguments.keys() | worked.arguments.keys()) - _ONLY_DESCRIBES):
        old, new = failed.arguments.get(name), worked.arguments.get(name)
        is_named = failure.names(name.rpartition(".")[2])
        if name not in worked.arguments:
            yield Difference(Repair(Kind.DROP_ARGUMENT, failed.action, name=name), is_named) if is_named else OTHER
        elif name not in failed.arguments:
            yield Difference(Repair(Kind.ADD_ARGUMENT, failed.action, as_json(new), name=name), is_named)
        elif old != new:
            yield _in_value(Repair(Kind.ARGUMENT, failed.action, as_json(new), as_json(old), name), old, new, failure)


def _in_value(exact: Repair, old: object, new: object, failure: FailedOutput) -> Difference:
    """Tell a value that was wrong as such from one that was only wrong for the task at hand."""
    is_named = failure.names(exact.name.rpartition(".")[2])
    if isinstance(old, list | dict) or isinstance(new, list | dict):
        return OTHER
    if isinstance(old, str) and isinstance(new, str) and "/" in old and "/" in new:
        return Difference(exact, is_named=True) if is_same_thing(old, new) else OTHER
    if isinstance(old, str) and any(map(str.isdigit, old)):
        stem = " ".join(re.findall(r"[a-z]{3,}", old.lower()))
        is_named = is_named or _has_word(failure.output.lower(), stem) or (not stem and failure.names(old))
        form = exact._replace(kind=Kind.ARGUMENT_FORM, old=form_of(old), new=form_of(new))
        has_new_form = form.old.replace("#", "") != form.new.replace("#", "")
        return Difference(form, is_named=True) if is_named and has_new_form else OTHER
    is_search = bool(re.search(r"(?i)not found|no such|does not exist|no results", failure.error.quote))
    is_wrong = not is_search and (is_named or (isinstance(old, str) and failure.blames(old)))
    return Difference(exact, is_named=True) if is_wrong else OTHER


def substitute(failed: Invocation, other: Invocation, failure: FailedOutput) -> Difference | None:
    """Return another program as the change, where it plainly does the failed one's job."""
    if other.role is not failed.role or not failed.program or failed.script or other.script:
        return None
    repair = Repair(Kind.PROGRAM, failed.action, _from_its_folder(other, other.head, failed), failed.head, other.action)
    same_work = failed.words == other.words
    if failed.runs_tests and other.runs_tests:
        ours, theirs = _subjects(failed), _subjects(other)
        is_scratch = any(it.startswith("test_") or it.startswith("/tmp/") for it in other.head.split()[1:])
        is_same_job = (ours & theirs or not theirs) and not is_scratch
        return Difference(repair, failure.error.missing == failed.program) if is_same_job else None
    is_kin = any({failed.program, other.program} <= it for it in _ALIKE) and failed.program != other.program
    same_verb = failed.action.split()[-1] == other.action.split()[-1] or other.action.endswith(" add")
    is_gone = failure.error.missing == failed.program and failed.role is Role.LOOKS and bool(failed.words)
    is_advised = failure.names(other.action) and failure.blames(failed.action.split()[-1]) and not prepares(other)
    if same_work and ((is_kin and same_verb) or is_gone or is_advised):
        return Difference(repair, is_named=True)
    return None


def _from_its_folder(it: Invocation, text: str, failed: Invocation) -> str:
    return f"cd {shlex.quote(it.folder)} && {text}" if it.folder and it.folder != failed.folder else text


def _subjects(it: Invocation) -> set[str]:
    return {
        piece for word in it.operands for piece in re.split(r"[/.:]+", word) if not piece.isdigit()
    } - _EVERY_TEST_HAS


def prepares(it: Invocation) -> bool:
    """Whether a command leaves something behind that a later one may need."""
    mends = any(word in ("--fix", "--write") for word in it.words)
    only_checks = "--check" in it.words or it.runs_tests or bool(it.script)
    is_lasting = mends or " | " in it.text or bool(_PREPARES.search(it.action.replace("_", " ")))
    return it.role is Role.ACTIVATES or (it.role is Role.WORKS and bool(it.program) and is_lasting and not only_checks)


def preparation(failed: Invocation, it: Invocation, failure: FailedOutput, *, worked: bool) -> Difference | None:
    """Return a command that was run between a failure and a success, unless it can have had no part in that."""
    is_advised = it.role is Role.WORKS and " " in it.action and failure.names(it.action) and not it.runs_tests
    is_advised = is_advised or (it.role is Role.WORKS and failure.names(it.text) and not it.runs_tests)
    if not (prepares(it) or (is_advised and not it.script)):
        return None
    supplies = _supplies(it, failed, failure)
    if not supplies and (failure.error.may_pass and not re.search(r"\b(?:start|restart|up)\b", it.action)):
        return OTHER
    is_named = supplies or failure.names(it.text) or (is_advised and not it.operands)
    if it.action in _IN_PASSING and not is_named:
        return None
    if not worked or (_DOUBTFUL.match(it.action) and not is_named and not failure.blames(it.action.split()[-1])):
        return OTHER
    if it.program == "kill" and any(map(str.isdigit, it.operands)):
        return OTHER  # That number will be another process's.
    text = it.text if supplies or failed.action == "cd" else _from_its_folder(it, it.text, failed)
    is_general = supplies and bool(failure.error.missing)
    return Difference(Repair(Kind.PREPARE, failed.action, text, name=it.action, is_general=is_general), is_named)


def _supplies(it: Invocation, failed: Invocation, failure: FailedOutput) -> bool:
    """Whether a command installs, makes or sets the very thing that the error misses."""
    if missing := failure.error.missing:
        wanted = _package(missing)
        return any(wanted in (_package(word), *_package(word).split("-")[-1:]) for word in it.operands)
    if it.action == "export":
        return any(failure.names(word.partition("=")[0]) for word in it.words)
    return any(len(word) > 3 and word not in failed.action and failure.blames(word) for word in it.operands[-1:])


def _package(word: str) -> str:
    return re.split(r"(?<=.)[=<>@~\[]", word)[0].lower().replace("_", "-")
