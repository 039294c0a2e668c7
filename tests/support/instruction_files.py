"""An instruction file with most of the shapes that people write, and the ways in which they save one."""

import re

CLAUDE_MD = """\
# CLAUDE.md

This file provides guidance to the agents that work on the café's shop.

## Overview

The shop is a web store. It has three services.

- `api/` - the HTTP layer

## Never

- Run `pip install`
- Edit generated files
  by hand
- Don't log card numbers

## Git

You must NOT:

- Amend a published commit

Before a release:

- Update the changelog
  - Name each migration in it

## Tests

Run the quick tests with:

```sh
make test QUICK=1
make lint
```

| Don't | Do |
|---|---|
| `npm install` | `pnpm add` |
"""
RULES = [
    ("Never run `pip install`", None),
    ("Never edit generated files by hand", None),
    ("Don't log card numbers", None),
    ("Never amend a published commit", "Git"),
    ("Before a release: Update the changelog\n- Name each migration in it", "Git"),
    ("Run the quick tests with:\n```\nmake test QUICK=1\nmake lint\n```", "Tests"),
    ("Avoid `npm install`. Use `pnpm add`.", "Tests"),
]
NOTE = """\
---
title: The café's deploy hung
tags: [deploy, locks]
---

On Tuesday the deploy hung for an hour, and we had to look at every pod.

## What didn't work

Restart the database.

## Guidance

Set `lock_timeout` before each migration.

- Keep it under 5 s
"""


def _lines(pattern, replacement):
    return lambda text: re.sub(f"(?m){pattern}", replacement, text).encode()


SAVED_AS = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be-no-bom": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "cr": _lines("\n", "\r"),
    "doubled-cr": _lines("\n", "\r\r\n"),
    "end-of-file-mark": lambda text: f"{text}\x1a".encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
    "blank-lines-around": lambda text: f"\n\n{text}\n\n\n".encode(),
    "more-blank-lines": _lines("\n\n", "\n\n\n\n"),
    "no-blank-lines": _lines(r"\n\n(?!\|)", "\n"),
    "trailing-spaces": _lines(r"(?<=[^\n])$", "  "),
    "indented": _lines("^(?=.)", "    "),
    "stars": _lines(r"^( *)- ", r"\1* "),
    "typed-bullets": _lines(r"^( *)- ", r"\1• "),
    "tabs": _lines(r"^  ", "\t"),
    "no-break-spaces": _lines(r"^(#+|-) ", "\\1\xa0"),
    "tight-headings": _lines(r"^(#+) ", r"\1"),
    "underlined-headings": _lines(r"^## (.*)", r"\1\n-------"),
    "closed-headings": _lines(r"^(## .*)", r"\1 ##"),
    "tildes": _lines("```", "~~~"),
}
