"""Claims that say the same, or the opposite, in different words. They fuse only once an operator confirms it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, select, update

from hotwash.errors import NotFound
from hotwash.messages import DEFAULT_NAME
from workers.beliefs.feeds import mark_stale
from workers.beliefs.responses import BeliefLink, LinkAction, LinkStatus, Relation
from workers.beliefs.rows import UnlinkedClaim
from workers.beliefs.tables import beliefs, links
from workers.delivery.notices import notify
from workers.judgement.embeddings import Embedder
from workers.judgement.entailment import Entailer
from workers.judgement.meaning import Meaning, as_matrix
from workers.judgement.model_reach import standard_cosines
from workers.judgement.words import share_particulars
from workers.lessons.extract.contrast import have_other_subjects
from workers.store.paging import WHOLE, Window
from workers.store.rows import all_of, select_for
from workers.store.sql import upsert
from workers.store.transactions import Change
from workers.wording import counted

CLAIMS_PER_JOB, NEIGHBOURS = 50, 3
NEIGHBOUR_COSINE, CONFLICT_COSINE, SURE = 0.60, 0.70, 0.90
STATUS_AFTER: dict[LinkAction, LinkStatus] = {"confirm": "confirmed", "reject": "rejected"}


class Found(NamedTuple):
    """A likely link: how the first claim relates to the second."""

    first_id: str
    second_id: str
    relation: Relation


@dataclass(frozen=True)
class Neighbour:
    """A claim with its vector, ready to be compared with others."""

    node_id: str
    claim: str
    subject: str
    is_prediction: bool
    vector: bytes

    @property
    def words(self) -> str:
        """The claim without its subject, which would make all claims about one company alike."""
        return self.claim.partition(": ")[2] if self.subject else self.claim


def relate(a: Neighbour, b: Neighbour, *, cosine: float, entailer: Entailer) -> Found | None:
    """Ask the entailment model whether two claims agree or clash. Return None where it is not sure of either."""
    forward, backward = entailer.relate(a.words, b.words), entailer.relate(b.words, a.words)
    if min(forward.contradiction, backward.contradiction) >= SURE:
        # The model also calls any two statements about different things a contradiction.
        is_one_matter = cosine >= CONFLICT_COSINE and not have_other_subjects(a.words, b.words)
        return Found(a.node_id, b.node_id, "contradicts") if is_one_matter else None
    if max(forward.entailment, backward.entailment) < SURE:
        return None
    if min(forward.entailment, backward.entailment) >= SURE and share_particulars(a.words, b.words):
        return Found(a.node_id, b.node_id, "same")
    first, second = (a, b) if forward.entailment > backward.entailment else (b, a)
    return Found(first.node_id, second.node_id, "entails")


def unlinked(connection: Connection, namespace: str, fingerprint: str) -> list[UnlinkedClaim]:
    """Return one job's worth of the claims that this embedding model has not yet compared."""
    by = beliefs.c.embedded_by
    is_waiting = (beliefs.c.namespace == namespace) & ((by < fingerprint) | (by > fingerprint))
    waiting = select_for(UnlinkedClaim, beliefs).where(is_waiting)
    return all_of(UnlinkedClaim, connection.execute(waiting.limit(CLAIMS_PER_JOB)))


def already_compared(
    connection: Connection, namespace: str, fingerprint: str, *, predictions_too: bool
) -> list[Neighbour]:
    """Return the claims that this embedding model has already compared, with their vectors."""
    known = select(*beliefs.c["node_id", "claim", "subject", "is_prediction", "vector"]).filter_by(
        namespace=namespace, embedded_by=fingerprint, **({} if predictions_too else {"is_prediction": False})
    )
    return [Neighbour(*row) for row in connection.execute(known)]


def as_neighbour(row: UnlinkedClaim, embedder: Embedder) -> Neighbour:
    """Embed a claim, so that it can be compared."""
    bare = Neighbour(row.node_id, row.claim, row.subject, row.is_prediction, b"")
    return replace(bare, vector=Meaning.of(bare.words, embedder).vector or b"")


def near_pairs(
    new: Sequence[Neighbour], known: Sequence[Neighbour], fingerprint: str
) -> list[tuple[Neighbour, Neighbour, float]]:
    """Pair each new claim with its nearest others, and give each pair's cosine.

    Two predictions are never paired, as they are about different occasions. Nor are claims about two subjects.
    """
    everyone = [*known, *new]
    vectors = as_matrix([it.vector for it in everyone])
    pairs = []
    for number, claim in enumerate(new, len(known)):
        cosines = standard_cosines(fingerprint, vectors[:number] @ vectors[number])
        close = sorted(np.flatnonzero(cosines >= NEIGHBOUR_COSINE), key=lambda other: -cosines[other])
        others = ((everyone[other], float(cosines[other])) for other in close)
        may_meet = (
            it for it in others if it[0].subject == claim.subject and not (it[0].is_prediction and claim.is_prediction)
        )
        pairs += [(claim, *it) for it in islice(may_meet, NEIGHBOURS)]
    return pairs


def record_links(change: Change, new: Sequence[Neighbour], found: Sequence[Found], *, fingerprint: str) -> None:
    """Store the new claims' vectors and the links that were found, and tell the operator of new ones."""
    for claim in new:
        this = update(beliefs).filter_by(namespace=change.namespace, node_id=claim.node_id)
        change.connection.execute(this.values(embedded_by=fingerprint, vector=claim.vector))
    adding = (
        upsert(change.connection, links).values(namespace=change.namespace, status="likely").on_conflict_do_nothing()
    )
    added = [change.connection.scalar(adding.returning(links.c.id), link._asdict()) for link in found]
    if added := list(filter(None, added)):
        text = (
            f"Found {counted(len(added), 'likely link')} between claims that agree or clash in different words. "
            "`hotwash beliefs links` lists them for you to confirm or reject."
        )
        notify(change, "belief.link", agent=DEFAULT_NAME, subject_id=str(added[0]), text=text)


def list_links(
    connection: Connection,
    namespace: str,
    *,
    status: LinkStatus | None = None,
    ids: Sequence[int] | None = None,
    page: Window = WHOLE,
) -> list[BeliefLink]:
    """Return the links with the text of both claims, the oldest first."""

    def claim(node_id: Any) -> Any:
        return (
            select(beliefs.c.claim)
            .where(beliefs.c.namespace == namespace, beliefs.c.node_id == node_id)
            .scalar_subquery()
        )

    described = select(links, claim(links.c.first_id).label("first"), claim(links.c.second_id).label("second"))
    these = described.where(links.c.namespace == namespace)
    if status is not None:
        these = these.where(links.c.status == status)
    if ids is not None:
        these = these.where(links.c.id.in_(ids))
    return [BeliefLink(**row) for row in connection.execute(page.of(these.order_by(links.c.id))).mappings()]


def set_link_status(change: Change, link_id: int, status: LinkStatus) -> None:
    """Confirm or reject a link, and mark both of its claims to be fused again."""
    this = update(links).filter_by(namespace=change.namespace, id=link_id).values(status=status)
    if (ends := change.connection.execute(this.returning(links.c.first_id, links.c.second_id)).first()) is None:
        raise NotFound(f"Namespace '{change.namespace}' has no link {link_id}. `hotwash beliefs links` lists them.")
    mark_stale(change, ends)
