"""Whether a tool call brought in text from outside. The hook uses this, so it has no dependencies."""

import re

_WEB_TOOL = re.compile(r"(?i)web_?(?:fetch|search)|mcp__(?!hotwash__|ide__).*|ReadMcpResourceTool|read_mcp_resource")
_FETCHER = re.compile(
    r"(?:^|[\s;&|(`/])(?:curl|wget|xh|lynx|w3m|gh (?:api|search|(?:issue|pr|gist|release) (?:view|list|diff)))"
    r"\s([^;&|\n]*)"
)
_URL = re.compile(r"""\bhttps?://(?:[^/\s@]*@)?([^\s/'"?#]+)""")
_LOOPBACK = re.compile(r"(?<![\w.-])(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?::[\w$]+)?(?![\w.-])")
_NO_REQUEST = re.compile(r"\s*(?:--version|--help|-V|-h)\s*")


def reads_outside(tool: str, command: str = "") -> bool:
    """Whether this is the web, a foreign MCP tool, or a shell command that fetches from another machine."""
    return bool(_WEB_TOOL.fullmatch(tool)) or any(map(_leaves_the_machine, _FETCHER.findall(command)))


def _leaves_the_machine(arguments: str) -> bool:
    if hosts := _URL.findall(arguments):
        return not all(map(_LOOPBACK.fullmatch, hosts))
    return not (_LOOPBACK.search(arguments) or _NO_REQUEST.fullmatch(arguments))
