"""What the classifiers see of a sentence's wording."""

import re
from itertools import pairwise

MAX_LENGTH = 600
_CODE = re.compile(
    r"`[^`]*`|https?://\S+|(?<!\S)--?[a-z][\w-]*|[\w@~.*-]*(?:[_/=]|\w\.\w|[a-z][A-Z])[\w/.=*-]*(?<!\.)(?:\(\))?"
)
_NUMBER = re.compile(
    r"\d+(?:[.,:]\d+)*|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty|sixty|ninety)\b"
)
_TOKEN = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|[?!:;,]| - ")
_SHOUTED = re.compile(r"\b(?:NOT|NO|NEVER|ALWAYS|ONLY|EXCEPT|ALL|MUST|AND|BEFORE|AFTER)\b")
_PUNCTUATION = str.maketrans({"’": "'", "—": " - ", "–": " - "})
_FRAGMENT_WORDS = 3
_CLAUSE_ENDS = (",", ":", ";", " - ", "but", "so", "and")


def wording_features(sentence: str) -> set[str]:
    """Return a sentence's words, pairs of words and openings. Names from code, and numbers, each count as one word."""
    sentence = sentence[:MAX_LENGTH].translate(_PUNCTUATION)
    plain = _NUMBER.sub(" NUMBER ", _CODE.sub(" \0 ", sentence).lower()).replace("\0", "CODE")
    words = _TOKEN.findall(plain)
    endings = [f"~{word[-3:] if word.endswith('ing') else word[-2:]}" if len(word) > 4 else word for word in words[:2]]
    return {
        *words,
        *(f"{first} {second}" for first, second in pairwise(["^", *words, "$"])),
        *(f"| {second}" for first, second in pairwise(["^", *words]) if first == "^" or first in _CLAUSE_ENDS),
        *(f"~{word[:5]}" for word in words if len(word) > 5),
        "^ " + " ".join(words[:2]),
        "^ " + " ".join(words[:3]),
        "^~ " + " ".join(endings[:1]),
        "^~ " + " ".join(endings),
        *(["#fragment"] if len(words) <= _FRAGMENT_WORDS else []),
        *(["#shouts"] if _SHOUTED.search(sentence) else []),
    }
