"""The benchmarks give mem0 an environment of its own, as its requirements conflict with Hotwash's pins."""

from benchmarks.peers import mem0


def test_mem0_is_installed_with_only_the_embedding_models_pins(tmp_path, monkeypatch):
    commands = []
    monkeypatch.setattr(mem0, "_ENVIRONMENT", tmp_path / "mem0")
    monkeypatch.setattr(mem0.shutil, "which", lambda name: name)
    monkeypatch.setattr(mem0.subprocess, "run", lambda command, **_: commands.append(list(map(str, command))))
    mem0._install()
    [install] = (it for it in commands if it[0] == str(tmp_path / "mem0/bin/pip"))
    assert not [it for it in install if it == "-c" or "constraint" in it]
    assert {it.partition("==")[0] for it in install if "==" in it} == {"mem0ai", "onnxruntime", "tokenizers"}
