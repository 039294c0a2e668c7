"""Every schedule. For each slot, beat inserts one job in each namespace that has work for it.

Dispatch and the workers do the rest. A slot that was missed runs once, and a second beat changes nothing.
"""

from datetime import timedelta

from celery.schedules import crontab

beat_schedule = {
    # Resolves the hypotheses that are due, expires the overdue, and learns from the outcomes.
    "resolve-hypotheses": {"task": "hotwash.resolve_hypotheses", "schedule": timedelta(minutes=1)},
    # Resolve, learn, report, patterns and replay, spark, strategy. The time is in HOTWASH_TIMEZONE.
    "nightly-full-cycle": {"task": "hotwash.full_cycle", "schedule": crontab(hour=3, minute=0)},
    # Puts each agent whose turn has come (HOTWASH_REFLECT_DAYS and _HOUR) through the gate, and follows up questions.
    "reflect-loop": {"task": "hotwash.reflect_loop", "schedule": timedelta(minutes=15)},
    # Reads the configured workspaces and research files, lets research claims expire, and revises beliefs.
    "belief-loop": {"task": "hotwash.belief_loop", "schedule": timedelta(minutes=10)},
    # Gives vectors to lessons that were stored with no embedding model, or with another one.
    "embed-backlog": {"task": "hotwash.embed_backlog", "schedule": timedelta(minutes=15)},
    # Compares the lessons that have not yet met their neighbours.
    "settle-lessons": {"task": "hotwash.settle_lessons", "schedule": timedelta(minutes=15)},
    # Opens the deferred goals that the caps now allow, and expires those that nobody takes.
    "tend-goals": {"task": "hotwash.tend_goals", "schedule": timedelta(hours=1)},
    # Retires spark questions that yield too little, and promotes candidates. Every fifth closed session does too.
    "rotate-questions": {"task": "hotwash.rotate_questions", "schedule": timedelta(weeks=1)},
    # Deletes finished jobs, traces and briefings once they are older than HOTWASH_KEEP_*_DAYS.
    "prune-jobs": {"task": "hotwash.prune_jobs", "schedule": timedelta(days=1)},
}
