"""What a piece of work asks of SQLite, in counts that do not depend on the machine."""

from dataclasses import dataclass

from sqlalchemy import event


@dataclass
class Effort:
    statements: int = 0
    steps: int = 0
    """Of SQLite's virtual machine. They grow with every row that is read, even one that is not returned."""

    def is_level_with(self, other):
        return 0 < self.statements <= other.statements and self.steps <= 1.15 * other.steps


def effort_of(bench, work):
    effort, engine, watched = Effort(), bench.store.engine, set()

    def count_step():
        effort.steps += 1

    def count_statement(_, cursor, *__):
        effort.statements += 1
        if cursor.connection not in watched:
            watched.add(cursor.connection)
            cursor.connection.set_progress_handler(count_step, 1)

    event.listen(engine, "before_cursor_execute", count_statement)
    try:
        work()
    finally:
        event.remove(engine, "before_cursor_execute", count_statement)
        for connection in watched:
            connection.set_progress_handler(None, 0)
    return effort
