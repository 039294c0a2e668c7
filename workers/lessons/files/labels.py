"""What a heading or a lead-in line means for the items under it, and whether a text is a rule at all."""

import re
from collections.abc import Sequence

from workers.lessons.extract.extraction import is_prescriptive

_VERBS = """
abort access add adjust aim allow alter amend annotate answer apply ask assert assume avoid batch begin break build
bump bypass cache call cast catch centralize change check checkout choose claim clean clone close collapse combine
comment commit compare configure consider consolidate consult continue convert copy cover create declare define delete
deploy describe disable discuss do document download drive drop dump duplicate echo edit emit enable encrypt end
ensure escape exclude execute explain export expose extend extract favor favour fetch fix focus follow force
force-push format forward gate generate give group guess handle hard-code hardcode hash hide ignore implement imply
import include inform inherit inject inline install introduce invent isolate keep kill leak leave let limit link lint
lock log look maintain make map mark match memoize mention merge minimize mix mock modify monkeypatch move mutate name
nest notify omit open order organize override overwrite panic parse pass paste patch pin place plan post prefer prefix
preserve print prioritize proceed promote propose publish pull push put raise read rebase refactor refer regenerate
register reject release rely remember remove rename render repeat replace report request require reset respect respond
restart retry return reuse revert review rewrite rotate route run sacrifice sanitize save schedule search send
separate set share ship show simplify skip sleep sort speak specify split squash stage standardize start stash stick
stop store subclass suppress surface swallow tag take tell test think throw touch treat truncate trust try unlock
unwrap update upgrade upload use validate verify wait wipe wrap write
"""
_VERB = f"(?:{'|'.join(_VERBS.split())})"
# Many of these are nouns too, as in "Build output is ...".
_AS_A_NOUN = r"(?::| ?[-–—(] | \(|(?: [\w`./-]+){0,2}? (?:is|are|was|has|have|lives?|uses|runs|contains?|happens)\b)"
_COMMANDS = re.compile(
    rf"(?i)(?:(?:please|then|first|only|also|just|\w+ly),? )?{_VERB}(?![\w/.-]*\w)(?!{_AS_A_NOUN})(?= )"
)
_CLAUSE_START = re.compile(r"(?<=[.!;:,]) |\n[\s\d.-]*| [-–—]+ ")
_OBLIGES = re.compile(
    r"(?i)\b(?:must|should(?:n't)?|shall|do not(?= )|don't|required|forbidden|prohibited|banned|mandatory"
    r"|instead of|rather than|not allowed|preferred"
    r"|we (?:use|prefer|never|always|avoid|follow)|(?:need|ha(?:s|ve)) to|make sure|be sure"
    r"|belongs? (?:in|on)|go(?:es)? in|at most|maximum)\b"
)
_OPENS_AS_A_RULE = re.compile(r"(?i)(?:always|never|no|be)\b(?!-)")
_CODE = re.compile(r"(?s)```.*?```|`[^`]*`")
_ABOUT_THE_FILE = re.compile(r"(?i)(?:this (?:file|document|guide|page|section)|these (?:guidelines|rules) apply)\b")

_CROSS, _TICK = "❌🚫⛔✗✘❎✖", "✅✓✔☑"
_DECORATION = re.compile(r"^(?:\[[ xX]\] |\d+[.)] |[^\w`\"'(<$./@~*-]+)+")
_STRESS = re.compile(
    r"(?i)^(?:(?:very )?important|critical|note|warning|caution|rule|remember|!\w+\])\s*[:!-]?\s+(?=\S)"
)
_FILLER = (
    r"(?:things?|what|you|we|i|claude|agents?|the|an?|to|do|ever|please|absolutely|strictly|important|critical|hard|list"
    r"|rules?|these|this|those|following|any|of|are|is|will|must|should|shall|may|can|here|all|under|circumstances"
    r"|commands?|actions?|patterns?|practices?|operations?|behaviou?rs?|at|costs|and|in|repo|repository|project|common)"
)
_FORBIDDING = r"never|not|no|don'?ts?|mustn't|shouldn't|cannot|avoid|forbidden|prohibited|banned|disallowed|off limits"
_ONLY_FORBIDS = re.compile(rf"(?:{_FILLER} )*(?:{_FORBIDDING})(?: (?:{_FILLER}|allowed|permitted|{_FORBIDDING}))*")
_ONLY_ASKS = re.compile(
    rf"(?:(?:{_FILLER} )*(?:always|do'?s|instead|good|required)"
    rf"|(?:(?!(?:do|must|should) ){_FILLER} )*(?:do|must|should))"  # These are fillers too, so only the first is tried.
    rf"(?: (?:{_FILLER}|instead))*"
)
_BOTH = re.compile(r"\b(?:do'?s?|always) (?:and|or|vs) (?:do not|don'?t|never)|\b(?:do'?s?|always) (?:don'?t|never)")
_SAYS_NOTHING = re.compile(
    rf"(?:(?:{_FILLER}|follow|general|key|core|some|main|guidelines?|conventions?|principles|notes?|best|tips|keep|mind"
    r"|remember|apply|requirements|standards|below|additional|other|few|warning)(?: |$))*"
)
_FORBIDDING_ABROAD = r"nunca|jamais|niemals|nie|nicht|verboten|pro[h]?ibido|interdit|[eé]vit\w+|vermeiden|pas|mai|nooit"
_QUALIFIES = re.compile(
    rf"\b(?:{_FORBIDDING}|anti ?patterns?|mistakes?|pitfalls?|bad|wrong|incorrect|deprecated|obsolete|outdated|legacy"
    r"|dangerous|unsafe|discouraged|rejected|red flags?|smells?|out of scope|non goals|only|optional|allowed|approval"
    r"|permission|confirm\w*|ask|without|unless|except|exceptions?|stop|restricted|refrain|needs|requires"
    rf"|{_FORBIDDING_ABROAD})\b"
    r"|^(?:when|whenever|before|after|if|while|during|on|in|for)\b"
)
_CONDEMNS = re.compile(
    rf"\b(?:{_FORBIDDING}|{_FORBIDDING_ABROAD}|anti ?patterns?|mistakes?|pitfalls?|deprecated|approval|ask)\b"
)
_LIFTS_A_BAN = re.compile(
    r"\b(?:exceptions?|except|allowed|permitted|instead|alternatives?|ok|okay|fine|safe|why|prefer\w*)\b"
)
_CONDITION = re.compile(r"(?i)[,:]? \(?(?=(?:when|while|in|on|for|without|unless|before|after|during|if|with)\b)")
_CLOSING_SIGN = re.compile(
    r"(?i)[\s,:(–—-]+((?:(?:you|we|please|must|should|always) )*"
    r"(?:never|don['’]?ts?|do not|must not|should not|(?:to )?avoid)"
    r"(?: do)?(?: (?:this|these|the following))?)\)?$"
)
_ENGLISH = re.compile(r"(?i)\b(?:the|and|to|of|for|with|is|use|not|never|always)\b")
_NOT_ENGLISH = re.compile(
    r"(?i)\b(?:der|die|das|und|nicht|mit|auf|immer|le|les|des|pas|pour|el|los|que|para|con|de|usar|siempre|il|che|het|een)\b"
)
_POINTS_BELOW = re.compile(r"(?i) (?:any of )?(?:these|the following)(?: \w+)?$")
_IS_NEGATIVE = re.compile(
    r"(?i)(?:(?:you |we |please )?(?:must |should )?(?:never|not|no|don't|dont|do not)|avoid|refrain"
    rf"|{_FORBIDDING_ABROAD})\b(?!-)"
)
_TURNS_AROUND = re.compile(r"(?i)(?:instead|always|prefer|exception|except|unless)\b|[^.;,:(—–]* instead\.?$")
_STATES_A_BAN = re.compile(
    r"(?i)[^.;:,(—–]{1,80} (?:(?:must|should|may) (?:not|never)|(?:is|are) (?:forbidden|banned))\b"
)
_OPENING_CONDITION = re.compile(r"(?i)(?:in|on|for|when|if|before|after|during|while) [^,.]{1,80}, ")
_OWN_LABEL = re.compile(r"([^:`]{2,30}): (?=\S)")


def _words(label: str) -> str:
    return " ".join(re.findall(r"[\w']+", label.lower().replace("’", "'").replace("_", " "))).lstrip("0123456789 ")


def undecorated(text: str) -> str:
    """Take the check box, the emoji and the "IMPORTANT:" off the start of a text."""
    return _STRESS.sub("", _DECORATION.sub("", text))


def is_foreign(text: str) -> bool:
    """Whether a text is in another language than English, so that the cues here say little about it."""
    letters = [it for it in _CODE.sub("", text) if it.isalpha()]
    is_in_other_words = len(_NOT_ENGLISH.findall(text)) > len(_ENGLISH.findall(text)) + 1
    return is_in_other_words or sum(not it.isascii() for it in letters) > 0.1 * len(letters)


def is_rule(text: str) -> bool:
    """Whether any clause of a text says what to do, or what not to."""
    prose = _CODE.sub("`x`", undecorated(text).replace("’", "'"))
    if _ABOUT_THE_FILE.match(prose) and not re.search(r"(?i)\b(?:must|never|do not|don't)\b", prose):
        return False
    clauses = _CLAUSE_START.split(prose)
    is_a_statement = re.match(rf"\S+(?: \S+)?:|\w+{_AS_A_NOUN}", prose)
    opens_so = any(_COMMANDS.match(it) or _OPENS_AS_A_RULE.match(it) for it in clauses)
    return opens_so or bool(_OBLIGES.search(prose)) or (is_prescriptive(prose) and not is_a_statement)


def forbids(label: str) -> bool:
    """Whether a label says only that its items are not to be done, as "Never" and "What to avoid" do."""
    words = _words(label)
    is_crossed = any(it in label for it in _CROSS) and bool(_SAYS_NOTHING.fullmatch(words) or words in ("bad", "wrong"))
    return (is_crossed or bool(_ONLY_FORBIDS.fullmatch(words))) and not _BOTH.search(words)


def asks(label: str) -> bool:
    """Whether a label says only that its items are to be done, as "Always" and "Do this instead" do."""
    return bool(_ONLY_ASKS.fullmatch(_words(label))) and "instead of" not in _words(label)


def is_sign(label: str) -> bool:
    """Whether a label says only to do its items, or only not to."""
    return forbids(label) or asks(label)


def is_marked(text: str) -> bool:
    """Whether a text starts with a cross or a tick."""
    return text.startswith((*_CROSS, *_TICK))


def is_command(text: str) -> bool:
    """Whether a text opens with a verb in the imperative."""
    return bool(_COMMANDS.match(undecorated(text)))


def is_whole_rule(heading: str) -> bool:
    """Whether a heading is a rule in itself, as "Never commit secrets" is."""
    text = undecorated(heading).replace("’", "'")
    opens_so = re.match(r"(?i)(?:always|never|don't|do not|avoid|prefer|use|keep) \S", text)
    return bool(opens_so) and not (
        is_sign(text) or takes_an_object(text) or says_nothing(text) or "cases" in text.lower()
    )


def has_its_own_sign(text: str) -> bool:
    """Whether a text says for itself that it is to be done or not, whatever stands above it."""
    plain = text.replace("’", "'")
    return bool(_IS_NEGATIVE.match(plain) or _TURNS_AROUND.match(plain) or _STATES_A_BAN.match(plain))


def points_below(text: str) -> bool:
    """Whether a sentence forbids what follows it, as "Never do any of the following." does."""
    return bool(re.search(r"(?i)\b(?:these|following|below)\b", text) and _CONDEMNS.search(_words(text)))


def names_advice(column: str) -> bool:
    """Whether a table's column holds what to do."""
    return bool(
        re.fullmatch(r"(?:use|prefer\w*|rule|fix|solution|convention|instead of|correct)(?: \w+)?", _words(column))
    )


def says_nothing(label: str) -> bool:
    """Whether a label names no subject and no condition, as "Follow these rules" and "Dos and don'ts" do."""
    words = _words(label)
    return bool(_SAYS_NOTHING.fullmatch(words) or _BOTH.search(words)) and not forbids(label)


def qualifies(label: str) -> bool:
    """Whether a label's items would mean something else without it, as those under "Before a release" would."""
    is_marked = any(it in label for it in _CROSS) or is_foreign(label)
    return (
        is_marked or is_whole_rule(label) or any(it.search(_words(label)) for it in (_QUALIFIES, _LIFTS_A_BAN))
    ) and not says_nothing(label)


def makes_rules(label: str) -> bool:
    """Whether even a bare name under this label is a rule."""
    is_a_checklist = _words(label).startswith(("before ", "after "))
    return is_sign(label) or is_a_checklist or (bool(_CONDEMNS.search(_words(label))) and not says_nothing(label))


def parts_of(label: str) -> tuple[str, ...]:
    """Split a label such as "In tests, never" or "What to avoid in tests" into its subject and its ban."""
    bare = undecorated(label).rstrip(":. ")
    if is_sign(label) or says_nothing(label):
        return (label,)
    if (condition := _CONDITION.search(bare)) and forbids(bare[: condition.start()]):
        rest = bare[condition.end() :].rstrip(")")
        return rest[0].upper() + rest[1:], bare[: condition.start()]
    if (closing := _CLOSING_SIGN.search(bare[:200])) and not is_rule(bare[: closing.start()]):
        return bare[: closing.start()], "Never" if "never" in closing[1].lower() else "Don't"
    return (label,)


def is_banned(labels: Sequence[str]) -> bool:
    """Whether the items under these labels, which come outermost first, are what not to do."""
    return forbids(_sign_among([part for it in labels for part in parts_of(it)]))


def _sign_among(labels: Sequence[str]) -> str:
    """Return the innermost label that asks or forbids. One such as "Exceptions" ends the reach of those above it."""
    for label in reversed(labels):
        if is_sign(label):
            return label
        if _LIFTS_A_BAN.search(_words(label)):
            break
    return ""


def under(labels: Sequence[str], item: str) -> str:
    """Word an item so that it means by itself what it meant under its labels, which come outermost first."""
    labels = [part for it in labels for part in parts_of(it)]
    if item.startswith(tuple(_CROSS)):
        labels = [*labels, "Don't"]
    elif is_marked(item):
        labels = [*labels, "Do"]
    item = undecorated(item)
    if (own := _OWN_LABEL.match(item)) and is_sign(own[1]):
        labels, item = [*labels, own[1]], item[own.end() :]
    sign = _sign_among(labels)
    kept = [undecorated(it).rstrip(":. ") for it in labels if not is_sign(it)]
    if kept and item.startswith("`") and takes_an_object(kept[-1]):
        item = f"{_POINTS_BELOW.sub('', kept.pop())} {item}"
    elif forbids(sign):
        item = _forbidden(sign, item)
    elif "always" in _words(sign) and _COMMANDS.match(item):
        item = f"Always {_lowered(item)}"
    elif sign and re.match("`[^`]", item):
        item = f"Always use {item}" if "always" in _words(sign) else f"Use {item}"
    return ": ".join([*dict.fromkeys(filter(None, kept)), item])


def takes_an_object(label: str) -> bool:
    """Whether a label forbids a verb whose objects follow, as "Never run these commands" and "Do not edit" do."""
    bare = _POINTS_BELOW.sub("", undecorated(label).replace("’", "'").rstrip(":. "))
    return bool((sign := _IS_NEGATIVE.match(bare)) and re.fullmatch(rf"(?i) {_VERB}", bare[sign.end() :]))


def _forbidden(label: str, item: str) -> str:
    if has_its_own_sign(item):
        return item
    is_mild = not re.search("never|forbid|prohib|banned|allowed|must", _words(label))
    if _COMMANDS.match(item):
        return ("Don't " if is_mild else "Never ") + _lowered(item)
    if (condition := _OPENING_CONDITION.match(item)) and _IS_NEGATIVE.match(item[condition.end() :]):
        return item
    if condition and _COMMANDS.match(rest := item[condition.end() :]):
        return condition[0] + _lowered(_forbidden(label, rest))
    if item.startswith("`") and not re.match(r"`[^`]+` (?:is|are|was|has|\w+s)\b", item):
        return f"Avoid {item}" if is_mild else f"Never use {item}"
    if re.match(r"[A-Za-z][a-z-]+ing ", item) and not re.match(rf"\w+{_AS_A_NOUN}", item):
        return f"Avoid {_lowered(item)}"
    return f"{'Avoid' if is_mild else 'Never'}: {item}"


def _lowered(text: str) -> str:
    return text[0].lower() + text[1:] if text[1:2].islower() else text
