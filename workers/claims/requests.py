"""The requests to get, save and extend research claims."""

from typing import Annotated, ClassVar

from pydantic import AfterValidator, ConfigDict, Field

from hotwash.claims import Level
from hotwash.fields import Lenient, Name, Owner, Text, Time, any_case
from hotwash.redaction import redact

AnyCaseLevel = Annotated[Level, any_case(Level)]
Masked = Annotated[Text, AfterValidator(redact)]


class _AboutASubject(Lenient):
    # Nothing keeps an unknown field here, so a misspelt one must not pass in silence.
    model_config = ConfigDict(extra="forbid")
    _other_names: ClassVar = {"company": "subject", "hypothesis_id": "id", "level": "confidence"}

    subject: Owner


class ClaimQuery(_AboutASubject):
    """Which of a subject's claims to return."""

    id: Name | None = None
    confidence: AnyCaseLevel | None = None
    topic: Name | None = None
    """Any part of it, in any letter case."""
    include_expired: bool = False


class ClaimUpdate(_AboutASubject):
    """A new claim, or a change to one."""

    id: Name
    claim: Masked | None = None
    """Needed for a new one."""
    confidence: AnyCaseLevel | None = None
    """Left out, the level stays. Changing it needs evidence."""
    evidence: Masked | None = None
    topic: Annotated[Name, AfterValidator(redact)] | None = None
    at: Time | None = None
    """When it was found, where that was not just now. Expiry counts from it."""


class Extension(_AboutASubject):
    """A request to put off a claim's expiry."""

    id: Name
    days: Annotated[int, Field(ge=1, le=36_500)] | None = None
    """From now. By default, its topic's term."""
