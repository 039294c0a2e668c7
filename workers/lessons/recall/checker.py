"""Check one action against the guardrails: a tool call by exact matches, and prose by its subject."""

import uuid
from collections.abc import Callable, Sequence
from typing import Literal

from hotwash.briefing import DEFAULT_LIMIT, ActionCheck, CheckRequest, RecalledLesson
from workers.judgement.words import terms
from workers.lessons.extract.contrast import forbidden_act
from workers.lessons.keys import session_key
from workers.lessons.recall.describing import describe
from workers.lessons.recall.index import Asker, Hit
from workers.lessons.recall.query import masked_query
from workers.lessons.recall.ranking import is_close_enough_to_block
from workers.lessons.recall.receipts import CHECK, Receipt, keep_receipt, told_to
from workers.store.transactions import Store

Search = Callable[[str, Asker, str], list[Hit]]
"""Given a namespace, who asks and an action, returns the guardrails on the action's subject."""
Found = tuple[int, RecalledLesson]
"""A lesson that an action runs into: the id of its row, and what is told."""


class Checker:
    """Answers checks."""

    def __init__(self, store: Store, search: Search) -> None:
        self._store, self._search = store, search

    def check(self, request: CheckRequest) -> ActionCheck:
        """Return the guardrails that an action runs into."""
        blocking, warning = self._by_subject(request)
        session = session_key(request.agent, request.session_id)
        with self._store.read() as connection:
            told = told_to(connection, request.namespace, session) if session and (blocking or warning) else set()
        shown = [*blocking, *(it for it in warning if it[0] not in told)][:DEFAULT_LIMIT]
        if session:
            self._note_as_told(request, session, [row_id for row_id, _ in shown if row_id not in told])
        verdict: Literal["allow", "warn", "block"] = "block" if blocking else "warn" if shown else "allow"
        return ActionCheck(verdict=verdict, guardrails=[lesson for _, lesson in shown])

    def _by_subject(self, request: CheckRequest) -> tuple[list[Found], list[Found]]:
        """Return the guardrails on an action's subject: those that are close enough to block it, and the others."""
        action = masked_query(request.action)
        hits = self._search(request.namespace, Asker(request.agent, request.project), action)
        with self._store.read() as connection:
            described = describe(connection, hits)
        words = set(terms(action))
        blocking: list[Found] = []
        others: list[Found] = []
        for hit, lesson in zip(hits, described, strict=True):
            blocks = hit.is_blocking and is_close_enough_to_block(
                cosine=hit.cosine, shared_words=len(hit.shared_words), names_the_act=forbidden_act(lesson.text) <= words
            )
            (blocking if blocks else others).append((hit.lesson_id, lesson))
        return blocking, others

    def _note_as_told(self, request: CheckRequest, session: str, row_ids: Sequence[int]) -> None:
        if row_ids:
            receipt = Receipt(uuid.uuid4().hex, request.namespace, request.agent, session, "", CHECK)
            with self._store.write() as connection:
                keep_receipt(connection, receipt, row_ids)
