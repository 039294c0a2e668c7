"""The English wordings that mark a sentence as a rule, a remedy, a cause, or as no lesson at all."""

import re

# How much of a lesson's text is read for cues and words. A finding may be a megabyte long.
OPENING_LENGTH = 2000

_CLAUSE_START = r"(?:^|(?<=[,:;—–>] )|(?<=—)|(?<= - )|(?<=\bso ))(?:(?:so|and|but|just|also|please) )?"


def _cue(*alternatives: str, after: str = r"\b") -> re.Pattern[str]:
    """Compile a pattern for any of these wordings, in any case.

    Each argument may hold several alternatives. Either kind of apostrophe matches.
    """
    return re.compile(rf"{after}(?:{'|'.join(alternatives)})(?!\w)".replace("'", "['’]"), re.IGNORECASE)


_NOT = "(?:does|did|do|is|was|were|are|has|had|have|could|can|would|will)(?: not|n't)|cannot|can't|won't"
_DUTIES = (
    "handl|check|account|consider|validat|verif|tak|includ|updat|support|read|clos|wait|escap|convert|cover|"
    "implement|import|defin|initiali[sz]|reset|follow|ask|confirm|notic"
)
_COMMANDS = (
    "use|run|check|verify|validate|add|set|pass|call|pin|keep|prefer|avoid|wait|retry|skip|delete|remove|disable|"
    "enable|test|read|ask|confirm|start|stop|restart|reload|install|send|build|deploy|look|open|close|lock|take|put|"
    "try|ensure|make|ignore|drop|push|store|serve|write|clear|flush|back up|escape|quote|batch|cache|limit|raise|rotate"
)
_NOT_COMMANDS = (
    "ran|told|began|sent|built|found|got|saw|made|took|wrote|left|kept|lost|gave|broke|hit|had|did|was|were|are|"
    "rebuilt|reran|rewrote|undid|went|spent|threw|chose|forgot|held|met|paid|said|brought|caught|and|but|for|not|with|from|into|over|after|before|"
    "when|while|where|once|then|than|that|which|since|because|although|though|until|unless|without|within|now|also|"
    "here|there|today|later|however|otherwise|just|even|still|about|under|both|half|maybe|via|per|like|yet|what|why|how"
)

# Three families of keywords mark an operational gotcha: an error with its fix, an explicit warning, and a
# problem with the environment.
ERROR = _cue(r"\w*errors?|\w*exceptions?|traceback|fail(?:ed|s|ures?|ing)?|refused|denied|not found")
FIX = _cue(
    "(?:fixed|resolved|solved)(?: it| this| that)? (?:by|with)|work-?around|solution|the fix",
    "(?:fixed|resolved|solved) (?:it|the (?:problem|issue|error))|did the trick",
)
OFFERED_FIX = _cue("(?:fix|solution|work-?around|remedy)(?: here)?(?::| is)|can be (?:fixed|resolved|solved)")
ROOT_CAUSE = _cue("root cause|turn(?:ed|s) out|the culprit|cause:|what went wrong:")
GOTCHA = _cue("must use|always use|never use|(?:don't|do not) forget|gotcha|caveat|pitfall|footgun")
ENVIRONMENT = _cue("environment|env vars?|export|paths?|config(?:uration)?|permissions?|ports?|firewall")
PROBLEM = _cue("issues?|problems?|wrong|missing|incorrect|unexpected")

CAUSE = _cue(
    "because|due to|caused by|owing to|as a result of|stems? from|(?:that|this|which) is why",
    "(?:the|my|our) (?:main |real |actual |key )?(?:reason|cause|issue|problem|bug|mistake|error|flaw)"
    r"(?: \S+){0,8} (?:is|was|lies|arises|occurs|occurred|comes)",
    "(?:fail(?:ed|s)?|wrong|incorrect),? (?:since|as)",
)
CONSEQUENCE = _cue("caus(?:es|ed|ing)|lead(?:s|ing)? to|led to|result(?:s|ed|ing) in|, so")
DEFECT = _cue(
    "silently|instead of|rather than|incorrectly|mistakenly|wrongly|accidentally|prematurely|forg[eo]t(?:s|ten)?",
    "overlook(?:ed|s)|mis(?:read|understood|interpreted|interprets|took|sed|ses|match)|assum(?:ed|es|ing)",
    r"ignor(?:ed|es)|stuck in|off[ -]by|the wrong|too (?:early|late|many|few)|without (?:first )?\w+ing",
    "(?:is|was|are|were) missing|(?:wrong|incorrect|fails?|failed|crash(?:es|ed)|breaks|hangs) when(?:ever)?",
    rf"(?:{_NOT}|fail(?:s|ed)? to|never) (?:\w+ly )?(?:{_DUTIES})\w*",
)

STATED_LESSON = _cue(
    "(?:lessons?(?: learned| learnt)?|takeaways?|note to self|learning|insight|tip|rule|fix|remedy|differently):",
    "(?:I|we) (?:have )?learn(?:ed|t) (?:that|to)|the (?:lesson|takeaway|trick|key) (?:here )?(?:is|was)",
)
COUNTERFACTUAL = _cue("should(?: not|n't)? have|should've|ought to have|would have been better|could have")
NEXT_TIME = _cue(
    "next (?:time|trial|attempt|try)|in (?:the )?future|going forward|from now on|in hindsight",
    "to (?:fix|avoid|prevent|resolve|solve|correct|address) (?:this|that|these|it|the)",
    "(?:a|the) (?:better|correct|right|safer) (?:approach|way|plan|strategy|formula|order)",
)
INTENTION = _cue("(?:I|we)(?: will|'ll| need to| should| must| plan to)(?! now)")
OBLIGATION = _cue("should|needs? to|must|ha(?:s|ve) to")
PERMISSION = _cue("(?:is|are|it's) (?:safe|fine|ok|okay|allowed|best|better) to|(?:can|may) (?:safely )?be")

RULE = _cue(
    r"(?:always|never)(?= \S)(?! (?:mind|again|been|had|got|saw|ran|was|happy|glad|a|the|\w+[^e\W]ed)\b)",
    r"(?:do not|don't)(?= \S)(?! (?:hesitate|worry|know|have)\b)",
    "(?:make|be) sure|remember to|avoid|beware",
    after=_CLAUSE_START,
)
STANDING_RULE = _cue(r"must(?! have\b|'ve)|(?:should|to) (?:always|never)|always use|never use")
# A verb, unlike the adjective in "retry failed jobs", is followed by a small word or by nothing.
_SMALL_WORDS = r"\d+|\w+ly|the|an?|it|out|up|because|due|with|on|at|in|after|when|to|for|and|as|by"
_PAST_VERB = rf"\w+[^e\W]ed(?=$|\W(?!\w)| (?:{_SMALL_WORDS})\b)"
_COMMAND = rf"(?:{_COMMANDS})(?= \S)(?! (?:{_PAST_VERB}|of|is|was|were|has|ok|complete|successful|cases?|\d+)\b)"
OPENING_COMMAND = _cue(_COMMAND, after="^")
IMPERATIVE = _cue(
    _COMMAND,
    # Any other verb is known by the object after it, as in "drain the node".
    rf"(?!(?:{_NOT_COMMANDS})\b)[a-z]{{3,20}}(?<!ed)(?<!ing)(?<!ly)(?<![^s]s)(?= (?:the|an?|all|each|every|any) )",
    after=_CLAUSE_START,
)

STORY = _cue("the|this|that|these|it|there|i|we|my|our|in this|root cause")
PAST = _cue("was|were|had|did|ran|broke|went|got|took", rf"(?<!\bbe )(?<!\bis )(?<!\bare )(?<!\bbeen ){_PAST_VERB}")

TROUBLE = _cue(
    r"\w*errors?|\w*exceptions?|fail\w*|bugs?|wrong|incorrect\w*|crash\w*|broke\w*|time[ds]? ?outs?|hung|hangs?",
    r"stuck|deadlock\w*|leak\w*|flaky|slow|refused|denied|rejected|corrupt\w*|mistakes?|regress\w*|outage|lost",
    r"silently|stale|mismatch\w*|twice|(?:a|http|status|returned|got) [45]\d\ds?|rolled back|oom\w*",
)
HINDRANCE = _cue(
    r"blocked|expired|unreachable|unavailable|(?:is|was|went) down|ran out|rate[- ]limit\w*",
    "work-?arounds?|work(?:ed|ing) around",
    r"had to|could(?: not|n't)|can(?:not|'t)|too (?:long|large|big)|wast\w+|outdated|keeps? \w+ing",
)
SUCCESS = _cue("worked|works|succeeded|helped|faster|sped up|paid off|went smoothly")
ALL_CLEAR = _cue(
    r"(?:no|zero|0|without|not any)(?: \w+){0,3} (?:issues?|problems?|errors?|failures?|exceptions?|regressions?"
    r"|bugs?|caveats?|gotchas?|pitfalls?|workarounds?)(?: or \w+)?",
    r"nothing(?: \w+)? (?:wrong|missing|unexpected|failed)|0 failed",
)
UNKNOWN_CAUSE = _cue(
    r"(?:cause|reason)s?:?(?: \w+){0,3} (?:unknown|unclear|tbd|not (?:yet )?(?:known|found|identified|clear))",
    "unknown (?:reason|cause|error)s?|(?:not sure|don't know|do not know|no idea) why",
)

ADDRESSES_SOMEONE = _cue("you|your|yours|please")
SIGN_OFF = _cue(
    "feel free|let (?:me|us) know|(?:would|do|could|can) you|shall I|(?:don't|do not) hesitate",
    "if you (?:need|have|would|want|wish)|please (?:contact|provide|note|reach)",
)
# Agents sign off politely after real work too, so a sign-off alone doesn't make a text a reply.
REPLY = _cue(
    "thank(?:s(?! to)| you)|you're welcome|(?:I|we) (?:sincerely )?apologi[sz]e|sorry (?:for|about|to)",
    r"(?:I'm|I am|we're|we are) (?:\w+ )?(?:sorry|glad|happy|afraid)|have a (?:great|nice|good|wonderful)",
    r"(?:assist|help) you|(?:best|kind) regards|dear \w+|(?:^|(?<=[.!] )|(?<=, ))your",
)
QUOTATION = re.compile(r'["“][^"“”\n]{0,300}["”]')
# What holds only today, or for one ticket, is a to-do.
ONE_OFF = _cue(
    r"today|tonight|tomorrow|for now|next week|(?:ticket|issue|PR) #?\d+",
    "(?:until|by|this|next) (?:mon|tues|wednes|thurs|fri|satur|sun)day",
)
DONE_WORK = re.compile(r"[A-Z][a-z]+ed\b(?: \S+){0,6}:")
THAT_AGAIN = _cue("(?:do|try|make) (?:that|this|it)(?: mistake)? again")

LESSONS_LABEL = _cue("lessons?|takeaways?|learnings?|gotchas?|pitfalls?|caveats?|what (?:I|we) learned")
FORBIDDING_LABEL = _cue(
    "do not|don't|don'ts|never|avoid|(?:not|wrong) to do|must not|anti-?patterns?|forbidden|mistakes"
)
BARE_RULE = _cue("always|never|do not|don't")
PROHIBITION = _cue("do not|don't|never|avoid")
CAUSE_LABEL = _cue("(?:root )?causes?|what went wrong|why it failed|diagnosis")
REMEDY_LABEL = _cue("fix|solution|resolution|workaround|remedy|prevention|next time|do differently")

DISCOURSE_MARKER = re.compile(
    r"^(?:(?:however|additionally|also|furthermore|moreover|therefore|thus|specifically|in addition|in this case|"
    r"first(?:ly)?|second(?:ly)?|finally|unfortunately|overall),|but|and) (?=\S)",
    re.IGNORECASE,
)
REFERS_BACK = re.compile(r"(?:this|that|these|those|it|they|instead|otherwise|as a result)\b", re.IGNORECASE)
