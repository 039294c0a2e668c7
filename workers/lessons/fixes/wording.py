"""Word a fix so that it stands alone. The error is quoted as data, and the advice is only what the agent did."""

from workers.lessons.extract.quarantine import addresses_the_model
from workers.lessons.fixes.errors import Error
from workers.lessons.fixes.record import Exposure
from workers.lessons.fixes.repairs import Kind, Repair

_WHAT_WORKED = {
    Kind.ADD_FLAG: "add `{new}`",
    Kind.DROP_FLAG: "leave out `{old}`",
    Kind.VARIABLE: "run it with `{new}` set",
    Kind.WRAPPER: "put `{new}` in front of it",
    Kind.LAUNCHER: "use `{new}` instead of `{old}`",
    Kind.PROGRAM: "use `{new}` instead",
    Kind.WORD: "use `{new}` instead of `{old}`",
    Kind.FOLDER: "run it from the folder `{new}`",
    Kind.ACTIVATE: "run `{new}` first, in the same shell",
    Kind.PREPARE: "run `{new}` first, then try again",
    Kind.ADD_ARGUMENT: "also pass `{name}`, as in `{new}`",
    Kind.DROP_ARGUMENT: "leave out `{name}`",
    Kind.ARGUMENT: "set `{name}` to `{new}` instead of `{old}`",
    Kind.ARGUMENT_FORM: "give `{name}` in the form `{new}` instead of `{old}`, where # stands for digits",
}


def fix_text(error: Error, repair: Repair) -> str:
    """Say what failed, how, and what then worked."""
    failing = repair.old if repair.kind is Kind.PROGRAM else repair.action
    is_quotable = error.quote and not addresses_the_model(error.quote)
    how = f' with "{error.quote}"' if is_quotable else ""
    made = f" The environment was made with `{repair.old}`." if repair.kind is Kind.ACTIVATE and repair.old else ""
    return f"If `{failing}` fails{how}, {_WHAT_WORKED[repair.kind].format(**repair._asdict())}.{made}"


def when_to_use(repair: Repair) -> str:
    """Say when a fix applies."""
    return f"Running {repair.action}"


def with_its_record(text: str, *, runs: int) -> str:
    """Add to a fix's text in how many runs it has worked."""
    return f"{text} This worked in {runs} runs." if runs > 1 else f"{text} This was seen once."


def as_a_warning(text: str) -> str:
    """Open a fix's text with the reason that it is told before the call."""
    return f"Calls like this one have mostly failed here. {text}"


def why_it_warns(exposure: Exposure) -> str:
    """Say how often calls failed without a fix."""
    about = "" if exposure.is_exact else "about "
    return f"{about}{exposure.failures} of the last {exposure.calls} such calls failed"
