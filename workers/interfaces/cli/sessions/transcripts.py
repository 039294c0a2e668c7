"""A transcript as a file of JSON Lines, read a line at a time whatever state it is in."""

import codecs
import io
import json
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

from hotwash.hook.transcript import Entry

MAX_FILE_BYTES, MAX_LINE_LENGTH = 1_000_000_000, 64_000_000
_OPENING_ENTRIES, _OPENING_LINES = 200, 1000


class TranscriptFile:
    """One transcript. After `entries` has run to its end, the other fields say what it left out."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged: list[int] = []
        """The numbers of the lines that are no JSON object, or are too long."""
        self.ends_mid_line = False

    def opening(self) -> list[Entry]:
        """Return the first entries, by which a host knows its own files."""
        return list(islice(self.entries(max_lines=_OPENING_LINES), _OPENING_ENTRIES))

    def entries(self, *, max_lines: int | None = None) -> Iterator[Entry]:
        """Yield each line's object with its `offset` in bytes, as the hook reads it."""
        self.damaged, self.ends_mid_line, offset = [], False, 0
        with closing(self._lines()) as lines:
            for number, (line, length) in enumerate(islice(lines, max_lines), start=1):
                if (entry := _parsed(line)) is not None:
                    yield entry | {"offset": offset}
                elif (rest := line.removeprefix(codecs.BOM_UTF8).strip()) and not line.endswith(b"\n"):
                    self.ends_mid_line = True
                elif rest or length > len(line):
                    self.damaged.append(number)
                offset += length

    def _lines(self) -> Generator[tuple[bytes, int], None, None]:
        """Yield each line in UTF-8 with its length. One that is too long comes without its text."""
        with self.path.open("rb") as file:
            read = partial(file.readline, MAX_LINE_LENGTH)
            if file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
                text = io.TextIOWrapper(file, "utf-16", errors="replace")
                read = partial(_encoded_line, text)
            while line := read():
                length, last = len(line), line
                while len(last) >= MAX_LINE_LENGTH and not last.endswith(b"\n"):
                    line, last = b"", read()
                    length += len(last)
                yield line, length


def _encoded_line(text: io.TextIOWrapper) -> bytes:
    return text.readline(MAX_LINE_LENGTH).encode()


def _parsed(line: bytes) -> Entry | None:
    try:
        # A crash can leave zero bytes where a line was to be written.
        entry = json.loads(line.lstrip(b"\0").decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) else None
