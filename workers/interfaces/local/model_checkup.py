"""What `hotwash doctor` says of the language model."""

from workers.interfaces.local.verdicts import Verdict
from workers.judgement.llm import causes
from workers.judgement.llm.causes import ModelDown, RequestRejected
from workers.judgement.llm.client import language_model
from workers.judgement.llm.providers import require_llm_extra
from workers.judgement.prompting import Prompt, object_schema
from workers.judgement.replies import UnusableReply, find_object
from workers.settings import Settings

_PROMPT = Prompt('Reply with the JSON object {"ok": true}.', "{}", object_schema({"ok": {"type": "boolean"}}))
# The longest prompt with the built-in questions, and its reply.
_AMPLE_CONTEXT, _LEAST_CONTEXT = 12_000, 4000


def check_language_model(settings: Settings) -> Verdict:
    """Check that the language model gives a whole reply, with one small call that no budget counts."""
    if not settings.llm:
        return "ok", "none is set, so Hotwash learns from the agent's findings and its own rules"
    require_llm_extra(settings)
    model = language_model(settings)
    try:
        find_object(model.request(_PROMPT), with_any_of=["ok"])
        problem = None
    except ModelDown as error:
        cause = causes.DOWN if error.cause is causes.EVENT else error.cause
        said = f"{settings.llm} {cause.phrase} ({error.detail}). {cause.cure}"
        return "warning" if cause is causes.RATE_LIMIT else "failure", said
    except RequestRejected as error:
        return "failure", f"{settings.llm} cannot be used: {error}"
    except UnusableReply:
        problem = f"{settings.llm} answers, but not with the JSON that it was asked for. Use a more capable model."
    if (context := model.context) and context < _AMPLE_CONTEXT:
        said = f"{settings.llm} has a context of {context:,} tokens"
        if context < _LEAST_CONTEXT:
            return "failure", f"{said}, which is too small for most events. {causes.CONTEXT.cure}"
        return "warning", f"{said}, so long events are cut to fit. {causes.CONTEXT.cure}"
    return ("warning", problem) if problem else ("ok", f"{settings.llm} answers")
