"""Find the folder of frozen files that each release left, and read and write those files."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path

import psycopg

RELEASES_FOLDER = Path(__file__).with_name("releases")
# The hook's settings name a program and a home. These stand for them, so that no file holds a real path.
PROGRAM_STAND_IN, HOME_STAND_IN = "/opt/hotwash/bin/hotwash", "/srv/hotwash"
RELEASE_STAND_IN = "/srv/release"
"""The hook's state names its transcript, which is in the release's own folder."""
PASSING_TABLES = ("dashboard_sessions", "decision_receipts", "fence_notes")
"""These may be empty in a release's store. They hold a sign-in, a click's answer, or an unfinished import or forget."""


@dataclass(frozen=True)
class Release:
    """The files that one release wrote. They are never edited."""

    folder: Path

    def read(self, name):
        """Return a file's bytes, unpacked if it is compressed."""
        content = (self.folder / name).read_bytes()
        return gzip.decompress(content) if name.endswith(".gz") else content

    def read_lines(self, name):
        """Return the records of a JSON Lines file."""
        return [json.loads(line) for line in self.read(name).splitlines()]

    def write(self, name, content):
        """Write bytes to a file, compressed if its name says so."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(content, mtime=0) if name.endswith(".gz") else content)

    def write_lines(self, name, records):
        """Write records as JSON Lines."""
        self.write(name, "".join(f"{json.dumps(it)}\n" for it in records).encode())

    def answers(self, database):
        """Return what the release said about its `sqlite` or `postgresql` store."""
        return json.loads(self.read("answers.json.gz"))[database]

    def restore_sqlite(self, home):
        """Put the release's SQLite store into a home, not yet migrated, and return its URL."""
        home.mkdir(parents=True, exist_ok=True)
        (home / "hotwash.db").write_bytes(self.read("sqlite.db.gz"))
        return f"sqlite:///{home / 'hotwash.db'}"

    def restore_postgresql(self, server):
        """Load the release's PostgreSQL store into a new database, not yet migrated, and return its URL."""
        url = server.new_database()
        with psycopg.connect(url) as connection:
            connection.execute(self.read("postgresql.sql.gz"))
        return url


def replace_in_hook_state(home, old, new):
    """Replace a path in what the hook has noted about its sessions."""
    for file in home.glob("hooks/*.json"):
        file.write_text(file.read_text().replace(str(old), str(new)))


def all_releases():
    """Return every pinned release."""
    return [Release(folder) for folder in sorted(RELEASES_FOLDER.iterdir()) if folder.is_dir()]
