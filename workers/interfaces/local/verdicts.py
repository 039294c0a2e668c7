"""What each of `hotwash doctor`'s checks returns."""

from typing import Literal

Level = Literal["ok", "warning", "failure"]
Verdict = tuple[Level, str]
