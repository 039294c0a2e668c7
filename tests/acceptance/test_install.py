import json
import site
import subprocess
import sys

from tests.support.up import ROOT, environment


def test_importing_the_client_loads_little_and_ignores_the_users_own_modules(tmp_path):
    for name in ("workers.py", "schemas.py"):
        (tmp_path / name).write_text("raise SystemExit('shadowed')")
    script = "import sys, hotwash; hotwash.Client(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not {"workers", "redis", "httpx2", "celery", "sqlalchemy", "numpy"} & set(loaded.stdout.split())


def test_the_demo_runs_from_a_wheel_and_leaves_nothing_behind(tmp_path, embeddings, entailment):
    def run(*command, **options):
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    venv, scratch = tmp_path / "venv", tmp_path / "scratch"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    [wheel] = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-deps", "--no-index", wheel)
    # It borrows this environment's dependencies. A folder named in a .pth file has its own .pth files ignored,
    # so the checkout stays off the path.
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    scratch.mkdir()
    settings = environment(TMPDIR=scratch, home=tmp_path / "untouched", database_url="postgresql://never/used")

    assert str(venv) in run(venv / "bin/python", "-c", "import workers; print(workers.__file__)", cwd=scratch)
    shown = json.loads(run(venv / "bin/hotwash", "demo", "--json", env=settings, cwd=scratch))
    deploy, checkout, cache, panel, picnic = (briefing["lessons"] for briefing in list(shown["briefings"].values()))
    assert ("concurrently" in str(deploy), "idempotency" in str(checkout), picnic) == (True, True, [])
    assert ("Do not count on" in str(cache), shown["cycle"]["report"]["overall"]["total"]) == (True, 2)
    assert [it["kind"] for it in shown["lessons"] if "prediction" in it["tags"]] == ["guardrail"]
    assert ("8443" in panel[0]["text"], shown["check"]["verdict"], len(shown["goals"])) == (True, "warn", 3)
    assert [(it["tier"], "local mirror" in it["change"]) for it in shown["proposals"]] == [(2, True)]
    assert sorted(belief["truth_value"] for belief in shown["beliefs"]) == ["C", "F", "T"]
    assert {lesson["status"] for lesson in shown["lessons"]} == {"active", "merged", "contested", "quarantined"}
    assert shown["status"]["messages"]["done"] > shown["status"]["messages"]["duplicate"] == 9
    assert ["pnpm" in it for it in shown["told_after_a_correction"].values()] == [True, False]
    fixed, denied, obeys = shown["told_at_calls"].values()
    assert ("`SHOP_ENV=test`" in fixed, "block this command" in denied, obeys) == (True, True, "")
    assert shown["forgotten"]["removed"]["messages"] == 1
    assert (list(scratch.iterdir()), (tmp_path / "untouched").exists()) == ([], False)
