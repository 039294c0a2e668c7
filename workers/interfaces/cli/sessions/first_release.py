"""Work out the goal ids that the first release's hook may have given a transcript's turns.

It named a turn by its prompt and by the transcript's size as it stopped, which is one of the turn's last line ends.
"""

from collections import deque

from hotwash.hook.claude_code.entries import text_of
from hotwash.hook.session import digest
from hotwash.hook.transcript import Entry

_NOT_A_PROMPT = ("<local-command", "<system-reminder>", "<task-notification>", "[Request interrupted")
_LINE_ENDS_TRIED = 10


class FirstReleaseIds:
    """Collects the possible ids. Pass every entry of a transcript to `see`, in order."""

    def __init__(self) -> None:
        self._turns: dict[int, tuple[str, deque[int]]] = {}
        self._ends: deque[int] = deque(maxlen=_LINE_ENDS_TRIED)

    def see(self, entry: Entry) -> None:
        """Note where an entry starts, which is where the one before it ended."""
        self._ends.append(entry["offset"])
        if prompt := _prompt_in(entry):
            self._ends = deque(maxlen=_LINE_ENDS_TRIED)
            self._turns[entry["offset"]] = prompt, self._ends

    def by_offset(self, session: str, size: int) -> dict[int, list[str]]:
        """Return each turn's possible ids, by the offset of its prompt. `size` is that of the whole transcript."""
        self._ends.append(size)
        return {
            offset: [f"claude-{digest(session)[:8]}-{digest(f'{end} {prompt}')[:8]}" for end in ends]
            for offset, (prompt, ends) in self._turns.items()
        }


def _prompt_in(entry: Entry) -> str:
    is_own = entry.get("type") == "user" and not any(map(entry.get, ("isSidechain", "isMeta", "isCompactSummary")))
    content = entry["message"].get("content") if is_own and isinstance(entry.get("message"), dict) else None
    blocks = [it for it in content if isinstance(it, dict)] if isinstance(content, list) else []
    texts = [text_of([it]) for it in blocks if it.get("type") == "text"] if blocks else [text_of(content)]
    return "\n".join(it for it in texts if not it.startswith(_NOT_A_PROMPT)).strip()
