"""Read a research file: a list of claims, or the result of a deep-research run."""

import io
import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ValidationError

from hotwash.envelope import LEFT_OUT, MAX_WARNINGS, describe_errors, warnings_about
from hotwash.errors import HotwashError, InvalidMessage
from hotwash.fields import ONE_OR_MANY, Lenient, LongText, Name, Text, Texts, choice, fold
from hotwash.json_input import parse_json, plain_json
from hotwash.messages import DEFAULT_SOURCE, BeliefClaim, TruthValue
from hotwash.redaction import redact
from workers.beliefs.entries import Entry
from workers.beliefs.scanner import Scan
from workers.json_files import read_records

# The truth value, and the confidence with a dissenting judge, with no vote given, and with none dissenting.
_CONFIRMED: dict[str, tuple[TruthValue, float, float, float]] = {
    "high": ("T", 0.85, 0.90, 0.95),
    "medium": ("P", 0.60, 0.70, 0.75),
    "low": ("U", 0.40, 0.40, 0.40),
}
_REFUTED_WITH_NO_VOTE, _SUREST = 0.60, 0.95
_VOTE = re.compile(r"\b(\d{1,3}) ?[-–:] ?(\d{1,3})\b")


class _Judged(Lenient):
    """A claim of a deep-research result, with its judges' vote and its citations."""

    claim: Text
    vote: LongText | None = None
    sources: Texts = []  # noqa: RUF012
    source: Text | None = None
    """Here it is a citation, and not the name of who says so."""

    @property
    def citations(self) -> str | None:
        return "; ".join(filter(None, [*self.sources, self.source])) or None

    @property
    def majority(self) -> float | None:
        """The larger side's share of the votes."""
        sides = [sum(map(int, side)) for side in zip(*_VOTE.findall(self.vote or ""), strict=True)]
        return max(sides) / sum(sides) if any(sides) else None


class _Finding(_Judged):
    confidence: Annotated[Literal["high", "medium", "low"], choice("high", "medium", "low")]


class _DeepResearch(Lenient):
    findings: list[_Finding] = []  # noqa: RUF012
    refuted: list[_Judged | Text] = []  # noqa: RUF012
    source: Name = DEFAULT_SOURCE
    """All judges of a run are this one source."""

    def entries(self, place: str) -> Iterator[Entry]:
        """Yield an entry for each finding and each refuted claim, with a confidence that follows its vote."""
        for found in self.findings:
            value, if_split, with_no_vote, if_unanimous = _CONFIRMED[found.confidence]
            confidence = {None: with_no_vote, 1.0: if_unanimous}.get(found.majority, if_split)
            yield Entry(found.claim, value, confidence, self.source, found.citations, place)
        for refuted in (_Judged(claim=it) if isinstance(it, str) else it for it in self.refuted):
            confidence = round(min(refuted.majority or _REFUTED_WITH_NO_VOTE, _SUREST), 2)
            yield Entry(refuted.claim, "F", confidence, self.source, refuted.citations, place)

    def warnings(self) -> Iterator[str]:
        """Yield a warning for each part that was left out or not understood."""
        yield from _misspellings(self, "findings", "refuted", cutoff=0.6)
        if isinstance(claims := (self.model_extra or {}).get("claims"), list) and claims:
            yield "'claims' was left out, as it stands beside 'findings' or 'refuted'; give it a file of its own"
        for judged in (it for it in (*self.findings, *self.refuted) if isinstance(it, _Judged)):
            yield from _misspellings(judged, "vote", "sources", cutoff=0.8)
            if judged.vote and judged.majority is None:
                yield f"the vote {redact(judged.vote)[:60]!r} counts as no vote; write it as in 2-1"


def read_research(path: Path) -> Scan:
    """Read the claims of a research file, or raise `HotwashError` at the first bad one.

    It is all or nothing: with a part left out, a contradiction could pass for agreement.
    """
    scan = Scan()
    try:
        data = path.read_bytes()
    except OSError as error:
        raise HotwashError(f"Cannot read {path}: {error.strerror}.") from None
    records = list(read_records(io.BytesIO(data)))
    if not records and b"[" not in data:  # It may be half written, and must not withdraw its claims.
        raise HotwashError(f"{path} is empty. If it has no claims, write [] in it.")
    for number, record in enumerate(records, 1):
        try:
            if record.error:
                raise InvalidMessage(record.error)
            _read_value(plain_json(parse_json(record.text)), scan, place=f"{path.name}:{record.line}")
        except (InvalidMessage, ValidationError) as error:
            problem = describe_errors(error.errors()) if isinstance(error, ValidationError) else error
            entry = "" if record.error or len(records) == 1 else f" (entry {number})"
            raise HotwashError(f"{path}, line {record.line}{entry}: {problem}.") from None
    scan.warnings = [f"{path}: {it}" for it in dict.fromkeys(scan.warnings)]
    return scan


def _read_value(value: Any, scan: Scan, *, place: str) -> None:
    if not isinstance(value, dict):
        raise InvalidMessage("each claim must be a JSON object")
    by_name = {fold(name): item for name, item in value.items()}
    if isinstance(inner := by_name.get("result"), dict):
        _read_value({"source": by_name.get("source"), **inner}, scan, place=place)
    elif by_name.keys() & {"findings", "refuted"}:
        scan.entries += (result := _DeepResearch.model_validate(value)).entries(place)
        scan.warnings += result.warnings()
    else:
        claims = _Listed.model_validate(value).sourced if "claims" in by_name else [BeliefClaim.model_validate(value)]
        scan.entries += [Entry.of(claim, place=place) for claim in claims]
        scan.warnings += [
            warning for claim in claims for warning in islice(warnings_about(claim, fate=LEFT_OUT), MAX_WARNINGS)
        ]


def _misspellings(model: Lenient, *known: str, cutoff: float) -> Iterator[str]:
    """Warn of unknown keys that look like one of ours. A deep-research result has many others, which are fine."""
    for name in model.model_extra or {}:
        for near in get_close_matches(name[:60], known, n=1, cutoff=cutoff):
            yield f"unknown field {redact(name)[:60]!r} {LEFT_OUT}; the nearest known one is '{near}'"


class _Listed(Lenient):
    claims: Annotated[list[BeliefClaim], ONE_OR_MANY]
    source: Name = DEFAULT_SOURCE
    """The source of the claims that name none."""

    @property
    def sourced(self) -> list[BeliefClaim]:
        shared = {"source": self.source}
        return [it if "source" in it.model_fields_set else it.model_copy(update=shared) for it in self.claims]
