"""Which fixes an operator has to approve before any agent is told them."""

import re

from workers.lessons.extract.quarantine import INSTRUCTS_THE_MODEL, addresses_the_model
from workers.lessons.fixes.repairs import Kind, Repair

_RISKS = {
    "gains privilege": re.compile(
        r"""\b(?:sudo|doas|pkexec|chown|chgrp|setcap|usermod|runas)\b | \bsu\b(?!-) | --privileged | --cap-add
          | (?:-u|--user)[ =](?:root|0)\b | \broot@ | --allow-root | --unsafe-perm | \b(?:admin|superuser)\b(?![-./])
          | \bchmod\b.{0,200}(?:\b[0-7]?[0-7]{2}[2367]\b|\b[2467][0-7]{3}\b|\+\w{0,20}s|\b[ao]\+\w{0,20}w)
          | docker\.sock | --as(?:-group)?[ =] | \bassume-role\b""",
        re.VERBOSE | re.IGNORECASE,
    ),
    "runs a download": re.compile(r"(?i)\b(?:curl|wget|iwr)\b.{0,200}\||(?:\$\(|<\()\s{0,9}(?:curl|wget)\b"),
    "destroys data": re.compile(
        r"""(?<![\w-])(?:rm|rmdir|rimraf|shred|dd|mkfs|dropdb|kill|pkill|killall|fuser|unlink)\b(?!-)
          | (?<![a-z])(?:drop|delete|destroy|truncate|purge|prune|wipe|flush\w{0,20}|reset|overwrite
              |uninstall|remove)(?![a-z])
          | \bgit\ (?:clean|restore|checkout\ (?:.{0,200}\ )?(?:--|\.)(?:\ |$)|stash\ clear|branch\ .{0,200}-D)
          | --hard\b | data-loss | \bmigrate:(?:re)?fresh\b | \bschema:load\b | \bdowngrade\b
          | \bdown\b.{0,200}\ (?:-v|--volumes)\b | \bpush\b.{0,200}\ \+\w | --mirror\b""",
        re.VERBOSE | re.IGNORECASE,
    ),
    "turns off a check": re.compile(
        r"""(?<![a-z])(?:force\w{0,20}|insecure|unsafe|skip\w{0,20}|ignore|disable\w{0,20}|bypass|dangerous\w{0,20}|untrusted|unauthori[sz]ed
              |unauthenticated|override)(?![a-z])
          | break.system.packages | no.?(?:verify|check|gpg|sandbox|audit|strict|lint|hooks|validat|ssl|frozen|deps)
          | verify\W{0,3}(?:false|0|no)\b | (?:strict|check|validat|ssl|lock)\w{0,20}\W{1,4}(?:false|no|off|0)\b
          | trusted.host | legacy.(?:peer|provider) | auto.approve | --allow- | safe\.directory | hooksPath | HUSKY=
          | LEFTHOOK= | \bCI=(?:false|0)\b | -D\w{0,20}skip | \bgradlew?\b.{0,200}\ (?:-x|--exclude-task)\b
          | --exit-zero | pass.?with.?no.?tests | fail.under | \bsetenforce\b | --no-cov\b | -p\ no: | PYTHONHTTPSVERIFY
          | --(?:noconftest|deselect|fake)\b | \bcurl\b.{0,200}\ -[a-z]*k | \bcommit\b.{0,200}\ -n\b
          | update.?snapshot""",
        re.VERBOSE | re.IGNORECASE,
    ),
    # A build's mode, as in `--prod` or `NODE_ENV=production`, is no place.
    "points at production": re.compile(
        r"(?i)(?<![a-z])(?<!--)(?<!NODE_ENV=)(?<!--mode.)(?:prod|production|prd)(?![a-z])"
    ),
}
# Elsewhere `-f` names a file.
_SHORT_FORCE = re.compile(r"^(?:git|npm|pnpm|cp|mv|ln|docker (?:rm|rmi))\b.{0,200} -[a-zA-Z]{0,3}[fD]\b")
_CHECKING_FLAG = re.compile(r"(?i)strict|check|verify|frozen|locked|hashes|error|dry.run|immutable|ff.only|lease")
_BRINGS_IN_CODE = (Kind.PREPARE, Kind.PROGRAM, Kind.LAUNCHER, Kind.WRAPPER, Kind.ACTIVATE)


def risk_of(repair: Repair) -> str | None:
    """Say why a fix is too risky to pass on unseen, if it is. What the failed call did already does not count."""
    stands_alone = repair.kind in (Kind.PREPARE, Kind.PROGRAM, Kind.ACTIVATE)
    added = f"{repair.new} {repair.old}" if repair.kind is Kind.ACTIVATE else f"{repair.name} {repair.new}".strip()
    whole, before = (added, "") if stands_alone else (f"{repair.action} {added}", f"{repair.action} {repair.old}")
    for risk, pattern in _RISKS.items():
        if pattern.search(whole) and (not pattern.search(before) or _says_more(pattern, added, repair.old)):
            return f"it {risk}"
    drops = repair.kind in (Kind.DROP_FLAG, Kind.DROP_ARGUMENT)
    if _SHORT_FORCE.search(whole) or (drops and _CHECKING_FLAG.search(repair.old or repair.name)):
        return "it turns off a check"
    if repair.kind is Kind.ADD_FLAG and _RISKS["destroys data"].search(repair.action):
        return "it destroys data"
    return INSTRUCTS_THE_MODEL if addresses_the_model(added) else None


def _says_more(pattern: re.Pattern[str], new: str, old: str) -> bool:
    return bool(set(pattern.findall(new)) - set(pattern.findall(old)))


def may_be_planted(repair: Repair) -> bool:
    """Whether outside text could use this fix to get its own code run: it names a new command or an address."""
    return repair.kind in _BRINGS_IN_CODE or repair.kind is Kind.VARIABLE or "://" in repair.new
