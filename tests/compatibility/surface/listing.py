"""Write, read and compare listings of what a release offers.

A listing maps each item's path, such as `("commands", "lessons", "list", "--status")`, to a set of facts about it.
An item and its facts must stay in every later release. `REQUIRED` is the other way round: it may go, but not come.
"""

from collections import defaultdict

REQUIRED = "required"
UNSEEN = "unseen"
"""Marks a null or an empty list in a command's output, which shows nothing of what it could hold."""
_INDENT, _BEFORE_FACTS, _BETWEEN_FACTS = "  ", "  :: ", " | "


def collect(items):
    """Build a listing from pairs of a path and facts. The parents of each path are items too."""
    listing = defaultdict(set)
    for path, facts in items:
        for length in range(1, len(path)):
            listing[path[:length]].update()
        listing[path].update(facts)
    return dict(listing)


def as_text(listing):
    """Write a listing as an indented tree, one item a line."""
    lines = []
    for path in sorted(listing):
        facts = _BETWEEN_FACTS.join(sorted(listing[path] - {UNSEEN}))
        lines.append(f"{_INDENT * (len(path) - 1)}{path[-1]}{_BEFORE_FACTS if facts else ''}{facts}\n")
    return "".join(lines)


def from_text(text):
    """Read what `as_text` wrote."""
    listing, path = {}, ()
    for line in text.splitlines():
        name, _, facts = line.lstrip().partition(_BEFORE_FACTS)
        path = (*path[: (len(line) - len(line.lstrip())) // len(_INDENT)], name)
        listing[path] = set(facts.split(_BETWEEN_FACTS)) if facts else set()
    return listing


def breaks(released, today):
    """Return a line for each change that could break a program written against `released`."""
    found = []
    for path, facts in released.items():
        if path not in today:
            # Only the top of what went is named.
            if len(path) == 1 or (path[:-1] in today and UNSEEN not in today[path[:-1]]):
                found.append((path, "is gone"))
        elif UNSEEN not in today[path]:
            found += [(path, f"has lost '{fact}'") for fact in sorted(facts - today[path] - {REQUIRED})]
    for path, facts in today.items():
        # What a new item requires can break nobody.
        if REQUIRED in facts and path[:-1] in released and REQUIRED not in released.get(path, ()):
            found.append((path, "is newly required"))
    return [f"{' > '.join(path)} {problem}" for path, problem in sorted(found)]
