"""Read a research file: a list of claims, or the result of a deep-research run."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ValidationError

from hotwash.envelope import describe_errors, warnings_about
from hotwash.errors import HotwashError, InvalidMessage
from hotwash.fields import Lenient, LongText, Name, Text, Texts, choice, fold
from hotwash.json_input import parse_json, plain_json
from hotwash.messages import DEFAULT_SOURCE, BeliefClaim, TruthValue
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
    claim: Text
    vote: LongText | None = None
    sources: Texts = []  # noqa: RUF012
    source: Text | None = None
    """A citation here, and not a class of independence."""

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
        for found in self.findings:
            value, *confidences = _CONFIRMED[found.confidence]
            confidence = confidences[1 if found.majority is None else 2 if found.majority == 1 else 0]
            yield Entry(found.claim, value, confidence, self.source, found.citations, place)
        for refuted in (_Judged(claim=it) if isinstance(it, str) else it for it in self.refuted):
            confidence = round(min(refuted.majority or _REFUTED_WITH_NO_VOTE, _SUREST), 2)
            yield Entry(refuted.claim, "F", confidence, self.source, refuted.citations, place)


def read_research(path: Path) -> Scan:
    """All or nothing: with a part left out, a contradiction could pass for agreement."""
    scan = Scan()
    try:
        with path.open("rb") as file:
            is_blank, records = not file.peek(4096).strip(b"\xef\xbb\xbf \t\r\n"), list(read_records(file))
    except OSError as error:
        raise HotwashError(f"Cannot read {path}: {error.strerror}.") from None
    if is_blank:  # As a file is that is being written.
        raise HotwashError(f"{path} is empty. A file with no claims holds [].")
    for number, record in enumerate(records, 1):
        try:
            if record.error:
                raise InvalidMessage(record.error)
            _read_value(plain_json(parse_json(record.text)), scan, place=f"{path.name}:{record.line}")
        except (InvalidMessage, ValidationError) as error:
            problem = describe_errors(error.errors()) if isinstance(error, ValidationError) else error
            entry = "" if record.error or len(records) == 1 else f" (entry {number})"
            raise HotwashError(f"{path}, line {record.line}{entry}: {problem}.") from None
    scan.warnings = [
        f"{path}: {it.replace('was kept but has no effect', 'was left out')}" for it in dict.fromkeys(scan.warnings)
    ]
    return scan


def _read_value(value: Any, scan: Scan, *, place: str) -> None:
    if not isinstance(value, dict):
        raise InvalidMessage("each claim must be a JSON object")
    by_name = {fold(name): item for name, item in value.items()}
    if isinstance(inner := by_name.get("result"), dict):
        _read_value({"source": by_name.get("source"), **inner}, scan, place=place)
    elif by_name.keys() & {"findings", "refuted"}:
        scan.entries += (result := _DeepResearch.model_validate(value)).entries(place)
        # Such a result has many other keys, so only those that look like one of ours get a warning.
        for name in result.model_extra or {}:
            for known in get_close_matches(name[:60], ("findings", "refuted"), n=1, cutoff=0.6):
                scan.warnings.append(f"unknown field {name[:60]!r} was left out; the nearest known one is '{known}'")
    else:
        claims = _Listed.model_validate(value).claims if "claims" in by_name else [BeliefClaim.model_validate(value)]
        scan.entries += [Entry.of(claim, place=place) for claim in claims]
        scan.warnings += [warning for claim in claims for warning in warnings_about(claim)]


class _Listed(Lenient):
    claims: list[BeliefClaim]
