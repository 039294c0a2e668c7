"""Tell what a user typed from what the agent's host adds to it. The hook uses this, so it has no dependencies."""

import re

_HOST_TAGS = (
    r"system-reminder|ide_\w+|task-notification|teammate-message|agent-message|local-command-\w+|bash-(?:input|stdout|stderr)"
    r"|command-(?:message|name|args)|user-prompt-submit-hook|environment_context|user_instructions|turn_aborted"
)
_OPENING_TAG = re.compile(rf"<({_HOST_TAGS})(?: [^<>]{{0,500}})?>")
_CLOSING_TAG = re.compile(rf"</({_HOST_TAGS})>")
_HOST_NOTE = re.compile(r"\[Request interrupted by user[^\]\n]{0,40}\]|\[Image(?: #\d+|: [^\]\n]{0,300})\]")
_COMMAND = re.compile(r"<command-(name|args)>([^<]*+(?:<(?!/?command-)[^<]*+)*+)</command-\1>")
_REFUSALS = ("The user doesn't want to proceed with this tool use", "The user doesn't want to take this action")
_REASON = re.compile(r"(?:reason for the rejection|the user said):\s*(.*)", re.DOTALL)
_WORD = re.compile(r"[^\W\d_]{2,}|\d{2,}")
_MAX_BARE_LENGTH = 80
_GO_AHEAD = frozenset(
    """yes yeah yep yup ya no nope nah ok okay sure fine right alright correct exactly agreed approved great good nice
    perfect cool excellent thanks thank thx you please pls go on ahead for it do that this those these them so and then
    now just all both continue proceed carry keep going again try retry next option number one two three first second
    third last the let lets sounds looks lgtm to me with of course done work works""".split()  # noqa: SIM905
)


def typed_text(prompt: str) -> str:
    """Return a prompt without IDE context, reminders, command output and other agents' messages.

    A slash command comes back as it was typed, such as `/deploy staging`.
    """
    command = dict(_COMMAND.findall(prompt)) if prompt.lstrip().startswith("<command-") else {}
    if name := command.get("name", "").strip():
        return f"/{name.removeprefix('/')} {command.get('args', '').strip()}".strip()
    # A backslash is how a line break is typed in a terminal.
    return _HOST_NOTE.sub("", _without_host_blocks(prompt)).replace("\\\n", "\n").strip()


def _without_host_blocks(text: str) -> str:
    """Remove each block in a host's tags. One that is never closed was cut if it starts a line, and else is a word."""
    last_closed = {it[1]: it.start() for it in _CLOSING_TAG.finditer(text)}
    kept, start = [], 0
    for tag in _OPENING_TAG.finditer(text):
        if tag.start() < start:
            continue
        if last_closed.get(tag[1], -1) >= tag.end():
            kept.append(text[start : tag.start()])
            start = text.index(closing := f"</{tag[1]}>", tag.end()) + len(closing)
        elif tag.start() == start or text[tag.start() - 1] == "\n":
            return "".join([*kept, text[start : tag.start()]])
    return "".join([*kept, text[start:]])


def is_bare_reply(text: str) -> bool:
    """Whether a text such as "yes", "1." or "go ahead" names no task of its own."""
    return len(text) <= _MAX_BARE_LENGTH and _GO_AHEAD.issuperset(_WORD.findall(text.lower()))


def refusal_reason(error: str) -> str | None:
    """Return the user's words from the error of a call that they refused: empty if they gave none, else None."""
    if not error.startswith(_REFUSALS):
        return None
    given = _REASON.search(error)
    return typed_text(given[1]) if given else ""
