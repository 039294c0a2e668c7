"""Tell a person's own prose from the logs, code and quotations that they pasted beside it."""

import re
from itertools import groupby

_FENCED = re.compile(r"(?ms)^[ \t]{0,8}(```|~~~)[^`\n]*$.*?(?:^[ \t]{0,8}\1|\Z)")
_MACHINE_LINE = re.compile(
    r"""\s*(?: [\[(]?\d{1,4}[:/-]\d\d[:/-]\d\d | \[?(?:DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL|TRACE|FAILED|PASSED)\b
             | (?:npm|yarn|pnpm)\ (?:ERR|WARN|error|warn) | (?:error|warning|fatal|info|hint)(?:\[[\w-]+\])?:
             | Traceback\ \( | File\ " | at\ \S+\ ?\(\S | [\w.]*(?:Error|Exception):
             | diff\ --git | @@\  | \+\+\+\  | ---\ \S | [$>%➜❯]\  | >>> | E\ {2} | \d+\s*\| | [\w./-]+:\d+[:\ ]
             | [-=_*!]{5} | //|/\* | </?\w[^<>]*>\s*$ | (?:def|class|function)\ \w+[(:] | from\ [\w.]+\ import\  )
      | [+-]\ {2} | (?:\ {4}|\t)\s*+(?![-*]\ |\d+\.\ )""",
    re.VERBOSE,
)
_CODE_ENDING = ("{", "}", ");", "};", "[", "],", "},", "(", "$")
_INLINE_CODE = re.compile(r"`[^`]{1,200}`")
_INTRODUCES_A_QUOTE = re.compile(
    r"(?i)\b(?:says?|said|wrote|writes|reads|sent|replied|pasted|e-?mail|message|comment|review|ticket|issue|docs?|readme"
    r"|output|errors?|logs?)\b[^.:?!]{0,40}:$"
)
_PERSONAL = re.compile(
    r"\b(?:I|[Ww]e (?:should|need|want|use|don['’]t)|[Ll]et['’]s|[Pp]lease|my|[Cc]an you|[Cc]ould you)\b"
    r"|^(?:Always|Never|Remember)\b"
)
_TYPED_LENGTH, _TYPED_PARAGRAPHS, _SHORT_LENGTH = 1200, 3, 200
_MIN_LETTER_SHARE, _MIN_JUDGED_LENGTH = 0.8, 25


def _is_machine_line(line: str) -> bool:
    plain = _INLINE_CODE.sub("code", line.strip()[:1000])
    letters = sum(it.isalnum() or it in " ,.'%" for it in plain)
    is_symbols = len(plain) >= _MIN_JUDGED_LENGTH and letters < _MIN_LETTER_SHARE * len(plain)
    return is_symbols or plain.endswith(_CODE_ENDING) or bool(_MACHINE_LINE.match(line[:300]))


def own_paragraphs(text: str) -> list[str]:
    """Return the paragraphs of a message that its writer typed, in order."""
    lines = _FENCED.sub("\n$ code\n", text).splitlines()
    is_machine = [bool(line.strip()) and _is_machine_line(line) for line in lines]
    places = [place for place, it in enumerate(is_machine) if it]
    first, last = (places[0], places[-1]) if places else (0, 0)
    own, is_quoting = [], False
    for has_text, group in groupby(range(len(lines)), key=lambda place: bool(lines[place].strip())):
        if not has_text:
            continue
        block, kept = list(group), []
        # A log has lines that read as prose. Between two pastes, only a paragraph of prose alone is the writer's.
        is_prose = not any(is_machine[place] for place in block) and not lines[block[0]][0].isspace()
        for place in () if is_quoting else block:
            if not is_machine[place] and (is_prose or not first < place < last):
                kept.append(lines[place])
                if _INTRODUCES_A_QUOTE.search(lines[place].rstrip()[-200:]):
                    break
        is_quoting = (
            bool(kept) and kept[-1] is lines[block[-1]] and bool(_INTRODUCES_A_QUOTE.search(kept[-1].rstrip()[-200:]))
        )
        own += ["\n".join(kept)] if kept else []
    has_a_paste = bool(places) or (len(text) > _TYPED_LENGTH and len(own) > _TYPED_PARAGRAPHS)
    return [it for place, it in enumerate(own) if not has_a_paste or _reads_as_typed(it, place, len(own))]


def _reads_as_typed(paragraph: str, place: int, count: int) -> bool:
    """Whether a paragraph beside a paste is the writer's. A pasted page is prose too, but speaks of nobody."""
    is_short = len(paragraph) <= _SHORT_LENGTH
    return (
        place == 0
        or bool(_PERSONAL.search(paragraph))
        or (is_short and (place == count - 1 or count <= _TYPED_PARAGRAPHS))
    )
