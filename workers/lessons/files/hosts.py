"""What a file is, by its name, and which ones coding agents load by themselves.

Paths are from the repository's root, or else absolute.
"""

from pathlib import PurePosixPath

CLAUDE_CODE, CODEX = "claude-code", "codex"
CLAUDES_FILES, AGENTS_FILES = ("claude.md", "claude.local.md"), ("agents.md", "agents.override.md")
MARKDOWN, JSON_LINES = (".md", ".markdown", ".mdc"), (".jsonl", ".ndjson")
JSON = (*JSON_LINES, ".json")


def is_claudes(path: str) -> bool:
    """Whether a file is one of Claude Code's own instruction files."""
    return PurePosixPath(path).name.lower() in CLAUDES_FILES or "/.claude/rules/" in f"/{path}"


def is_instruction_file(path: str) -> bool:
    """Whether a file is a list of rules for an agent, even where it has front matter."""
    name = PurePosixPath(path).name.lower()
    return is_claudes(path) or name in (*AGENTS_FILES, "gemini.md", "copilot-instructions.md") or name.endswith(".mdc")


def folder_governed(path: str) -> str | None:
    """Return the folder that an instruction file below a repository's root is about."""
    folder = PurePosixPath(path).parent
    if path.startswith(("/", "~")) or PurePosixPath(path).name.lower() not in (*CLAUDES_FILES, *AGENTS_FILES):
        return None
    folder = folder.parent if folder.name in (".claude", ".codex") else folder
    return f"{folder}/" if folder.name else None
