"""Whether a free-text answer says enough to be told to an agent. These are rules on English wording."""

import re

from hotwash.experience import conversation_of
from hotwash.messages import GoalCompleted
from workers.judgement.words import normalise, terms

MIN_SUBJECT_TERMS = 2
# A language model answers whatever it is asked, so it has to show more than an agent that chose to speak.
MIN_SUBJECT_TERMS_OF_A_MODEL, MIN_FROM_THE_RECORD = 4, 3
_MIN_NEW_TERMS = 2
_READ_LENGTH = 5000

# The words that could be said after any goal.
_GENERAL = frozenset(
    terms(
        """ability able accuracy accurate achieve actual actually adapt add additional advance agent ahead always
        analysis analyze applicable application apply approach appropriate area aspect assumption attention avoid aware
        awareness based before begin benefit beneficial best better broad broadly capability care careful carefully case
        certain challenge change check clarity clear clearly code common communicate communication complete completion
        complex complexity comprehensive concept confidence confident consider consistent consistently context
        continue continuous continuously correct correctly crucial current data deep deeper depth detail develop
        development different difficult docs document documentation domain early earlier easier easy edge effective
        effectively effectiveness efficiency efficient efficiently else elsewhere encounter enhance enough ensure
        environment error especially essential even every everything expect expectation experience explore fail failure
        familiar faster feedback field find first fix focus follow found full fully further future gap general generally
        get given go goal going good great handle handling help helpful high however idea identify implement
        implementation importance important improve improvement include increase indicate information initial initially
        insight involve issue iterate keep key kind know knowledge known lack learn learned less lesson level like
        likely limit lot made make manage management many may maybe method methodology might mistake monitor much must
        necessary need needed never new next nothing often one optimize outcome overall part past pattern perform
        performance perhaps plan planning possible possibly potential potentially practice prevent previous principle
        prior proactive proactively probably problem procedure process project proper properly provide quality quick
        quickly quite rather really reduce reflect regular regularly related relevant reliability reliable require
        requirement resource result reuse reusable review right robust scenario see seem set significant similar
        similarly simple situation skill smooth smoothly software solution solve something source specific start step
        still strategy strong structured success successful successfully sufficient suggest sure surprise surprising
        surprisingly system systematic take task team technique test testing thing think thorough thoroughly thought
        time took tool transfer try turn type underlying understand understanding unexpected use used useful user usual
        validate validation valuable value various verify way well went whether wide within without work workflow worth
        yes yet remain unclear"""
    )
)
_NO_ANSWER = re.compile(
    r"""(?:no|none|nothing|nope|n/a|not\ really)(?:\ ?[,.:;!–—]|\ -)
      | (?:there\ (?:is|are|was|were)\ )?no\ (?:\w+\ ){0,3}
          (?:gaps?|surprises?|transfers?|improvements?|sources?|disagreements?|differences?|evidence|indication)\b
      | nothing\ (?:\w+\ ){0,2}(?:unexpected|surprising|new|unusual|notable|suggests?|indicates?)\b
      | .{0,80}\b(?:not|n't)\ (?:\w+\ ){1,2}any\ (?:\w+\ ){0,2}(?:gaps?|surprises?|improvements?|issues?|problems?)\b
      | .{0,40}\b(?:record|summary|trace)\ (?:does\ not|doesn't|gives\ no|has\ no)\b
      | .{0,120}\b(?:as\ (?:expected|planned|intended)|successfully)\.?$""",
    re.VERBOSE | re.IGNORECASE,
)
# The whole text must fit, as "No follow-up email is sent after a refund" is real work.
_ONLY_DECLINES = re.compile(
    r"""(?:there\ (?:is|are|was|were)\ |i\ (?:have|had|made|found|saw|see|noticed)\ )?
        (?:(?:no|not\ any)\ (?:(?:new|further|additional|other|more|major|significant|specific|particular|notable
              |recurring|clear|obvious|immediate|remaining|outstanding|follow[ -]?up)\ ){0,3}
            (?:follow[ -]?ups?|work|actions?(?:\ items?)?|tasks?|(?:next\ )?steps?|discover(?:y|ies)|patterns?|changes?
              |assumptions?|aspirations?|initiatives?|predictions?|procedures?|stepping\ stones?|(?:data\ )?sources?)
          | (?:nothing|none)(?:\ (?:else|new|further|more|left))?)
        (?:\ (?:is|are|was|were|has|have|been|to|be|do|add|report|predict|note|needed|required|necessary|found|made
          |identified|noticed|observed|detected|discovered|planned|remains?|left|emerged|here|yet|at|this|time|for|now
          |so|far|in|from|goal|task))*""",
    re.VERBOSE,
)
_POINTS_AT_ITS_GOAL = re.compile(
    r"""(?:yes[,.]\ )?(?:it|this|that|the\ same)\ (?:also\ )?(?:would|could|can|may|might|should|will|works|applies)\b
      | (?:yes[,.]\ )?(?:(?:apply|use|reuse|try)\ )?(?:this|that|the|the\ same|a\ similar)
          \ (?:method|approach|technique|strategy|pattern|trick|fix|idea|process|solution)\b
          (?:\ used)?(?:\ here)?\ (?:also\ )?
          (?:would|could|can|may|might|should|will|works|applies|is|to|for|in|on)\b""",
    re.VERBOSE | re.IGNORECASE,
)


def subject_terms(text: str) -> set[str]:
    """Return the terms that say what a text is about: those that could not be said after just any goal."""
    return set(terms(text[:_READ_LENGTH])) - _GENERAL


def only_declines(text: str) -> bool:
    """Whether an answer says no more than that there is none, as in "No follow-up work is needed"."""
    return bool(_ONLY_DECLINES.fullmatch(normalise(text[:_READ_LENGTH])))


def why_vague(text: str, goal: GoalCompleted, *, by_model: bool, least: int = MIN_SUBJECT_TERMS) -> str | None:
    """Return why an answer would be of no use to a later goal, or None where it has at least `least` subject terms."""
    opening, subject = " ".join(text[:_READ_LENGTH].split()), subject_terms(text)
    if _NO_ANSWER.match(opening):
        return "it says that there is nothing to report"
    if len(subject) < (max(least, MIN_SUBJECT_TERMS_OF_A_MODEL) if by_model else least):
        return "it names too little that is specific to be of use later"
    if _POINTS_AT_ITS_GOAL.match(opening):
        return "it does not name what it speaks of, so it cannot stand by itself"
    if len(subject - subject_terms(goal.title)) < (_MIN_NEW_TERMS if by_model else 1):
        return "it only repeats the goal's title"
    if by_model and len(subject & _subjects_of(goal)) < MIN_FROM_THE_RECORD:
        return "too little of it comes from the goal's record"
    return None


def why_baseless(assumption: str, goal: GoalCompleted) -> str | None:
    """Return why a language model's assumption is none of this goal's, or None. A true one may be only a few words."""
    subject = subject_terms(assumption)
    if _NO_ANSWER.match(assumption) or len(subject) < _MIN_NEW_TERMS:
        return "it names too little that is specific to be of use later"
    return None if subject & _subjects_of(goal) else "too little of it comes from the goal's record"


def _subjects_of(goal: GoalCompleted) -> set[str]:
    """Return the subject terms of what was said about a goal. Tool output is no ground for an insight."""
    texts = [goal.title, goal.description, goal.summary, *(it.text for it in conversation_of(goal))]
    return {term for text in texts if text for term in subject_terms(text)}
