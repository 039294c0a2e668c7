"""The manual's links lead somewhere, every page can be reached, and its list of tasks is the real one."""

import re
from pathlib import Path

from workers.delivery.kinds import KINDS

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


def test_every_task_is_listed_with_its_queue():
    rows = re.findall(r"(?m)^\| (`hotwash\..*?) \| `(\w+)` \|", (ROOT / "docs/rules/flower.md").read_text())
    listed = {task: queue for tasks, queue in rows for task in re.findall(r"`(.*?)`", tasks)}
    assert listed == {task: kind.queue for task, kind in KINDS.items()}
