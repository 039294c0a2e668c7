"""Mask passwords in the arguments of common tools, where only the tool says what a flag such as `-p` means."""

import re
from collections.abc import Sequence

from hotwash.first_masking import MASK
from hotwash.patterns import lazily

# The rest of one command, up to a flag. A full stop ends it too, as commands stand in prose.
_ARGUMENTS = r"(?=\s)(?:[^\n;&|`.\\]|\.(?!\s)|\\\n?){0,200}?(?<=\s)"
_VALUE = r"""(?P<value>'[^'\n]{1,200}+'|"[^"\n]{1,200}+"|\\"[^"\\\n]{1,200}+\\"|[^\s'"`\\]{1,200}+)"""
_NO_PASSWORD = lazily(
    r"""(?:\\?["'])?(?:\$[{(A-Za-z_]|%\w+%|[<{]|\*+\W*$|\[REDACTED\]) | - | \W+$ | [\d.]+:[\d:]+$
      | (?:a|an|and|as|at|but|flag|for|from|if|in|instead|is|on|option|or|so|the|to|when|with|without)\W?$""",
    re.VERBOSE,
)
_SEPARATORS = ";,)"
_LONGEST_COMMAND = 40


def _rule(names: str, before: str, *, after: str = "") -> tuple[tuple[str, ...], str]:
    """Return the words that a text must hold one of, and the pattern of a password that follows `before`."""
    return tuple(names.lower().split("|")), before.replace("TOOL", rf"\b(?:{names})") + _VALUE + after


def _flag(tools: str, flag: str) -> tuple[tuple[str, ...], str]:
    return _rule(tools, rf"TOOL(?:\.exe)?{_ARGUMENTS}(?:{flag})")


# Each is compiled only once a text names its tool, as the hook starts anew for every event.
RULES = [
    _rule(
        " login",
        r"\b(?:az|az acr|docker|podman|buildah|skopeo|nerdctl|oras|helm registry|oc|cf|fly) login"
        rf"{_ARGUMENTS}-p[ =]",
    ),
    _flag("mongosh|mongodump|mongorestore|mongoexport|mongoimport|cqlsh|cypher-shell|rabbitmqadmin|twine", "-p[ =]"),
    _rule("mongo ", rf"\bmongo(?= [^\n]{{0,200}}?(?<= )(?:-u|--username) ){_ARGUMENTS}-p "),
    _flag("sqlcmd|osql|bcp|isql|mosquitto_pub|mosquitto_sub|ipmitool|unzip|zip", "-P ?"),
    _flag("mysql|mysqldump|mysqladmin|mariadb|mariadb-dump|7z|7za|unrar", "-p"),
    _flag("ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami|add-generic-password|add-internet-password", "-w "),
    _flag("redis-cli|valkey-cli|keydb-cli", "-a |--pass "),
    _flag("keytool|jarsigner|influx|plink|pscp", "-(?:src|dest)?(?:store|key)pass |-password |-pw "),
    _flag("openssl", "pass:|-k "),
    _flag("sshpass", "(?<=sshpass )-p ?"),
    _flag("curl|smbclient|lftp", r"(?:-[uU] ?|--(?:proxy-)?user[ =])[\w.@-]{1,100}+[:%,]"),
    _flag(
        "htpasswd",
        r"-[a-zA-Z]{0,4}b[a-zA-Z]{0,4} (?:-\w{1,4} ){0,4}(?:[^\s;&|]{1,200}+ ){1,2}(?=\S{1,200}+(?! [\w'\"]))",
    ),
    _rule(
        "configure set |config set ",
        r"\bconfig(?:ure)? set (?:[^\s=]{0,200}[._:])?(?i:secret_access_key|session_token|authToken|_?auth|password) ",
    ),
    # These take the secret with no flag, so only a value that looks like one counts. "vault login failed" is prose.
    _rule(
        "vault |bao ",
        r"\b(?:vault|bao) (?:login|unwrap|operator unseal|token (?:lookup|renew|revoke)) "
        r"(?:-(?:[\w-]{1,30}+=\S{1,200}+|no-print|no-store|token-only) ){0,6}"
        r"""(?=['"]?(?:[sbr]\.\w{20}|(?=[\w.+/-]{0,60}\d)"""
        r"""(?=[\w.+/-]{0,60}[A-Za-z])[\w+][\w.+/-]{7,200}+={0,2}(?![^\s'"`;,)])))""",
    ),
    _rule("rabbitmqctl", r"TOOL (?:add_user|change_password) [\w.@-]{1,100}+ "),
    _rule("chpasswd", r"\becho ['\"]?[\w.-]{1,60}+:", after=r"(?=['\"]? ?\| ?(?:sudo )?chpasswd)"),
    _rule("sqlplus|expdp|impdp", r"TOOL (?:-\w{1,10} ){0,3}\w{1,60}+/", after=r"(?<!/)"),
    _rule("ConvertTo-SecureString", r"TOOL (?:-String )?(?=\\?[\"'])"),
    _rule(
        "identified |password ", r"(?i:\bidentified (?:with \w{1,40} )?by|\b(?:with|encrypted|login) password) (?=')"
    ),
    _rule(
        "--password-stdin|sudo -S",
        r"\b(?:echo|printf) (?:-n )?",
        after=r"(?= ?\| ?(?:sudo -S|[^\n;|]{1,200}? --password-stdin))",
    ),
]


def mask_arguments(text: str, lower: str) -> str:
    """Mask the passwords in a text's commands. `lower` is the text in lower case."""
    for hints, pattern in RULES:
        if any(map(lower.__contains__, hints)):
            text = re.compile(pattern).sub(_masked, text)
    return text


def _masked(match: re.Match[str]) -> str:
    value = match["value"].rstrip(_SEPARATORS)
    if not value or _NO_PASSWORD.match(value):
        return match[0]
    return match[0][: match.start("value") - match.start()] + MASK + match["value"][len(value) :]


def is_password_argument(command: Sequence[object], place: int) -> bool:
    """Whether an item of a command that comes as a list, such as `["sqlcmd", "-P", "..."]`, is a password."""
    flag, value = command[place - 1], command[place]
    if not (1 < place < _LONGEST_COMMAND and isinstance(flag, str) and flag.startswith("-")):
        return False
    if not isinstance(value, str) or _NO_PASSWORD.match(value[:200]):
        return False
    line = " ".join(it[:60] for it in command[:place] if isinstance(it, str)) + " x"
    return mask_arguments(line, line.lower()).endswith(f" {MASK}")
