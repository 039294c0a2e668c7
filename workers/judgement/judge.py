"""Who made a judgement. Each stored thing records it."""

from enum import StrEnum


class Judge(StrEnum):
    """The source of a judgement."""

    USER = "user"
    AGENT = "agent"
    LOCAL = "local"
    MODEL = "model"
