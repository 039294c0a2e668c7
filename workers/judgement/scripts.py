"""Search terms for scripts that a split at spaces and an English stemmer do not suit. No dictionary is needed."""

import re

import snowballstemmer

HAN, HIRAGANA, KATAKANA, HANGUL = "\u3400-\u9fff々", "\u3041-\u309f", "\u30a1-\u30fa\u30fc", "\uac00-\ud7af"
SOUTH_EAST_ASIAN = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"
MARKS = "\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
"""Letters and vowel signs of Hebrew, Arabic and the Indic scripts, which `\\w` would cut words at."""

# Words that say how firmly or when, and characters that seldom are part of a longer word.
_CHINESE_FILLER = re.compile(
    "之前|之后|之後|以前|以后|以後|一定要?|必须|必須|不要|不能|可以|应该|應該|需要|务必|禁止|总是|永远|时候|如果|因为|所以|然后"
    "|或者|以及|我们|我們|你们|帮我|幫我|一下|一个|一個|这个|這個|那个|什么|什麼|怎么|怎麼|如何|是否|今天|现在|进行|使用|已经|没有"
    "|[的了吗嗎呢吧啊把被我你是和或在也这那很请請](?!求)"
)
_KOREAN_ENDING = re.compile(
    "(?:(?:하|되|했|됐|해|합|됩|한|할|함|된|될|시키|시켜)(?:세요|십시오|주세요|니다|습니다|어요|나요|는|기|고|면|려면|지|여|야|도|다|요|서|줘)?"
    "|에서는|에서|에게|에는|으로|부터|까지|입니다|[을를이가은는의에와과로도만기])$"
)
_RUN = re.compile(rf"([{HAN}])|([{HIRAGANA}])|([{KATAKANA}])|([{HANGUL}])|([{SOUTH_EAST_ASIAN}])")
_STEMMERS = (("\u0370", "\u03ff", "greek"), ("\u0400", "\u052f", "russian"), ("\u0600", "\u06ff", "arabic"))
_THAI_PIECE = 4


def terms_of_a_run(run: str) -> list[str] | None:
    """Return the terms of a run of letters in one East Asian script, or None for any other word."""
    if not (script := _RUN.match(run)):
        return None
    han, hiragana, katakana, hangul, _ = script.groups()
    if han:  # Most words have two characters. One alone, such as 前, says too little.
        return [it for part in _CHINESE_FILLER.split(run) if len(part) > 1 for it in _pieces(part, 2)]
    if hiragana:  # It spells particles and endings.
        return []
    if katakana:  # A loan word, which some spell with a long last vowel.
        return [run.rstrip("ー") or run]
    if hangul:
        return [run[:1] + _KOREAN_ENDING.sub("", run[1:]) if len(run) != 2 or run[1] in "을를은는에" else run]
    return _pieces(run, _THAI_PIECE)


def _pieces(run: str, length: int) -> list[str]:
    return [run[start : start + length] for start in range(max(1, len(run) - length + 1))]


def stem(word: str) -> str:
    """Return a lower-case word's stem, by the main language of its script."""
    language = next((name for first, last, name in _STEMMERS if first <= word[0] <= last), "english")
    # A stemmer holds state, so threads cannot share one.
    return str(snowballstemmer.stemmer(language).stemWord(word))
