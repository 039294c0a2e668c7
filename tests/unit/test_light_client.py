import ast
import asyncio
import json
import re
import subprocess
import sys
import tomllib
import zipfile

import pytest

from hotwash import light_command
from hotwash.mcp.light_stdio import answer
from tests.support.up import ROOT

ONLY_IN_THE_FULL_INSTALL = {"mcp/server.py"}


def requirements(folder):
    listed = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"]
    return {re.match(r"[\w-]+", it)[0].replace("-", "_"): it for it in listed}


def test_it_declares_what_it_imports_at_the_services_versions():
    package, imported = ROOT / "hotwash", set()
    for file in (it for it in package.rglob("*.py") if str(it.relative_to(package)) not in ONLY_IN_THE_FULL_INSTALL):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [it.name for it in node.names] if isinstance(node, ast.Import) else [node.module]
                imported |= {it.split(".")[0] for it in names}
    light, full = requirements(ROOT / "ops/client"), requirements(ROOT)
    assert imported - set(sys.stdlib_module_names) - {"hotwash", "pydantic_core"} == set(light)
    assert all(full.get(name, it) == it for name, it in light.items())


def test_its_wheel_holds_the_client_and_nothing_else(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT / "ops/client"]
    subprocess.run(build, check=True, capture_output=True)
    [wheel] = tmp_path.glob("hotwash_client-*.whl")
    held = {it for it in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in it}
    assert held == {"hotwash/py.typed", *(str(it.relative_to(ROOT)) for it in (ROOT / "hotwash").rglob("*.py"))}


def run(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["/opt/bin/hotwash", *arguments])
    light_command.main()


def test_it_installs_and_removes_the_hook(monkeypatch, capsys, tmp_path):
    run(monkeypatch, "hook", "install", "--host", "codex", "--agent", "pair", "--no-debrief", "--json")
    command = json.loads(capsys.readouterr().out)["command"]
    assert re.fullmatch(r"/opt/bin/hotwash hook --host=codex --home=\S+ --agent=pair", command)
    assert command in (tmp_path / ".codex/hooks.json").read_text()
    run(monkeypatch, "hook", "uninstall", "--host", "codex")
    assert "hotwash" not in (tmp_path / ".codex/hooks.json").read_text()


def test_a_command_of_the_service_says_where_it_is(monkeypatch, capsys):
    with pytest.raises(SystemExit, match="2"):
        run(monkeypatch, "up")
    assert "come with the package `hotwash`" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"\xff{", -32700),
        (b"[1]", -32600),
        (b'{"id": 1, "method": "ping", "params": [1]}', -32600),
        (b'{"id": 1, "method": "prompts/list"}', -32601),
        (b'{"id": 1, "method": "tools/call", "params": {"name": "recall", "arguments": "x"}}', -32602),
        (b'{"method": "notifications/initialized"}', None),
    ],
)
def test_its_mcp_server_answers_a_bad_line_with_the_protocols_error(line, code):
    response = asyncio.run(answer(line))
    assert (response and response["error"]["code"]) == code
