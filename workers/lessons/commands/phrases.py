"""The ways in which people forbid, replace and require commands.

The patterns read an `Outline`, in which `<c0>` is a command and `<o1>` is a flag or a variable. A `lead` or a `tail` is
what stands before or after the phrase, and may limit it.
"""

import re

_C, _O, _ANY = r"<c\d+>", r"<o\d+>", r"<[co]\d+>"
_FILLER = (
    r"(?:(?:the|a|an|any|plain|bare|raw|just|our|every|all|ever|always|only|directly|manually|command|flag) ){0,4}"
)
_LIST = rf"{_ANY}(?: (?:, )?(?:or |nor |and |/ )?{_FILLER}{_ANY}){{0,20}}"
_RUN = r"(?:run|running|use|using|call|calling|invoke|invoking|execute|executing|do|doing|type|start|launch|try)"
_PASS = r"(?:pass|passing|add|adding|set|setting|export|include|specify|give|supply|use|using)"
_WITH = r"(?:with|using|via|through|under|behind)"
_SUBJECT = (
    r"(?:(?:please|you|we|i|agents?|an?|the|claude|and|but|so|then|also|just|note|remember|to|that|it's|it|is|always"
    r"|must|should|shall|may|need|have|want|make|be|sure|only|do|really|rule|important|here|now"
    r"|simply|\d{1,3}|[-*]) ){0,8}"
)
_NEVER = (
    r"(?:never|don't|dont|do not|(?:must|should|shall|may) not|mustn't|shouldn't|avoid|stop|quit|no more|no longer|no"
    r"|refrain from|(?:are )?not allowed to|under no circumstances(?: should you)?|nobody (?:should|may))"
)
_CONTRAST = r"(?:not|instead of|rather than|over|in place of)"
SENTENCE_END = re.compile(r" [.!]+(?: |$)|\n|(?<= \?) ")
CLAUSE_END = re.compile(
    rf"(?: |^)(?:(?:[;:()—–]|--?)(?: |$))+| , (?!(?:or |nor |and )?{_ANY}(?:$| [,;]| or | and | nor | in | on ))"
    rf"| (?=(?:because|since|as (?:it|they|that|this)|so|which|otherwise|or (?:it|they|you|the \w+ will)|but) )"
    rf"| (?:and )?(?=(?:instead of|rather than|in place of|over) {_FILLER}(?:{_RUN} )?{_ANY})"
    rf"|(?<=>) (?:and )?(?=(?:not|never) {_FILLER}{_ANY})| and (?={_NEVER} |always |use )"
)
FORBIDS = re.compile(
    rf"(?P<lead>.*?)\b(?:{_NEVER}|(?P<contrast>{_CONTRAST})) {_FILLER}(?:(?:{_RUN}|{_PASS}|with|try to run) )?"
    rf"(?:(?:anything|commands|things) (?:with|as) )?{_FILLER}(?P<acts>{_LIST})(?P<tail>(?s:.*))"
)
IS_FORBIDDEN = re.compile(
    rf"(?P<lead>)(?:{_RUN} )?{_FILLER}(?P<acts>{_LIST}) (?:command |flag )?"
    rf"(?:(?:is|are) (?:strictly )?(?:forbidden|banned"
    rf"|prohibited|off[- ]limits|(?:not|never) (?:allowed|permitted)|disallowed)|(?:isn't|aren't) allowed"
    rf"|(?:must|should|may) (?:not|never) be (?:run|used|called))(?P<contrast>)(?P<tail>(?s:.*))"
)
IS_BROKEN = re.compile(
    rf"(?P<acts>{_C}) (?:is (?:broken|deprecated|too slow|not installed|unavailable)|isn't installed|fails|hangs"
    rf"|(?:doesn't|does not|won't) work)(?P<tail>(?s:.*))"
)
_NEEDS = rf"(?P<needs>{_ANY}(?: and {_O})*)"
REQUIRES = [
    re.compile(rf"{_SUBJECT}{it}(?P<tail>(?s:.*))")
    for it in (
        rf"(?:(?:{_RUN}|prefix|wrap) )?{_FILLER}(?P<acts>{_C})(?: commands?| calls?)? "
        rf"(?:only )?{_WITH} {_FILLER}{_NEEDS}",
        rf"{_PASS} {_FILLER}{_NEEDS}(?: flag| option)? (?:to|with|for|on|when(?:ever)?|before)(?: you)?(?: {_RUN})? "
        rf"{_FILLER}(?P<acts>{_C})",
        rf"{_FILLER}(?P<acts>{_C})(?: commands?| calls?)? (?:always )?"
        rf"(?:needs?|requires?|(?:must|should|has to|have to) "
        rf"(?:always |only )?(?:have|include|use|(?:be )?(?:run|called|used|invoked|go) {_WITH})) {_FILLER}{_NEEDS}",
    )
]
ADVISES = re.compile(
    rf"(?P<lead>{_SUBJECT}|.*?(?<!n't)(?<!not) (?=(?:always |only )?use ))(?:(?:this|our) \w+ uses |instead )?"
    rf"(?P<verb>(?:{_RUN}|{_PASS}|prefer|stick (?:to|with)|go through|switch to|with) )?"
    rf"{_FILLER}(?P<advised>{_LIST})(?P<tail>(?s:.*))"
)
GOES_ON = re.compile(
    rf"(?:(?:directly|commands?|flag|option) )?(with|without|to|on|for) (?:first )?(?:{_RUN} )?{_FILLER}({_LIST})"
)
USES_ONE_WITH_ANOTHER = re.compile(rf"\buse {_C} with {_C}")
OFFERS_A_COMMAND = re.compile(rf"\buse {_C}")
MEANS = re.compile(rf"\b{_WITH} {_FILLER}{_ANY}")
ABOUT = re.compile(rf"(?:when(?:ever)?|for|before|to) (?:you )?(?:{_RUN} )?(?P<acts>{_C})")
LIMITS_NOTHING = re.compile(_SUBJECT)
LIMITS = re.compile(
    r"\b(?:(?:but|and|only|at least|not) ){0,3}(?:if|when|whenever|unless|except|on|in|inside|during|before|after"
    r"|while|until|for|against|without|once|at|from|outside|with|as long as|where|locally|today)\b"
)
ALLOWS = re.compile(
    r"^(?:but )?(?:except|unless|only (?:if|when))\b|\bexception\b(?<!no exception)"
    r"|(?:'s|\bis|\bare) (?:fine|ok|okay|allowed)\b"
)
ADAPTS_IT = re.compile(
    r"(?:(?:always|just|please) ){0,3}(?:give|pass|pipe|redirect|limit|scope|point|prefix|wrap) (?:it|its|them)\b"
)
"""As in "give it a path": the command is still to be run, in a way that no match can tell."""
PROHIBITS = re.compile(r"\b(?:never|don't|dont|do not|must not|mustn't|should not|shouldn't|avoid)\b")
REWORDED = (
    (re.compile(r"\b(?:don't|do not|never) forget to\b"), "always"),
    (re.compile(rf"\b(?:don't|do not|never) (?:skip|forget|omit) (?={_ANY})"), "run "),
    (re.compile(r"\bi(?:'d| would) (?:rather|prefer) you (?:didn't|did not|not|don't)\b"), "don't"),
    (re.compile(rf"\bprefer ({_ANY}) to (?={_ANY})"), r"use \1 over "),
    (re.compile(rf"\b(?:replace ({_ANY}) with|switch(?:ed)? from ({_ANY}) to) ({_ANY})"), r"use \3 , not \1\2"),
    (re.compile(r"\b(never|n't|not) , ever\b(?: ,)?"), r"\1"),
)
THE_REFUSED_CALL = re.compile(rf"\b({_RUN}) (?:that|this|it)(?: command)?(?! (?:repo|project)\b)\b")
