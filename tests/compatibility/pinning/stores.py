"""Have this checkout write its stores, its export and its messages' keys into a release's folder."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing

from sqlalchemy import inspect, text

from tests.compatibility.pinning import story
from tests.compatibility.pinning.masking import TEXTS
from tests.compatibility.pinning.messages import MESSAGES
from tests.compatibility.release import PASSING_TABLES
from tests.compatibility.service import opened, query
from tests.support.scripted_model import ScriptedModel
from tests.support.servers import PostgresServer, postgresql_folder
from workers.settings import Settings

_MODELS = {name: Settings.model_fields[name].default for name in ("embedding_model", "entailment_model")}
_LISTS = ("lessons", "hypotheses", "goals", "proposals", "notices", "dead", "reviews", "reflections", "tokens")
# The last shares no word with its lesson, so only the stored vectors can find it.
_QUERIES = ("pin the base image", "Which port does the admin panel use?", "ill puppy needs veterinarian")
# Comments, and what only psql or one version of the server understands.
_NOT_PORTABLE = re.compile(rb"^(?:--(?: .*)?|\\(?:un)?restrict .*|SET \w+ = .*;)\n", re.MULTILINE)


def pin_stores(release, scratch, redis):
    """Write the same story into SQLite and into PostgreSQL, and keep both with what the service said about them."""
    file = scratch / "hotwash.db"
    answers = {"sqlite": _write_store(f"sqlite:///{file}", scratch, redis)}
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("VACUUM")
    release.write("sqlite.db.gz", file.read_bytes())
    with opened(f"sqlite:///{file}", home=scratch, redis=redis) as bench:
        release.write("export.jsonl.gz", bench.http.get("/v1/export").raise_for_status().content)
        _pin_messages(release, bench)

    server = PostgresServer(durable=False)
    try:
        answers["postgresql"] = _write_store(url := server.new_database(), scratch, redis)
        command = [postgresql_folder() / "pg_dump", "--inserts", "--no-owner", "--no-privileges", url]
        dump = subprocess.run(command, capture_output=True, check=True).stdout
    finally:
        server.stop()
    release.write("postgresql.sql.gz", _NOT_PORTABLE.sub(b"", dump))
    release.write("answers.json.gz", json.dumps(answers).encode())


def _write_store(url, home, redis):
    with opened(url, home=home, redis=redis, **_MODELS) as bench:
        story.add_records(bench)
    model = ScriptedModel()
    try:
        with opened(url, home=home, redis=redis, keep_traces_days=1, **_MODELS, **model.settings) as bench:
            story.add_unfinished_work(bench)
            with bench.store.write() as connection:  # Only a running beat writes this table.
                connection.execute(text("INSERT INTO schedules (name, last_slot) VALUES ('prune-jobs', 1772409600)"))
            answers = {
                "token": bench.post("tokens", label="agents")["token"],
                "forgotten": story.FORGOTTEN,
                "recalled": {it: bench.recall(it)[0]["id"] for it in _QUERIES},
                "ids": {path: [it["id"] for it in bench.get(path)] for path in _LISTS},
            }
            missing = _left_out(bench)
            assert not missing, f"The store has none of these, so add them in {story.__name__}: {missing}"
            return answers
    finally:
        model.stop()


def _left_out(bench):
    """Return the tables with no row, the statuses with no lesson, and the arguments with no unfinished job."""
    tables = inspect(bench.store.engine).get_table_names()
    statuses = bench.get("status")["lessons"].keys() - set(bench.statuses().values())
    jobs = query(
        bench, "SELECT task, CAST(argument AS TEXT) FROM jobs WHERE state = 'waiting' AND argument IS NOT NULL"
    )
    arguments = {(task.removeprefix("hotwash."), name) for task, argument in jobs for name in json.loads(argument)}
    return [
        *(name for name in tables if name not in PASSING_TABLES and not query(bench, f"SELECT 1 FROM {name} LIMIT 1")),
        *statuses,
        *(
            (task, name)
            for task, names in story.JOB_ARGUMENTS.items()
            for name in names
            if (task, name) not in arguments
        ),
    ]


def _pin_messages(release, bench):
    """Each message is in the store already, so publishing it again only tells its key."""
    stored = {key: rest for key, *rest in query(bench, "SELECT key, content_hash, body FROM messages")}
    keys = story.publish(bench, list(MESSAGES.values()))["keys"]
    assert len(set(keys)) == len(MESSAGES), "two of the messages have one key"
    records = [
        {"name": name, "key": key, "content_hash": stored[key][0], "raw": raw, "stored": json.loads(stored[key][1])}
        for (name, raw), key in zip(MESSAGES.items(), keys, strict=True)
    ]
    release.write_lines("messages.jsonl.gz", records)
    by_name = {it["name"]: it for it in records}
    masked = (by_name[f"text-{number}"] for number in range(len(TEXTS)))
    release.write_lines(
        "masking.jsonl.gz", ({"text": it["raw"]["summary"], "masked": it["stored"]["summary"]} for it in masked)
    )
