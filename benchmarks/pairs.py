"""How well duplicates and contradictions are told with no language model: on labelled pairs, and on real lists."""

import gzip
import json
import random
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.common import evaluation_file, show
from hotwash.redaction import redact
from tests.support.up import ROOT, run_cli
from workers.judgement.embeddings import embedding_model
from workers.judgement.entailment import entailment_model
from workers.judgement.words import normalise
from workers.lessons.dedupe.comparison import Pair, PairVerdict
from workers.lessons.dedupe.pair_judges import judge_locally
from workers.lessons.dedupe.rulings import NEIGHBOURS
from workers.settings import Settings

ITEMS, FEWEST_OF_A_FILE, MOST_OF_A_FILE = 600, 15, 60
DEVELOPED_ON = 600
_ITEM = re.compile(r"(?m)^ {0,4}(?:[-*]|\d+\.) +(\S.*(?:\n +[^-*\s\d].*)*)")
_DOCUMENT = re.compile(r"(?i)(?:.*\.(?:md|rst|txt)|readme.*|news|changelog|todo|hacking|faq|metadata)(?:\.gz)?")
_CHANGELOG = re.compile(r"(?i)change|news|history|release|relnotes")


def score_file(file: Path) -> None:
    """Print what `hotwash lessons evaluate` gives for a file of pairs."""
    print(file.name)
    for measure, value in json.loads(run_cli("lessons", "evaluate", file, "--json").stdout).items():
        show(f"  {measure}", value)


def list_items(file: Path) -> Iterator[str]:
    """Yield the items of a document's lists that are about as long as a lesson."""
    content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    for item in _ITEM.findall(content.decode(errors="replace")):
        if 5 <= len(words := item.split()) <= 60:
            yield redact(" ".join(words))


def real_items(*, of_changelogs: bool) -> list[str]:
    """Return runs of list items from installed packages' documents, so that lines of one shape stay together.

    The documents that hold the first items are left out, as the judge's limits were chosen on those.
    """
    found = (it for root in (sysconfig.get_path("purelib"), "/usr/share/doc") for it in Path(root).rglob("*"))
    files = sorted(it for it in found if _DOCUMENT.fullmatch(it.name) and it.is_file())
    random.Random(0).shuffle(files)
    items: dict[str, str] = {}
    skipped: dict[str, str] = {}
    for file in (it for it in files if bool(_CHANGELOG.search("/".join(it.parts[-2:]))) == of_changelogs):
        if len(its := list(list_items(file))) >= FEWEST_OF_A_FILE:
            run = {normalise(it): it for it in its[:MOST_OF_A_FILE]}
            if len(skipped) < DEVELOPED_ON:
                skipped |= run
            else:
                items |= {key: it for key, it in run.items() if key not in skipped}
        if len(items) >= ITEMS:
            break
    return list(items.values())[:ITEMS]


def judge_items(title: str, items: list[str]) -> None:
    """Compare each item with its nearest earlier ones, as the service does, and print those that would be hidden."""
    embedder = embedding_model(Settings.model_fields["embedding_model"].default).get()
    entailer = entailment_model(Settings.model_fields["entailment_model"].default).get()
    if embedder is None or entailer is None:
        raise SystemExit("This needs both default models.")
    print(title)
    vectors, hidden, questions = np.array([embedder.embed(it) for it in items]), set(), 0
    for new, text in enumerate(items):
        cosines = vectors[:new] @ vectors[new]
        for other in [it for it in np.argsort(-cosines).tolist() if it not in hidden][:NEIGHBOURS]:
            finding = judge_locally(Pair(text, items[other], float(cosines[other])), entailer)
            questions += not finding.is_plain
            if finding.hides_one:
                hidden.add(new if finding.verdict is PairVerdict.DUPLICATE else other)
                print(f"  {finding.verdict}:\n    {items[other]}\n    {text}")
    show("  hidden", f"{len(hidden)} of {len(items)}")
    show("  pairs put to the operator", questions)


if __name__ == "__main__":
    for name in ("unseen.jsonl", "far-apart.jsonl"):
        score_file(ROOT / "ops/pairs" / name)
    judge_items("Lists in manuals and READMEs", real_items(of_changelogs=False))
    judge_items("Lists in changelogs", real_items(of_changelogs=True))
    for name in ("lesson-pairs.jsonl", "close-but-distinct.jsonl"):
        score_file(evaluation_file(name))
