"""How `ops/run` chooses a Python and versions, against Pythons that only pretend."""

import shutil
import subprocess

import pytest

from tests.support.up import ROOT

# `-m venv` copies it into the environment. Its pip finds what `has` says: the pins, older wheels, or nothing.
PYTHON = """#!/bin/sh
case "$1 $2" in
-c*) echo "{version} on x86_64" ;;
"-m venv")
    mkdir -p "$4/bin" && cp "$0" "$4/bin/python" && cp "$0" "$4/bin/pip"
    printf '#!/bin/sh\\necho {version}' > "$4/bin/hotwash" && chmod +x "$4/bin/hotwash" ;;
"-m pip")
    case "{has} $*" in
    pins* | older*--dry-run*onnxruntime?=* | older*ceilings*) exit 0 ;;
    offline*) echo "WARNING: Retrying" ;;
    esac
    echo "ERROR: No matching distribution found for onnxruntime"; exit 1 ;;
esac
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "ops").mkdir()
    (programs := tmp_path / "bin").mkdir()
    for name in ("ops/run", "ops/constraints.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path / name)
    for name in ("dirname", "cat", "cksum", "sed", "grep", "tail", "rm", "mkdir", "cp", "chmod"):
        (programs / name).symlink_to(shutil.which(name))

    def run(**pythons):
        for name, (version, has) in pythons.items():
            (path := programs / name.replace("_", ".")).write_text(PYTHON.format(version=version, has=has))
            path.chmod(0o755)
        environment = {"PATH": str(programs), "HOME": str(tmp_path)}
        return subprocess.run([tmp_path / "ops/run", "status"], env=environment, capture_output=True, text=True)

    return run


def test_a_python_with_no_wheel_is_passed_over_and_older_wheels_are_taken(run, tmp_path):
    done = run(python3=("3.15", "nothing"), python3_13=("3.13", "older"))
    assert (done.stdout, "no wheel for Python 3.15" in done.stderr) == ("3.13\n", True)
    assert "onnxruntime<=" in (tmp_path / ".venv/ceilings.txt").read_text()
    assert (run().stdout, run().stderr) == ("3.13\n", "")


def test_with_no_python_that_works_it_says_which_to_install(run):
    done = run(python3=("3.15", "nothing"))
    assert (done.returncode, "Install Python 3.13" in done.stderr) == (1, True)


def test_an_index_that_is_down_is_not_taken_for_a_missing_wheel(run):
    done = run(python3=("3.13", "offline"))
    assert (done.returncode, "Retrying" in done.stderr, "no wheel" in done.stderr) == (1, True, False)


def test_an_environment_that_can_never_work_is_made_again(run, tmp_path):
    run(python3=("3.15", "nothing"))
    subprocess.run([tmp_path / "bin/python3", "-m", "venv", "--clear", tmp_path / ".venv"], check=True)
    assert run(python3_12=("3.12", "pins")).stdout == "3.12\n"
