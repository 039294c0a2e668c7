"""Tell English from other languages, as the default local models read nothing else.

The signs are another script, accents, and the small words that every sentence needs. A text with no sign, such as a
command or two bare nouns, counts as English.
"""

import re

from workers.judgement.small_words import ALSO_ENGLISH, ONLY_ENGLISH, OTHER_LANGUAGES

_READ_LENGTH = 1500
_CODE = re.compile(r"`[^`\n]{1,200}`")
_PUNCTUATION = "\"'.,;:!?()[]*¿¡«»„“”‘’…"
_CJK = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_LETTERS_IN_A_CJK_WORD = 2
_UNSPACED_LETTERS_IN_A_WORD = 5
_LAST_LATIN, _VIETNAMESE = "\u02ff", ("\u1e00", "\u1eff")
_ELISION = re.compile(r"(?:[ldjn]|qu|dell|all|nell)['’][aeiouhéè]\w")
_FOREIGN_ENDING = re.compile(r"\w{3}(?:ung|ungen|ieren|iert|keit|heit|lich|zione|zioni|mente|iendo|ando|lijk|eren)$")
_WORDS_FOR_ONE_SIGN = 10
_WEAK_SIGN = 0.4


def is_english(text: str) -> bool:
    """Whether a text is in English. It may quote code, a name or a label in another language."""
    words = _CODE.sub(" ", text[:_READ_LENGTH]).split()
    english = foreign = shared = 0.0
    for given in words:
        word = given.strip(_PUNCTUATION)
        lower = word.lower()
        if lower in ONLY_ENGLISH:
            english += 1
        elif not word.isascii() and (weight := _words_in_another_script(word)):
            foreign += weight
        elif len(word) > 1 and word.isupper():  # MIT, DES and EST are names.
            continue
        elif lower in ALSO_ENGLISH:
            shared += 1
        else:
            is_a_name = word.istitle() and given is not words[0]  # Perhaps, as is Zürich.
            foreign += lower in OTHER_LANGUAGES or _is_spelt_otherwise(lower) * (_WEAK_SIGN if is_a_name else 1)
    if not english and foreign + _WEAK_SIGN * shared >= max(1, len(words) / _WORDS_FOR_ONE_SIGN):
        return False
    signs = foreign + _WEAK_SIGN * shared
    return signs < 2 or signs <= english


def _words_in_another_script(word: str) -> float:
    """Estimate how many words in a script other than Latin stand between two spaces."""
    if letters := len(_CJK.findall(word)):
        return max(1, letters / _LETTERS_IN_A_CJK_WORD)
    letters = sum(it > _LAST_LATIN and it.isalpha() and not _VIETNAMESE[0] <= it <= _VIETNAMESE[1] for it in word)
    # A Greek letter alone is a symbol.
    return max(1, letters // _UNSPACED_LETTERS_IN_A_WORD) if letters > 1 else 0


def _is_spelt_otherwise(word: str) -> bool:
    if word.isalpha():
        return len(word) > 1 and (not word.isascii() or bool(_FOREIGN_ENDING.search(word[-10:])))
    return bool(_ELISION.match(word))
