"""Mask a password after the word for it in other languages, or after a full-width colon."""

import re

from hotwash.first_masking import MASK
from hotwash.masking.code import is_reference
from hotwash.patterns import lazily

_WORDS = (
    *("passwort", "kennwort", "contraseña", "contrasena", "senha", "palavra-passe", "mot de passe", "mot_de_passe"),
    *("wachtwoord", "lösenord", "adgangskode", "passord", "salasana", "hasło", "haslo", "heslo", "jelszó", "şifre"),
    *("parola", "kata sandi", "mật khẩu", "пароль", "паролем", "токен", "κωδικός πρόσβασης", "كلمة المرور", "סיסמה"),
    *("पासवर्ड", "รหัสผ่าน", "密码", "密碼", "口令", "密钥", "密鑰", "秘钥", "令牌", "パスワード", "暗証番号", "トークン"),
    *("비밀번호", "패스워드", "암호", "토큰"),
)
_ASCII_WORDS = tuple(filter(str.isascii, _WORDS))
_HINTS = (*_WORDS, "pass", "pwd", "secret", "token", "key")
# It is compiled only once a text has one of the words, as the hook starts anew for every event.
AFTER_THE_WORD = rf"""(?x)(?i:{"|".join(map(re.escape, _WORDS))}
          | (?:password|passwd|pwd|secret|token|api[ _-]?key)(?=[ ]?[：＝是为為は]))
        (?:\\?["']|\*\*)?[ \u00a0]{{0,8}}
        (?:(?P<sign>[:：=＝])(?:\*\*)? | (?:ist|lautet|est|es|is|är|er|to|[éè—是为為は는은]|[设改][置]?[为成])[:：]?)?
        [ \t]{{0,8}}
        (?:(?P<quote>\\?["'`]|[«„“「])(?P<quoted>[^\n"'`\\»“”」]{{1,200}}+)(?=\\?["'`»“”」])
          | (?P<bare>[^\s"'`\\«»\u0530-\uffff]{{1,4096}}+))"""
# With words in between, as in "the password for staging is ...", only letters with digits count as one.
AFTER_ITS_OWNER = r"""(?x)(?i:\b(?:password|passwort|kennwort|contraseña|senha|mot[ ]de[ ]passe|wachtwoord|пароль)
        [ ](?:for|of|für|von|de|du|pour|para|do|da|voor|от|для)(?:[ ][\w@-]{1,40}+){1,3}?
        (?::|[ ](?:is|ist|lautet|est|es|é|—))[ ])
        (?P<value>(?=[!-~]{0,60}[0-9])(?=[!-~]{0,60}[a-z])[A-Za-z0-9][A-Za-z0-9!@#%^&*]{7,59}+)(?=[.,;]?(?:\s|$))"""
_PLACEHOLDER = lazily(r"\$[{(A-Z_]|[<{=]|\*+$|\[REDACTED|\[private|(?i:none|null|true|false|str|string)$")
_LOOKS_LIKE_ONE = lazily(r"(?=.*\d)(?!\d{1,4}[^\W\d]*$|\d{1,4}-).{6,}")
_END_OF_A_VALUE = lazily(r"""$|[\r\n"'`\\，。；]""")
_LAST_SPACED_LETTER = "\u052f"
_TRAILING_PUNCTUATION = ".,;:)]}"


def names_a_password(name: str) -> bool:
    """Whether a key of JSON ends with the word for a password in another language."""
    return name[-20:].lower().endswith(_WORDS)


def mask_after_the_word(text: str, lower: str) -> str:
    """Mask each password that follows the word for one. `lower` is the text in lower case."""
    if not any(map(lower.__contains__, _ASCII_WORDS if text.isascii() else _HINTS)):
        return text
    pieces, copied, position = [], 0, 0
    while match := re.compile(AFTER_THE_WORD).search(text, position):
        group = "quoted" if match["quote"] else "bare"
        value = match[group] if match["quote"] else match[group].rstrip(_TRAILING_PUNCTUATION)
        start = match.start(group)
        position = max(start, match.end() - 100)  # What was taken for a value may hold the next word.
        if value and _is_password(match, value):
            pieces += [text[copied:start], MASK]
            copied = position = start + len(value)
    return "".join([*pieces, text[copied:]])


def mask_after_its_owner(text: str, lower: str) -> str:
    """Mask each password that follows the word for one and what it is for. `lower` is the text in lower case."""
    if not any(map(lower.__contains__, ("pass", "kennwort", "contraseña", "senha", "wachtwoord", "пароль"))):
        return text
    return re.compile(AFTER_ITS_OWNER).sub(lambda it: it[0].removesuffix(it["value"]) + MASK, text)


def _is_password(match: re.Match[str], value: str) -> bool:
    if _PLACEHOLDER.match(value) or (not match["quote"] and is_reference(value)):
        return False
    before = match.string[match.start("quoted" if match["quote"] else "bare") - 1]
    is_set_off = not (before.isascii() and before.isalpha())
    if (
        is_set_off
        and value[0] not in "_-"
        and max(value) <= _LAST_SPACED_LETTER
        and _LOOKS_LIKE_ONE.fullmatch(value[:100])
    ):
        return True
    if not match["sign"]:
        return False
    # "Passwort: niemals im Klartext" is a sentence, and so is any run of Chinese.
    stands_alone = match["sign"] in "=＝" or bool(_END_OF_A_VALUE.match(match.string, match.end()))
    return bool(match["quote"]) or (stands_alone and value.isascii() and value == match["bare"])
