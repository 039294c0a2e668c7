"""Check that every regular expression, and every reader of text, takes linear time on hostile input.

    python -m benchmarks.patterns [PART_OF_A_NAME]

Each subject meets all of its texts at two small sizes. Those that cost most, or grew most, are then tried at two large
ones. Times are CPU times, so a busy machine changes little. It exits 1 for anything that is not linear.
"""

import ast
import gc
import importlib
import io
import json
import math
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.common import show
from hotwash import GoalCompleted, HotwashError, SessionClosed
from hotwash.checks import linear_matcher
from hotwash.envelope import seal_json
from hotwash.experience import Step
from hotwash.hook.claude_code.entries import turns_in
from hotwash.hook.completion import completion_of
from hotwash.hook.transcript import read_entries
from hotwash.json_input import MAX_MESSAGE_BYTES
from hotwash.masking.languages import AFTER_ITS_OWNER, AFTER_THE_WORD
from hotwash.masking.tools import RULES
from hotwash.patterns import LazyPattern
from workers.admin.browse.search import Search
from workers.admin.forget.quotes import Quotes
from workers.beliefs.log_file import parse_log
from workers.beliefs.research import read_research
from workers.beliefs.scanner import scan_workspace
from workers.hypotheses.imports.forecast_files import read_forecast_file as read_forecasts
from workers.json_files import read_records
from workers.judgement.replies import UnusableReply, find_object
from workers.judgement.speech.user import read_message
from workers.judgement.words import normalise, share_particulars
from workers.lessons.commands.compiling import compile_rule
from workers.lessons.commands.matches import commands_in
from workers.lessons.dedupe.features import wording_features
from workers.lessons.extract.extraction import extract
from workers.lessons.extract.quarantine import quote_detector, without_briefings
from workers.lessons.fixes.mining import mine
from workers.lessons.recall.query import masked_query, query_parts
from workers.reflect.ledger.extract import notes_in
from workers.settings import Settings
from workers.spark.local_answers import local_answers

ROOT = Path(__file__).parent.parent
PACKAGES = ("hotwash", "workers")
FULL_SIZE = MAX_MESSAGE_BYTES - 1000  # Room for the fields around a text.
MAX_EXPONENT = 1.5  # Of time against size: 1 is linear, and 2 quadratic.
MAX_SECONDS = 15
_TOO_QUICK_TO_JUDGE = 0.02
_MAX_TEXTS_OF_A_PATTERN = 200
_ONLY_ON_SHORT_TEXTS = {  # Their callers cut the text to a few hundred characters first.
    "workers/judgement/speech/features.py:_CODE",
    "workers/lessons/files/labels.py:_CLOSING_SIGN",
}
_ANCHORED = {"match", "fullmatch"}
_SCANNING = {"search", "sub", "subn", "split", "findall", "finditer"}
_CHARACTERS = "aA1 _-./:,\n\t\"'\\=(é中!\0"


class Text(NamedTuple):
    """`filler` is repeated to make up the size. Each `§` in it becomes the number of the repeat."""

    opening: str
    filler: str
    ending: str = ""
    second_filler: str = ""
    """If given, it follows the ending, and takes half of the size."""
    second_ending: str = ""

    def of_size(self, size: int) -> str:
        size //= 2 if self.second_filler else 1
        second = _repeated(self.second_filler, size) + self.second_ending
        return self.opening + _repeated(self.filler, size) + self.ending + second


def _repeated(filler: str, size: int) -> str:
    times = size // (len(filler.replace("§", "000000").encode(errors="surrogatepass")) or 1)
    return "".join(filler.replace("§", f"{it:06}") for it in range(times)) if "§" in filler else filler * times


class Subject(NamedTuple):
    name: str
    read: Callable[[str], object]
    texts: Sequence[Text]
    trial_size: int


class Result(NamedTuple):
    name: str
    text: Text
    exponent: float
    seconds: float


# Finding the patterns


def _compiled_in(value: object) -> Iterator[re.Pattern[str]]:
    if isinstance(value, LazyPattern):
        yield re.compile(value.pattern, value.flags)
    elif isinstance(value, re.Pattern) and isinstance(value.pattern, bytes):
        yield re.compile(value.pattern.decode("latin-1"), value.flags | re.ASCII)  # The same, over text.
    elif isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, dict | list | tuple | set | frozenset):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _compiled_in(item)


def _written(node: ast.expr) -> str | None:
    """A pattern in the source, with a letter for each part that is filled in later."""
    if isinstance(node, ast.JoinedStr):
        return "".join(_written(part) or "x" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _uses(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that is read, with the method that is called on it. One that is passed on may be searched with."""
    methods = {it.value: it.attr for it in ast.walk(tree) if isinstance(it, ast.Attribute)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            yield node.id if isinstance(node, ast.Name) else node.attr, methods.get(node, "search")


def _inline(tree: ast.AST, path: Path) -> Iterator[Subject]:
    functions = [it for it in ast.walk(tree) if isinstance(it, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)]
    called_later = {it.id for function in functions for it in ast.walk(function) if isinstance(it, ast.Name)}
    # What a private function compiles while its module loads is found among that module's values.
    factories = {it for it in functions if (name := getattr(it, "name", ""))[:1] == "_" and name not in called_later}
    in_functions = {node for function in functions if function not in factories for node in ast.walk(function)}
    for call in (it for it in ast.walk(tree) if isinstance(it, ast.Call)):
        place, (owner, _, method) = f"{path}:{call.lineno}", ast.unparse(call.func).rpartition(".")
        if method == "compile" and path.parent.name == "masking":
            continue  # `patterns` has those that are compiled at first use.
        if path == Path("workers/admin/browse/search.py") and method == "search":
            continue  # It is built from what was typed, so `readers` has it.
        if owner == "re" and (method in _ANCHORED | _SCANNING or (method == "compile" and call in in_functions)):
            if (source := _written(call.args[0])) is None:
                sys.exit(f"{place}: this pattern cannot be read from the source. Compile it at the module's level.")
            yield _pattern_subject(place, re.compile(source), {method})
        for source in filter(None, (_written(it.value) for it in call.keywords if it.arg == "pattern")):
            yield Subject(place, linear_matcher(source).isinstance_python, _texts_against(re.compile(source)), 2048)


def patterns() -> Iterator[Subject]:
    paths = sorted(it.relative_to(ROOT) for package in PACKAGES for it in (ROOT / package).rglob("*.py"))
    trees = {path: ast.parse((ROOT / path).read_bytes()) for path in paths}
    uses: dict[tuple[Path | None, str], set[str]] = defaultdict(set)
    for path, tree in trees.items():
        for name, method in _uses(tree):
            uses[path if name.startswith("_") else None, name].add(method)
    for source in (AFTER_THE_WORD, AFTER_ITS_OWNER, *(it for _, it in RULES)):  # These are compiled at first use.
        yield _pattern_subject(f"hotwash/masking:{source[:40]!a}", re.compile(source), set())
    seen = set()
    for path, tree in trees.items():
        yield from _inline(tree, path)
        if "migrations" in path.parts:  # Importing these would run them.
            continue
        module = importlib.import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))
        for name, value in list(vars(module).items()):
            for pattern in [] if name.startswith("__") else _compiled_in(value):
                methods = frozenset(uses[path if name.startswith("_") else None, name])
                if (pattern, methods) not in seen:
                    seen.add((pattern, methods))
                    yield _pattern_subject(f"{path}:{name}", pattern, methods)


def _pattern_subject(name: str, pattern: re.Pattern[str], methods: set[str] | frozenset[str]) -> Subject:
    is_anchored = bool(methods) and methods <= _ANCHORED
    read = pattern.findall if not is_anchored else pattern.fullmatch if "fullmatch" in methods else pattern.match
    return Subject(name, read, _texts_against(pattern), 2048)


# Making texts against a pattern


@cache
def _members(items: tuple[Any, ...]) -> list[str]:
    """Some characters of a class."""
    state = re._parser.State()
    matcher = re._compiler.compile(re._parser.SubPattern(state, [(re._parser.IN, list(items))]), re.UNICODE.value)
    named = [chr(it if isinstance(it, int) else it[0]) for kind, it in items if str(kind) in ("LITERAL", "RANGE")]
    return [it for it in dict.fromkeys([*_CHARACTERS, *named]) if matcher.match(it)] or ["a"]


def _excluded_by(nodes: Any) -> str:
    kind, value = nodes[-1]
    if str(kind) == "IN" and str(value[0][0]) == "NEGATE":
        return _members(tuple(value[1:]))[0]
    return chr(value) if str(kind) == "NOT_LITERAL" else "\n"


def _walk(nodes: Any, chance: random.Random, said: list[str], repeats: list[Text]) -> None:
    """Say something that the pattern might match. Note each repeat, with what leads up to it and what ends it."""
    for kind, value in nodes:
        match str(kind):
            case "LITERAL":
                said.append(chr(value))
            case "ANY" | "NOT_LITERAL":
                said.append(chance.choice(_CHARACTERS[:4]))
            case "IN":
                members = _members(tuple(value))
                said.append(chance.choice(members[: chance.choice((3, len(members)))]))
            case "BRANCH":
                _walk(chance.choice(value[1]), chance, said, repeats)
            case "SUBPATTERN":
                _walk(value[-1], chance, said, repeats)
            case "ATOMIC_GROUP":
                _walk(value, chance, said, repeats)
            case "ASSERT" | "ASSERT_NOT":
                _walk(value[1], chance, list(said), repeats)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, body = value
                start = len(said)
                for _ in range(max(least, chance.randint(most > 1, min(most, 2)))):
                    _walk(body, chance, said, repeats)
                if most > 1:
                    repeats.append(Text("".join(said[:start]), "".join(said[start:]), _excluded_by(body)))


def _texts_against(pattern: re.Pattern[str]) -> list[Text]:
    """Long runs inside each repeat, and many starts of a match, all with an end that may undo them."""
    chance, nodes = random.Random(0), re._parser.parse(pattern.pattern, pattern.flags)
    texts = []
    for _ in range(60):
        said: list[str] = []
        repeats: list[Text] = []
        _walk(nodes, chance, said, repeats)
        whole = "".join(said)
        texts += [Text("", whole[: chance.randint(1, len(whole) or 1)], "\0"), Text("", whole, "\n!")]
        for before, run, stop, *_ in repeats:
            ending = chance.choice(("\0", f"{stop}!"))
            texts += [Text(before, run, ending), Text("", before + run, ending), Text("", f"{before}{run} ", ending)]
    distinct = [it for it in dict.fromkeys(texts) if it.filler and "§" not in it.filler]
    return [Text("", it, "\n!") for it in _CHARACTERS] + chance.sample(
        distinct, min(len(distinct), _MAX_TEXTS_OF_A_PATTERN)
    )


# Whole readers, with the loops around their patterns

_PROSE = [
    *(
        Text("", it, "x")
        for it in ("a", "1", " ", "\n", ".", "*", "`", "中", "aA", "a. ", "e.g. ", "a_", "w§ ", "- a\n")
    ),
    Text("a", "\u0301\u0316"),
    Text("", "It failed because the cache was cold. Never skip step §. "),
    Text("", "TODO: I predict that we assumed it was blocked by hand, then "),
    Text("# ", "a ", "\n", "- b c\n"),
    Text("# Lessons ", "a ", "\n", "- b c\n"),
    Text("Never restart the pool", ".", "x"),
    Text("- **rb-1** x", "\n - a"),
]
_SECRETS = [
    *(Text("", it) for it in ("token=", "password: '", "://a:", "curl ", "eyJ-", "sk-", "-----BEGIN PRIVATE KEY-----")),
    Text("", f"token={'a' * 50}{'A' * 50} "),
    Text("", "password=a1b2c3d4 "),
    *(
        Text("", it)
        for it in ("token=self.token ", "sqlcmd ", "mongo -u ", "密码", "senha:", "[REDACTED].a", "echo a|")
    ),
]
_GOAL = '{"goal_id": "g", "title": "t", '
_MESSAGES = [
    Text(_GOAL, '"k§": 1, ', '"z": 1}'),
    Text('{"', "goal_i", '": 1}'),
    Text(f'{_GOAL}"tags": [', "{}, ", "1]}"),
    Text(f'{_GOAL}"trace": [', '{"a": "b"}, ', "1]}"),
    Text(f'{_GOAL}"trace": {{"', "k", '": [', "1, ", "1]}}"),
    Text(f'{_GOAL}"findings": {{"lessons": [{{', '"k§": 1, ', '"kind": 1}]}}'),
    Text(f'{_GOAL}"findings": {{', '"k§": 1, ', '"lessons": [{}]}}'),
    *(Text(f'{_GOAL}"{field}": "', it, 'x"}') for field in ("at", "category", "status") for it in ("1", " ", "a ")),
    Text("", "["),
]
_CLAIM = '{"claim": "c §", "truth_value": "T", "confidence": 0.5'
_JSON_FILES = [
    *(Text("", it, "x") for it in ("[", "{", '"', "\n", " ", "1", "1 ", "[]", "{\n", "{}\n", '{"a":')),
    Text("", f"{_CLAIM}}}\n"),
    Text("[", f'{_CLAIM}, "k§": 1}},', "]"),
    Text("x\n", " {}\n", "".join(f"{' ' * it}x\n" for it in range(30))),
    Text('{"refuted": [{"claim": "c", "vote": "', "1-1 ", '"}]}'),
]
_HEADER = "claim,confidence,formed_at\n"
_TABLES = [
    *(Text(_HEADER, it, "x") for it in (",", '"', "\n", 'a","\n', "Rain on day §,0.5,13/04/2026\n")),
    Text("claim,confidence", ",k§", "\n"),
    Text("claim,confidence,", "k", "\n", "Rain on day §,0.5,a\n"),
    Text(f"{_HEADER}a,", "1", "x"),
    Text("", " ", "x"),
    Text("[", " ", "x"),
]
_SOURCE_FILES = [
    *(Text("# @ai:hint a ", it) for it in ("[T:test src:", "[T:test ", " ", "@ai:", "\n")),
    Text("", "# @ai:hint claim § [T:test conf:0.9]\n"),
    Text("", f"# @ai:hint a {'[T:test src:' * 400}\n"),
]
_IGNORE_FILES = [Text("", "*a", "*b"), Text("", "**/a/", "b"), Text("", "["), Text("", f"# {'a' * 200}\nname-§*.log\n")]
_CALL = (
    '{"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "Edit", "input": {"file_path": "§"}}]}}'
)
_TRANSCRIPTS = [
    *(Text("", it) for it in ("\n", "[", f"{_CALL}\n")),
    *(Text('{"type": "user", "message": {"content": "', it, '"}}\n') for it in ("a", " ", "token=")),
]
_EVENT = '{"node_id": "§", "at": "2026-04-03T09:30:00Z", "to_truth_value": "T"}\n'


def _goal(**fields: Any) -> GoalCompleted:
    return GoalCompleted(goal_id="g", title="t", status="failed", **fields)


def _sealed(text: str) -> object:
    room = len(text) * len(text.encode()) // len(json.dumps(text, ensure_ascii=False).encode())
    return seal_json(json.dumps({"goal_id": "g", "title": "t", "summary": text[:room]}, ensure_ascii=False))


def _answered(text: str) -> object:
    goal = _goal(summary=text, trace=text, changed_files=[f"a{text}"])
    return local_answers(goal, watched_paths=Settings.model_fields["watched_paths"].default)


def _noted(text: str) -> object:
    goal = _goal(summary=text, trace=text, findings={"gaps": [f"a{text}"]})
    return notes_in(goal), notes_in(SessionClosed(session_id="s", blockers=[f"a{text}"], lessons=[f"a{text}"]))


def _compared(text: str) -> object:
    other = f"Use 2 {text[1:]}"
    return normalise(text), share_particulars(text, other), wording_features(text, other)


def _turn_in(path: Path) -> object:
    return [completion_of(it, folder="") for it in turns_in(read_entries(path)[0], session="")]


_SHELL_LINES = [Text("", it) for it in (")", "$(", "a=(", "$[", "<<a\n", '"$(', "eval ", "sudo ", f"{'a' * 40} b|")]


def _mined_as_a_command(text: str) -> object:
    return mine([Step(tool="bash", input=text, output="error: no", ok=False), Step(tool="bash", input=f"{text} -a")])


def _mined_as_an_error(text: str) -> object:
    return mine([Step(tool="bash", input="make", output=text, ok=False), Step(tool="bash", input="make -a | tail")])


def readers(folder: Path) -> Iterator[Subject]:
    def from_file(name: str, read: Callable[[Path], object], text: str) -> object:
        (path := folder / name).parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        (path.parent / f"{'a' * 200}.py").write_text("# @ai:hint a [T:test]")
        return read(path)

    def scanned(path: Path) -> object:
        return scan_workspace(path.parent)

    for name, read, texts in [
        ("sealing a text", _sealed, _PROSE + _SECRETS),
        ("sealing a structure", seal_json, _MESSAGES),
        ("lesson extraction", partial(extract, failed=True), _PROSE),
        ("a user's message", partial(read_message, embedder=None), _PROSE),
        ("a recall's query", lambda it: query_parts(masked_query(it)), _PROSE),
        ("compiling a rule", compile_rule, _PROSE),
        ("a shell line", commands_in, _SHELL_LINES),
        ("mining a command", _mined_as_a_command, _SHELL_LINES),
        ("mining an error", _mined_as_an_error, _PROSE),
        ("local answers", _answered, _PROSE),
        ("notes for reflection", _noted, _PROSE),
        ("comparing lessons", _compared, _PROSE),
        ("finding a quoted briefing", lambda it: quote_detector(["a b c"], framing="")(without_briefings(it)), _PROSE),
        ("finding a forgotten text", lambda it: Quotes([it]).are_in(it), _PROSE),
        ("a search", lambda it: Search(f'"{it[:200]}\0"').matches(it), _PROSE),
        ("a model's reply", partial(find_object, with_any_of=["lessons"]), _JSON_FILES),
        ("JSON files", lambda it: list(read_records(io.BytesIO(it.encode()))), _JSON_FILES),
        ("forecast files", lambda it: read_forecasts(it.encode(), Counter(), agent="a", namespace="n"), _TABLES),
        ("research files", partial(from_file, "research/claims.json", read_research), _JSON_FILES),
        ("the belief log", lambda it: parse_log(it.encode(), Path()), [Text("", _EVENT), *_JSON_FILES]),
        ("the belief scanner", partial(from_file, "source/a.py", scanned), _SOURCE_FILES),
        ("ignore files", partial(from_file, "ignoring/.gitignore", scanned), _IGNORE_FILES),
        ("the hook's transcript", partial(from_file, "hook/transcript.jsonl", _turn_in), _TRANSCRIPTS),
    ]:
        yield Subject(name, read, texts, 16 * 1024)


# Timing


class _TooSlow(BaseException):
    """No `except Exception` in a subject may swallow it."""


def _interrupt(*_: object) -> None:
    raise _TooSlow


def _seconds(subject: Subject, text: Text, size: int, *, limit: float = MAX_SECONDS) -> float:
    given = text.of_size(size)
    start = time.thread_time()
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, limit)
        with suppress(HotwashError, UnusableReply):
            subject.read(given)
        return max(time.thread_time() - start, 1e-6)
    except _TooSlow:
        return math.inf
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _suspects(subject: Subject) -> Iterator[Text]:
    """The text that costs most, and the three whose cost grows most beyond the linear."""
    costs, excesses = {}, {}
    for text in subject.texts:
        small = _seconds(subject, text, subject.trial_size // 4, limit=2)
        costs[text] = small if math.isinf(small) else _seconds(subject, text, subject.trial_size, limit=2)
        if math.isinf(costs[text]):
            return iter([text])
        excesses[text] = costs[text] - 8 * small
    growing = sorted((it for it in excesses if excesses[it] > 0), key=excesses.__getitem__, reverse=True)
    return iter(dict.fromkeys([*growing[:3], max(costs, key=costs.__getitem__)]))


def _measure(subject: Subject, text: Text) -> Result:
    for _ in range(2):  # A bad result has to come twice.
        small = _seconds(subject, text, FULL_SIZE // 16, limit=MAX_SECONDS / 8)
        large = small if math.isinf(small) else _seconds(subject, text, FULL_SIZE, limit=_enough(small))
        if math.isinf(large):
            return Result(subject.name, text, math.inf, large)
        exponent = math.log(large / small, 16) if large > _TOO_QUICK_TO_JUDGE else 0
        if exponent <= MAX_EXPONENT:
            break
    return Result(subject.name, text, exponent, large)


def _enough(small: float) -> float:
    """No need to wait once it has taken twice the time that would fail it."""
    return min(MAX_SECONDS, max(1, 2 * small * 16**MAX_EXPONENT))


def _judge(kind: str, subjects: Sequence[Subject], *, show_each: bool) -> bool:
    results: list[Result] = []
    for subject in subjects:
        own = []
        for text in _suspects(subject):
            own.append(last := _measure(subject, text))
            if last.exponent > MAX_EXPONENT:
                show(f"NOT LINEAR: {subject.name}", f"{last.seconds:.2f} s on {ascii(tuple(text))[:100]}")
                break
        if show_each:
            show(f"  {subject.name}", f"{max(it.seconds for it in own):.2f} s")
        results += own
        gc.collect()
    if results:
        steepest, slowest = max(results, key=lambda it: it.exponent), max(results, key=lambda it: it.seconds)
        show(kind, f"{len(subjects)}, on {sum(len(it.texts) for it in subjects):,} texts")
        show("  worst growth from 64 KiB to 1 MiB", f"size^{steepest.exponent:.2f}, {steepest.name}")
        show("  slowest on 1 MiB", f"{slowest.seconds:.2f} s, {slowest.name}")
    return all(it.exponent <= MAX_EXPONENT for it in results)


def main() -> None:
    wanted = "".join(sys.argv[1:2])
    signal.signal(signal.SIGVTALRM, _interrupt)
    found = [it for it in patterns() if wanted in it.name and it.name not in _ONLY_ON_SHORT_TEXTS]
    gc.freeze()
    gc.disable()  # A collection would count against whatever text it happened to meet.
    with tempfile.TemporaryDirectory(prefix="hotwash-benchmark-") as folder:
        whole = [it for it in readers(Path(folder)) if wanted in it.name]
        are_linear = [_judge("Patterns", found, show_each=False), _judge("Readers", whole, show_each=True)]
    sys.exit(0 if all(are_linear) else 1)


if __name__ == "__main__":
    main()
