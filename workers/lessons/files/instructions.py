"""Split an instruction file, such as CLAUDE.md, into rules that each make sense alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from markdown_it.tree import SyntaxTreeNode as Node

from hotwash.redaction import redact
from workers.judgement.sentences import one_line
from workers.lessons.files import labels
from workers.lessons.files.items import Contents, Item, Remark
from workers.lessons.files.markup import CODE, LISTS, Document, block_text, inline_text, is_all_bold, joined, rows_of

_MAX_LABEL_WORDS, _MAX_LEAD_LENGTH, _SHOWN = 6, 160, 70
_MAX_HEADING_LENGTH = 500  # It is read again for each of its items.
_BOLD_LINE = 7  # Its level among headings.
_SHELLS = ("bash", "sh", "shell", "console", "zsh", "fish", "powershell")
_ON_STEPS = re.compile(
    r"(?i)\b(?:steps?|in (?:this )?order|order|workflow|process|procedure|how to|setup|adding)\b|^to "
)
_ON_RULES = re.compile(
    r"(?i)\b(?:rules?|conventions?|guidelines?|style|standards?|principles|practices|policy|invariants)\b"
)
_DESCRIBES = re.compile(r"(?i)\b(?:structure|layout|overview|architecture|stack|resources|references|links|contents)\b")
_ON_WORK_TO_DO = re.compile(
    r"(?i)\W*(?:to-?dos?(?: list)?|roadmap|backlog|next steps|future \w+|planned \w+|changelog|recent changes)\W*"
)
_ON_COMMANDS = re.compile(r"(?i)\b(?:commands?|scripts|build\w*|test\w*|lint\w*|format\w*|setup|develop\w*|running)\b")
_NAMES_A_COMMAND = re.compile(r"(?:^|: )`[\w./-]+ [^`]+`")
_LEADS_TO_AN_EXAMPLE = re.compile(
    r"(?i)\W*(?:for |an? )?(?:examples?|e\.g|good|bad|wrong|right|(?:in)?correct|before|after|instead|not|like this)\b"
)
_GOES_ON = re.compile(r"(?i)(?:why|reason|rationale|exceptions?|except|unless|otherwise|instead|however|but)\b")
_LAST_SENTENCE = re.compile(r"(?s)(.*[.!?])(?<!e\.g\.)(?<!i\.e\.) ([A-Z].*)")


@dataclass
class Piece:
    """A part of a file that stands by itself."""

    line: int
    text: str
    headings: tuple[str, ...]
    is_rule: bool
    has_a_title: bool = False
    """The first of its headings is of the top level."""


@dataclass(frozen=True)
class _Place:
    """What stands above a block."""

    headings: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """The headings and lead-in lines that its items must carry."""
    has_a_title: bool = False

    def below_heading(self, heading: str, *, is_carried: bool = False) -> "_Place":
        heading = heading[:_MAX_HEADING_LENGTH]
        carried = (heading,) if is_carried or labels.is_sign(heading) or labels.qualifies(heading) else ()
        return _Place((*self.headings, heading), self.labels + carried, self.has_a_title)

    def below_lead(self, lead: str) -> "_Place":
        is_idle = labels.says_nothing(lead) and not labels.asks(lead)
        return self if is_idle else replace(self, labels=(*self.labels, lead[:_MAX_HEADING_LENGTH]))

    def without_bans(self) -> "_Place":
        parts = (part for it in self.labels for part in labels.parts_of(it))
        return replace(self, labels=tuple(it for it in parts if not labels.forbids(it)))

    @property
    def nearest(self) -> str:
        return " ".join([*self.headings[-1:], *self.labels[-1:]])


def read_instructions(
    text: str, *, first_line: int = 1, scope: str | None = None, is_general: bool = False
) -> Contents:
    """Return a file's rules. `scope` names the part of the project that all of them are about.

    A general file, such as CLAUDE.md, has no one subject. Its title names the project, which any prompt may do too.
    """
    contents, pieces = Contents(), pieces_of(text, first_line=first_line)
    title = _title_of(pieces) if is_general else None
    for piece in pieces:
        if any(map(_ON_WORK_TO_DO.fullmatch, piece.headings)):
            contents.skipped.append(Remark(piece.line, "it is a task or a change, and no standing rule"))
        elif piece.is_rule:
            subjects = [it for it in piece.headings if it != title and _names_a_subject(it)][-2:]
            when = ": ".join(labels.undecorated(it).rstrip(":") for it in subjects)
            rule = f"In {scope}: {piece.text}" if scope else piece.text
            contents.items.append(Item(text=rule, when_to_use=when or None, by_a_person=True, line=piece.line))
        else:
            contents.skipped.append(Remark(piece.line, f"it states no rule: {one_line(redact(piece.text), _SHOWN)}"))
    return contents


def _title_of(pieces: Sequence[Piece]) -> str | None:
    """Return the one top heading of a file that has sections below it."""
    tops = {it.headings[0] for it in pieces if it.has_a_title and it.headings}
    return tops.pop() if len(tops) == 1 and any(len(it.headings) > 1 for it in pieces) else None


def _names_a_subject(heading: str) -> bool:
    is_sign = labels.is_sign(heading)
    return not (is_sign or labels.says_nothing(heading) or re.search(r"(?i)\b(?:claude|agents)\.md\b", heading))


def pieces_of(text: str, *, first_line: int = 1, is_note: bool = False) -> list[Piece]:
    """Split Markdown into its rules and its other parts, in order. A note's title has no say in what they mean."""
    reader = _Reader(Document(text, first_line=first_line), is_foreign=labels.is_foreign(text))
    reader.read(is_note=is_note)
    return reader.pieces


class _Reader:
    """Walks a document, section by section."""

    def __init__(self, document: Document, *, is_foreign: bool) -> None:
        self._document = document
        self._is_foreign = is_foreign
        """Any heading may then be a ban, so each item carries its own, and each item of a list counts as a rule."""
        self.pieces: list[Piece] = []
        self._section_start = 0

    def read(self, *, is_note: bool) -> None:
        above: list[tuple[int, _Place]] = [(0, _Place())]
        blocks, section, heading = self._document.blocks, list[Node](), None
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            if (level := _level_of(block, following)) is None:
                if above[-1][0] == _BOLD_LINE and block.type == "paragraph" and section and section[-1].type in LISTS:
                    self._read_section(heading, section, above.pop()[1])  # Such a line reaches only as far as its list.
                    heading, section = None, []
                section.append(block)
                continue
            self._read_section(heading, section, above[-1][1])
            above = [it for it in above if it[0] < level]
            heading, section = block, []
            title = inline_text(block)
            if level == 1 and is_note and not labels.is_sign(title):
                heading, above = None, [*above, (level, _Place((title[:_MAX_HEADING_LENGTH],), has_a_title=True))]
            elif title:
                place = above[-1][1].below_heading(title, is_carried=self._is_foreign)
                above.append((level, replace(place, has_a_title=place.has_a_title or level == 1)))
        self._read_section(heading, section, above[-1][1])

    def _read_section(self, heading: Node | None, blocks: Sequence[Node], place: _Place) -> None:
        self._section_start = len(self.pieces)
        title = inline_text(heading) if heading else ""
        if heading and labels.is_whole_rule(title) and not any(it.type in (*LISTS, "table") for it in blocks):
            outer = _Place(place.headings[:-1], tuple(it for it in place.labels if it != title), place.has_a_title)
            self._add(heading, joined(title, *map(block_text, blocks)), outer, is_rule=True)
        else:
            self._read_blocks(blocks, place)

    def _read_blocks(self, blocks: Sequence[Node], place: _Place) -> None:
        rest, has_had_a_list = list(reversed(blocks)), False
        while rest:
            block = rest.pop()
            if block.type == "paragraph" and rest and _leads_to(block, rest[-1]):
                led = [rest.pop()]
                while rest and rest[-1].type in (CODE if led[0].type in CODE else LISTS):
                    led.append(rest.pop())
                self._read_led(block, inline_text(block), led, place)
            elif block.type == "paragraph":
                self._read_paragraph(block, inline_text(block), place, is_after_a_list=has_had_a_list)
            elif block.type in LISTS:
                self._read_list(block, place)
                has_had_a_list, self._section_start = True, len(self.pieces)  # What follows is not about its last item.
            elif block.type == "table":
                self._read_table(block, place)
            elif block.type in CODE:
                self._read_code(block, place)
            else:
                self._read_blocks(block.children, place)

    def _read_paragraph(self, block: Node, text: str, place: _Place, *, is_after_a_list: bool = False) -> None:
        if _GOES_ON.match(text) and self._extend_last(text):
            return
        is_forbidden = labels.is_banned(place.labels)
        if is_forbidden and (is_after_a_list or not labels.is_command(text)):
            # After a list of what not to do, "Use the script" may as well be what to do.
            if is_after_a_list and labels.is_command(text) and not labels.has_its_own_sign(text):
                self._add(block, text, _Place(place.headings), is_rule=False)
                return
            if labels.is_rule(text):
                place = place.without_bans()
        self._add(block, text, place, is_rule=labels.is_rule(text))

    def _read_led(self, block: Node, lead: str, led: Sequence[Node], place: _Place) -> None:
        """Read a lead-in line together with the lists, code or table that it leads to."""
        whole = joined(lead, *map(block_text, led))
        if led[0].type in CODE:
            if labels.forbids(lead) and not self._last_rule():
                self._read_code(led[0], place.below_lead(lead))
            elif not ((labels.forbids(lead) or _LEADS_TO_AN_EXAMPLE.match(lead)) and self._extend_last(whole)):
                self._add(block, whole, place, is_rule=labels.is_rule(lead) or _is_shell(led[0]))
            return
        if (parts := _LAST_SENTENCE.fullmatch(lead)) and (labels.forbids(parts[2]) or labels.says_nothing(parts[2])):
            self._read_paragraph(block, parts[1], place)
            lead = parts[2]
        entries = [block_text(it) for one in led if one.type in LISTS for it in one.children]
        stand_alone = 2 * sum(map(labels.is_rule, entries)) > len(entries)
        is_sign = labels.is_sign(labels.parts_of(lead)[-1])
        are_steps = led[0].type == "ordered_list" and not (_ON_RULES.search(lead) or labels.says_nothing(lead))
        is_one = are_steps or len(lead) > _MAX_LEAD_LENGTH or (labels.is_rule(lead) and not stand_alone)
        if is_one and not is_sign and not (labels.takes_an_object(lead) or labels.says_nothing(lead)):
            self._add(block, whole, place, is_rule=labels.is_rule(whole))
        else:
            self._read_blocks(led, place.below_lead(lead))

    def _read_list(self, block: Node, place: _Place) -> None:
        is_signed = labels.is_banned(place.labels)
        if block.type == "ordered_list" and _ON_STEPS.search(place.nearest) and not is_signed:
            steps = block_text(block)
            lead = "" if place.labels else f"{labels.undecorated(place.headings[-1]).rstrip(':')}:"
            self._add(block, joined(lead, steps), place, is_rule=labels.is_rule(steps))
            return
        outer = place
        for item in (it for it in block.children if it.children):
            first, *nested = item.children
            text = block_text(first)
            if not nested and (labels.is_sign(text) or (text.endswith(":") and _is_only_a_label(text))):
                place = outer.below_lead(text)  # Its items were not indented enough to nest.
            elif nested and all(it.type in LISTS for it in nested) and _is_only_a_label(text):
                is_carried = text.endswith(":") or labels.asks(text) or labels.qualifies(text)
                self._read_blocks(nested, place.below_lead(text) if is_carried else place.below_heading(text))
            elif whole := block_text(item):
                self._add(item, whole, place, is_rule=self._is_foreign or _is_listed_rule(whole, place))

    def _read_table(self, table: Node, place: _Place) -> None:
        for row, cells in rows_of(table):
            has_signs = any(labels.forbids(name) for name, _ in cells)
            parts = [
                labels.under([name], text) if has_signs and labels.is_sign(name) else _cell(name, text)
                for name, text in cells
            ]
            advises = any(labels.makes_rules(name) or labels.names_advice(name) for name, _ in cells)
            text = (
                " ".join(f"{it.rstrip('.')}." for it in parts)
                if has_signs
                else "; ".join(parts).replace("; Use ", ", use ")
            )
            if has_signs:  # Its columns say which is which.
                place = place.without_bans()
            if text:
                self._add(row, text, place, is_rule=advises or _is_listed_rule(text, place))

    def _read_code(self, block: Node, place: _Place) -> None:
        code = block_text(block)
        if any(map(labels.makes_rules, place.labels)) and not self._last_rule():
            self._add(block, code, place, is_rule=True)
        elif code and not self._extend_last(code):
            lead = f"{labels.undecorated(place.headings[-1]).rstrip(':')}:" if place.headings else ""
            is_rule = bool(lead) and _is_shell(block)
            self._add(block, joined("" if place.labels else lead, code), place, is_rule=is_rule)

    def _last_rule(self) -> Piece | None:
        return self.pieces[-1] if len(self.pieces) > self._section_start and self.pieces[-1].is_rule else None

    def _extend_last(self, text: str) -> bool:
        """Add an example or a reason to the rule just before it, if there is one."""
        if last := self._last_rule():
            last.text = joined(last.text, text)
        return last is not None

    def _add(self, block: Node, text: str, place: _Place, *, is_rule: bool) -> None:
        if labels.undecorated(text):
            worded = labels.under(place.labels, text)
            self.pieces.append(Piece(self._document.line_of(block), worded, place.headings, is_rule, place.has_a_title))


def _level_of(block: Node, following: Node | None) -> int | None:
    """Return the level of a heading, or of a line that stands in for one."""
    if block.type == "heading":
        return int(block.tag[1])
    if block.type != "paragraph" or not block.children[0].children:
        return None
    text = inline_text(block)
    if following is None or following.type in CODE or len(text.split()) > _MAX_LABEL_WORDS:
        return None
    if text.endswith(":") and following.type != "paragraph":
        return None
    is_title = is_all_bold(block) and not labels.is_rule(text) and not text.endswith(".")
    return _BOLD_LINE if is_title or labels.is_sign(text) else None


def _leads_to(paragraph: Node, following: Node) -> bool:
    text = inline_text(paragraph)
    if following.type in CODE:
        return True
    is_open = not text.endswith((".", "!", "?")) and len(text.split()) <= 2 * _MAX_LABEL_WORDS
    return following.type in (*LISTS, "table") and (text.endswith((":", "：")) or is_open or labels.points_below(text))


def _is_only_a_label(text: str) -> bool:
    is_short = len(text.split()) <= _MAX_LABEL_WORDS and "`" not in text and text[:1] not in "❌🚫⛔"
    return (
        labels.is_sign(labels.parts_of(text)[-1])
        or labels.takes_an_object(text)
        or (is_short and not labels.is_rule(text))
    )


def _cell(column: str, text: str) -> str:
    return (
        f"{column.capitalize()} {text}" if column.lower() in ("use", "instead of") else f"{column}: {text}".lstrip(": ")
    )


def _is_shell(code: Node) -> bool:
    return code.type == "fence" and code.info.strip().lower() in _SHELLS


def _is_listed_rule(text: str, place: _Place) -> bool:
    """Whether an entry is a rule. A list needs less than prose does: what stands above it may say so."""
    if labels.is_rule(text) or labels.is_marked(text) or labels.is_foreign(text):
        return True
    if any(map(labels.makes_rules, place.labels)):
        return True
    is_command = bool(_NAMES_A_COMMAND.search(text) and _ON_COMMANDS.search(" ".join(place.headings + place.labels)))
    # A title calls the whole file guidelines, descriptions and all.
    is_among_rules = _ON_RULES.search(
        " ".join([*place.headings[place.has_a_title :], place.nearest])
    ) and not _DESCRIBES.search(place.nearest)
    return is_command or (bool(is_among_rules) and len(text.split()) > 2 and text[0] != "`")
