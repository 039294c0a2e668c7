"""Beliefs, for the terminal."""

import json

from rich.text import Text

from workers.beliefs.citations import cited_urls
from workers.beliefs.entries import VALUE_NAMES
from workers.beliefs.fusion import Fusion
from workers.beliefs.responses import Belief, BeliefLink, Flip, RunResult, Said
from workers.interfaces.cli.terminal import Columns, out, pairs, plain, print_rows, say, when
from workers.wording import counted

_STYLES = {"T": "green", "P": "cyan", "U": "dim", "D": "yellow", "F": "red", "C": "bold red"}


def _claim(it: Belief | Flip) -> str:
    return it.claim or it.id


def _change(it: Flip) -> str:
    return f"{VALUE_NAMES[it.from_truth_value] if it.from_truth_value else 'new'} -> {VALUE_NAMES[it.to_truth_value]}"


def _said(it: Said) -> str:
    place, cited = f" ({it.place})" if it.place else "", f": {it.evidence}" if it.evidence else ""
    cited += f" ({it.citation})" if cited_urls(cited) else ""
    return f"{it.source} says {VALUE_NAMES[it.truth_value]} with confidence {it.confidence:g}{place}{cited}"


def print_beliefs(beliefs: list[Belief]) -> None:
    rows: list[tuple[str | Text, object]] = []
    for it in beliefs:
        name, style = VALUE_NAMES[it.truth_value], _STYLES[it.truth_value]
        sides = {"for": it.supporting, "against": it.opposing, "neither": it.undecided}
        lines = [f"{side}: {_said(said)}" for side, entries in sides.items() for said in entries]
        if not lines and it.last_evidence:
            lines = [it.last_evidence.removeprefix(f"{json.dumps(it.claim, ensure_ascii=False)}: ")]
        label = plain(f"{it.truth_value} {'escalated' if it.escalated else name}", f"not dim {style}")
        rows.append((label, Text("\n").join([plain(_claim(it)), *(plain(line, "dim") for line in lines)])))
    out.print(pairs(rows)) if rows else say("There are no beliefs to show.")


def print_flips(flips: list[Flip]) -> None:
    columns: Columns[Flip] = {
        "At": lambda it: when(it.at),
        "Change": _change,
        "Caused by": lambda it: it.trigger,
        "Claim": _claim,
    }
    print_rows(flips, columns, if_empty="No belief changed.")


def print_run(result: RunResult, *, where: str = "the store") -> None:
    mode = " (--fusion weighted)" if result.fusion is Fusion.WEIGHTED else ""
    logged = counted(result.appended, "new or changed verdict")
    say(f"Weighed the evidence on {counted(result.nodes, 'claim')}{mode}. Logged {logged} in {where}.")
    for flip in result.flips:
        say(plain(f"{_change(flip)}  ", "bold"), _claim(flip))
    if result.escalated:
        print_beliefs(result.escalated)


def print_links(links: list[BeliefLink]) -> None:
    def described(it: BeliefLink) -> Text:
        relation = plain("is the same as" if it.relation == "same" else it.relation, "bold")
        return Text.assemble(plain(it.first), "\n", relation, " ", plain(it.second))

    columns: Columns[BeliefLink] = {"Id": lambda it: it.id, "Status": lambda it: it.status, "Link": described}
    print_rows(links, columns, if_empty="No links between claims have been found.")
