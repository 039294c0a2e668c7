"""Check one action against the guardrails: a tool call by exact matches, and prose by its subject."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from hotwash.briefing import DEFAULT_LIMIT, ActionCheck, CheckRequest, RecalledLesson
from hotwash.experience import command_of
from workers.judgement.words import terms
from workers.lessons.commands.matches import Fit, Layers, Rule, commands_in
from workers.lessons.commands.programs import ONLY_READ_TEXT
from workers.lessons.commands.rulebook import Breach, Rulebook
from workers.lessons.commands.shapes import ProgramCall
from workers.lessons.extract.contrast import forbidden_act
from workers.lessons.keys import session_key
from workers.lessons.recall.describing import describe
from workers.lessons.recall.followers import Followers
from workers.lessons.recall.index import Hit
from workers.lessons.recall.query import masked_query
from workers.lessons.recall.ranking import is_close_enough_to_block
from workers.lessons.recall.receipt_book import ReceiptBook
from workers.lessons.recall.receipts import Receipt
from workers.lessons.recall.standings import Asker
from workers.store.sql import read_revisions
from workers.store.transactions import Store

Search = Callable[[str, Asker, str], list[Hit]]
"""Given a namespace, who asks and an action, returns the guardrails on the action's subject."""
Found = tuple[int, RecalledLesson]
"""A lesson that an action runs into: the id of its row, and what is told."""
Warn = Callable[[Store, ReceiptBook, CheckRequest], list[Found]]
"""Returns the warnings on a call that come from no rule, and that its session has not had."""

_ONLY_QUOTE = ONLY_READ_TEXT | {"commit", "log", "head", "tail", "wc"}
_REQUIREMENT = re.compile(r"(?i)always \w+ ([^,.;:]{1,200}?)(?: (?:before|after|when|because|so)\b|[,.;:]|$)")


class Checker:
    """Answers checks. It holds the compiled rules, so a process needs only one."""

    def __init__(self, store: Store, receipts: ReceiptBook, search: Search, warn: Warn | None = None) -> None:
        self._store, self._receipts, self._search, self._warn = store, receipts, search, warn
        self._rulebooks = Followers[Rulebook]()

    def check(self, request: CheckRequest) -> ActionCheck:
        """Return the guardrails that an action runs into."""
        blocking, warning = self._by_exact_match(request) if request.tool else self._by_subject(request)
        if request.tool:
            warning = [] if blocking else [*warning, *self._other_warnings(request)]
        session = session_key(request.agent, request.session_id)
        told = self._told(request, session) if session and (blocking or warning) else set()
        shown = [*blocking, *(it for it in warning if it[0] not in told)][:DEFAULT_LIMIT]
        if session:
            self._note_as_told(request, session, [it for it in shown if it[0] not in told])
        verdict: Literal["allow", "warn", "block"] = "block" if blocking else "warn" if shown else "allow"
        return ActionCheck(verdict=verdict, guardrails=[lesson for _, lesson in shown])

    def warm_up(self, namespace: str) -> None:
        """Compile a namespace's guardrails ahead of its first check."""
        with self._rulebook(namespace):
            pass

    def _other_warnings(self, request: CheckRequest) -> list[Found]:
        """Return the warnings on a call that come from no rule. Each is given once in a session, as a rule's is."""
        return self._warn(self._store, self._receipts, request) if self._warn else []

    def _by_exact_match(self, request: CheckRequest) -> tuple[list[Found], list[Found]]:
        """Return the guardrails that block a call, and those that warn of it."""
        commands = commands_in(command_of(request.tool or "", request.action))
        with self._rulebook(request.namespace) as rulebook:
            breaches = rulebook.breaches(commands, request.agent, request.project)
            blockers = rulebook.blocking(request.agent, request.project)
        if blocking := [it for it in breaches if it.guardrail.blocking]:
            return self._describe(blocking), []
        unsure = {it.id: it.rule for it in blockers if not it.rule.is_whole or it.rule.fit(commands) is Fit.UNCLEAR}
        close, _ = self._by_subject(request) if unsure else ([], [])
        close = [(row_id, it) for row_id, it in close if row_id in unsure]
        close = [(row_id, it) for row_id, it in close if not _obeys(unsure[row_id], it.text, commands, request.action)]
        return close, self._describe(breaches)

    def _describe(self, breaches: Sequence[Breach]) -> list[Found]:
        if not breaches:
            return []
        hits = [Hit(it.guardrail.id, it.wording_id, it.guardrail.blocking) for it in breaches]
        with self._store.read() as connection:
            described = describe(connection, hits)
        return [
            (it.guardrail.id, lesson.model_copy(update={"why": f"matches {it.matched}"}))
            for it, lesson in zip(breaches, described, strict=True)
        ]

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

    def _told(self, request: CheckRequest, session: str) -> set[int]:
        """Return what need not be said again. An agent that breaks a rule has not kept its briefing in mind."""
        return self._receipts.told_to(request.namespace, session, warnings_only=bool(request.tool))

    def _note_as_told(self, request: CheckRequest, session: str, new: Sequence[Found]) -> None:
        if new:
            length, ids = sum(len(lesson.text) for _, lesson in new), [row_id for row_id, _ in new]
            with self._store.read() as connection:
                revision = read_revisions(connection, request.namespace).latest
            self._receipts.keep(
                Receipt(
                    namespace=request.namespace,
                    revision=revision,
                    agent=request.agent,
                    session=session,
                    length=length,
                    lesson_ids=ids,
                )
            )

    @contextmanager
    def _rulebook(self, namespace: str) -> Iterator[Rulebook]:
        with self._rulebooks.holding(namespace) as slot:
            with self._store.read() as connection:
                # A forget must not open a gap in which a forbidden command gets through.
                rulebook = slot.current(connection, lambda: Rulebook(namespace), through_a_forget=True)
            yield rulebook


def _obeys(rule: Rule, text: str, commands: Sequence[Layers], action: str) -> bool:
    """Whether a call does what a rule on its subject asks for, and nothing that the rule forbids."""
    if rule.fit(commands) is Fit.UNCLEAR:
        return rule.has_its_prerequisite(commands)
    if commands and ">" not in action and all(_only_quotes(it[-1], text) for it in commands):
        return True
    others = [it for it in commands if not rule.accepts(it)]
    if act := forbidden_act(text):
        words = (word for layers in others for call in layers for word in (call.program, *call.flags, *call.values))
        return len(others) < len(commands) and not act <= set(terms(" ".join(words)))
    # "Always build indexes concurrently" is obeyed by a call that has both words.
    required = set(terms(found[1])) if (found := _REQUIREMENT.match(text)) else set()
    return len(others) < len(commands) or (len(required) > 1 and required <= set(terms(action)))


def _only_quotes(call: ProgramCall, rule_text: str) -> bool:
    """Whether a command only prints, searches for or records its words, in a way that the rule does not speak of."""
    name = call.operands[0][0] if call.program == "git" and call.operands else call.program
    return name in _ONLY_QUOTE and name not in rule_text.lower()
