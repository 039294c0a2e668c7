"""Whether a text in another language than English is the plain negation of another. No model is asked."""

import re

from workers.judgement.words import normalise

# Japanese and Korean negate a verb by its ending, so that is turned into the plain one.
_PLAIN_ENDINGS = {
    "しないでください": "してください",
    "しないこと": "すること",
    "하지 마세요": "하세요",
    "하지 마십시오": "하십시오",
}
_FORBIDS = re.compile(
    "不要|不能|不可以|不得|不应该|不應該|不允许|不允許|禁止|严禁|嚴禁|请勿|請勿|切勿"
    r"|\b(?:nicht|nie|niemals|no|nunca|jamás|não|ne|pas|jamais|non|mai|niet|nooit|inte|ikke|aldrig|nigdy"
    r"|не|никогда|нельзя|ніколи|jangan)\b"
)
_URGES = re.compile(
    "一定|可以|必须|必須|应该|應該|允许|允許|务必|務必|总是|總是|永远|永遠|千万|千萬|要|请|請|必ず|絶対に|반드시|항상|절대로?"
    r"|\b(?:immer|stets|siempre|sempre|toujours|altijd|alltid|altid|zawsze|всегда|можно|нужно|завжди|selalu)\b"
)
_MAX_LENGTH = 1000


def forbids(text: str) -> bool:
    """Whether a text holds a word of another language that forbids or denies."""
    plain = normalise(text[:_MAX_LENGTH])
    return bool(_FORBIDS.search(plain)) or any(it in plain for it in _PLAIN_ENDINGS)


def is_plain_negation(a: str, b: str) -> bool:
    """Whether two texts have the same words in the same order, except that just one of them forbids."""
    if max(len(a), len(b)) > _MAX_LENGTH or forbids(a) == forbids(b):
        return False
    return _act(a) == _act(b) != ""


def _act(text: str) -> str:
    """Return what a text forbids or urges, without the words that do so."""
    text = normalise(text).rstrip("。")
    for negative, plain in _PLAIN_ENDINGS.items():
        text = text.replace(negative, plain)
    return "".join(_URGES.sub("", _FORBIDS.sub("", text)).split())
