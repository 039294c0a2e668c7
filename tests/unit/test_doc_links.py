"""Every link in the manual leads to a file and a heading that exist, and every page can be reached."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    return {re.sub(r"[^\w\- ]", "", it.lower()).replace(" ", "-") for it in re.findall(r"(?m)^#+ (.*)", prose(page))}


def links():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
            yield page, (page.parent / file).resolve() if file else page, anchor


def test_every_link_leads_somewhere():
    broken = [it for it in links() if not it[1].exists() or (it[2] and it[2] not in anchors(it[1]))]
    assert broken == []


def test_every_page_is_linked_from_another():
    assert set(PAGES[1:]) - {target for page, target, _ in links() if target != page} == set()
