"""Beliefs, for the terminal."""

import json
from typing import Any

from rich.text import Text

from workers.beliefs.citations import cited_urls
from workers.interfaces.cli.terminal import out, pairs, plain, print_json, print_rows, say, when
from workers.wording import counted

_VALUES = {
    "T": ("true", "green"),
    "P": ("probable", "cyan"),
    "U": ("unknown", "dim"),
    "D": ("doubtful", "yellow"),
    "F": ("false", "red"),
    "C": ("contradictory", "bold red"),
}
_SIDES = {"supporting": "for", "opposing": "against", "undecided": "neither"}


def _claim(it: dict[str, Any]) -> str:
    return str(it["claim"] or it["id"])


def _said(it: dict[str, Any]) -> str:
    place, cited = f", {it['place']}" if it["place"] else "", f": {it['evidence']}" if it["evidence"] else ""
    cited += f" ({it['citation']})" if cited_urls(cited) else ""
    return f"{it['truth_value']} {it['confidence']:g} from {it['source']}{place}{cited}"


def print_beliefs(beliefs: list[dict[str, Any]], *, as_json: bool = False) -> None:
    if as_json:
        print_json(beliefs)
        return
    rows: list[tuple[str | Text, object]] = []
    for it in beliefs:
        name, style = _VALUES[it["truth_value"]]
        lines = [f"{label}: {_said(said)}" for side, label in _SIDES.items() for said in it[side]]
        if not lines and it["last_evidence"]:
            lines = [it["last_evidence"].removeprefix(f"{json.dumps(it['claim'], ensure_ascii=False)}: ")]
        label = plain(f"{it['truth_value']} {'escalated' if it['escalated'] else name}", f"not dim {style}")
        rows.append((label, Text("\n").join([plain(_claim(it)), *(plain(line, "dim") for line in lines)])))
    out.print(pairs(rows)) if rows else say("No beliefs.")


def print_flips(flips: list[dict[str, Any]], *, as_json: bool = False) -> None:
    columns: dict[str, Any] = {
        "At": lambda it: when(it["at"]),
        "Change": lambda it: f"{it['from_truth_value'] or 'new'} -> {it['to_truth_value']}",
        "Trigger": "trigger",
        "Claim": _claim,
    }
    print_rows(flips, columns, as_json=as_json, if_empty="No belief changed.")


def print_run(result: dict[str, Any], *, where: str, as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    appended = f"{counted(result['appended'], 'event')} appended to {where}, which now has {result['events']:,}"
    say(f"{counted(result['nodes'], 'claim')}, fused {result['fusion']}. {appended}.")
    for flip in result["flips"]:
        say(plain(f"{flip['from_truth_value']} -> {flip['to_truth_value']}  ", "bold"), _claim(flip))
    if result["escalated"]:
        print_beliefs(result["escalated"])


def print_links(links: list[dict[str, Any]], *, as_json: bool) -> None:
    def described(it: dict[str, Any]) -> Text:
        relation = plain("is the same as" if it["relation"] == "same" else it["relation"], "bold")
        return Text.assemble(plain(it["first"]), "\n", relation, " ", plain(it["second"]))

    print_rows(links, {"Id": "id", "Status": "status", "Link": described}, as_json=as_json, if_empty="No likely links.")
