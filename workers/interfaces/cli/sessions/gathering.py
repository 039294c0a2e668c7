"""Read transcripts, and put their new turns in the spool as the messages that the hook would have sent."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from hotwash.envelope import Envelope, seal
from hotwash.errors import InvalidMessage
from hotwash.hook.completion import completion_of, origin_of
from hotwash.hook.debrief import take_notes
from hotwash.hook.reporting import HOLD_SECONDS
from hotwash.hook.turns import HostTurn
from hotwash.json_input import storable
from hotwash.messages import PAST_SESSION
from workers.interfaces.cli.options import Service
from workers.interfaces.cli.sessions.finding import READERS, reader_for
from workers.interfaces.cli.sessions.known import KnownTurns
from workers.interfaces.cli.sessions.projects import is_a_missing_folder, project_of_past
from workers.interfaces.cli.sessions.readers import PastSession, Reader
from workers.interfaces.cli.sessions.report import Kind, Problem
from workers.interfaces.cli.sessions.spool import Spool, SpooledTurn
from workers.interfaces.cli.sessions.transcripts import MAX_FILE_BYTES, MAX_LINE_LENGTH, TranscriptFile
from workers.wording import counted

_LINES_NAMED = 5


class Gatherer:
    """Reads one file after another. What is wrong with one is noted, and stops no other."""

    def __init__(self, service: Service, spool: Spool, *, agent: str | None, project: str | None) -> None:
        self._service, self._spool, self._agent, self._project = service, spool, agent, project
        self._known = KnownTurns(service, [*(it.host.name for it in READERS), *filter(None, [agent])])
        self.transcripts = 0
        self.problems: list[Problem] = []
        self.left_out: dict[str, str] = {}
        """For each turn that is not to be sent, by goal id: its fate in the service, or `running`."""
        self.missing_folders: set[str] = set()
        self.subagents: list[Path] = []

    def note(self, path: object, kind: Kind, detail: str) -> None:
        """Record a problem with a file."""
        self.problems.append(Problem(file=str(path), kind=kind, detail=detail))

    def note_error(self, error: OSError, path: Path | None = None) -> None:
        """Record that a file or a folder could not be read."""
        self.note(error.filename or path, "unreadable", f"It cannot be read: {error.strerror or error}.")

    def take(self, path: Path) -> None:
        """Spool the new turns of a file."""
        try:
            found, changed_at = self._read(path), datetime.fromtimestamp(path.stat().st_mtime, UTC)
        except OSError as error:
            self.note_error(error, path)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
            self.note(path, "damaged", f"It was left out, as an entry has an unknown shape ({type(error).__name__}).")
        else:
            if found:
                self._take_session(path, *found, changed_at)

    def _read(self, path: Path) -> tuple[Reader, PastSession] | None:
        file, size = TranscriptFile(path), path.stat().st_size
        if not path.is_file():
            self.note(path, "unreadable", "It is not a regular file. Save the transcript to a file, and import that.")
        elif size > MAX_FILE_BYTES:
            limit = f"{MAX_FILE_BYTES // 10**6:,} MB"
            self.note(path, "too large", f"It is larger than the limit of {limit}. Split it, and import the parts.")
        elif not (opening := file.opening()) and not file.damaged:
            self.note(path, "empty", "It holds no whole line." if file.ends_mid_line else "It is empty.")
        elif not (reader := reader_for(opening)):
            self.note(path, "foreign", f"It is not a transcript of {' or '.join(it.host.title for it in READERS)}.")
        elif session := reader.read(file, self._service.link.address.home):
            self.transcripts += 1
            self._note_lines(file)
            return reader, session
        else:
            self.subagents.append(path)
        return None

    def _note_lines(self, file: TranscriptFile) -> None:
        if lines := file.damaged:
            named = ", ".join(map(str, lines[:_LINES_NAMED])) + (", ..." if len(lines) > _LINES_NAMED else "")
            rule = f"A line must be a JSON object of at most {MAX_LINE_LENGTH // 10**6} MB."
            self.note(file.path, "damaged", f"Read all but {counted(len(lines), 'line')} ({named}). {rule}")
        if file.ends_mid_line:
            self.note(file.path, "growing", "Its last line is incomplete, and was left out.")

    def _take_session(self, path: Path, reader: Reader, session: PastSession, changed_at: datetime) -> None:
        turns = [it for it in session.turns if it.is_worth_reporting]
        if not turns:
            self.note(path, "empty", "It holds no turn in which the agent did any work.")
            return
        known = dict.fromkeys(session.reported, "learned") | self._known.fates({it.goal_id: it.goal_id for it in turns})
        unknown = (it.goal_id for it in turns if it.goal_id not in known)
        known |= self._known.fates({other: it for it in unknown for other in session.other_ids.get(it, ())})
        times, last = list(_times(turns, changed_at)), session.turns[-1]
        if session.may_go_on and last is turns[-1] and last.goal_id not in known:
            if abs(datetime.now(UTC) - times[-1]) < timedelta(seconds=HOLD_SECONDS):
                known[last.goal_id] = "running"
                self.note(path, "growing", "Its last turn may still be running, and is left for later.")
            elif any(it.output is None for it in last.calls):
                last.interrupt()
        self.left_out |= known
        for goal_id in known:  # Only one of a turn's copies may show that the hook has reported it.
            self._spool.turns.pop(goal_id, None)
        new = [(turn, at) for turn, at in zip(turns, times, strict=True) if turn.goal_id not in self.left_out]
        project = self._project or project_of_past(storable(session.folder), session.remote)
        if new and not project:
            self.note(
                path,
                "no project",
                "It names no folder, so its lessons hold everywhere. Give --project to keep them to one project.",
            )
        elif project and not self._project and is_a_missing_folder(project):
            self.missing_folders.add(project)
        common = {"namespace": self._service.namespace, "agent": self._agent or reader.host.name}
        common |= {"session_id": session.name} | ({"project": project} if project else {})
        for turn, at in new:
            if self._spool.wants(turn.goal_id, at, times[-1]):
                try:
                    messages = _messages(turn, session, common | {"at": at.isoformat()})
                except InvalidMessage as error:
                    self.note(path, "damaged", f"The turn of {at:%Y-%m-%d %H:%M} was left out: {error}.")
                else:
                    spooled = SpooledTurn(at, self._spool.end, session.name, project, times[-1])
                    self._spool.add(turn.goal_id, spooled, messages)


def _times(turns: list[HostTurn], changed_at: datetime) -> Iterator[datetime]:
    """Yield when each turn ended. One with no time has that of its neighbour, or else the file's."""
    at = next((datetime.fromisoformat(it.at) for it in turns if it.at), changed_at)
    for turn in turns:
        at = datetime.fromisoformat(turn.at) if turn.at else at
        yield at if at.tzinfo else at.replace(tzinfo=UTC)


def _messages(turn: HostTurn, session: PastSession, common: dict[str, str]) -> list[Envelope]:
    """Return a turn's notes and then the turn, so that a turn which has arrived has all that belongs to it."""
    taken = take_notes(turn) if session.was_asked_for_notes else []
    notes = [it.as_message(goal_id=turn.goal_id, origin=origin_of(turn)) for it in taken]
    completion = completion_of(turn, folder=session.folder) | {"source": PAST_SESSION}
    return [seal(it | common) for it in (*notes, completion)]
