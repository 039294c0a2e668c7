import json

from tests.support.bench import goal
from tests.support.up import run_cli


def test_a_tenant_gets_a_token_is_moved_to_postgresql_and_is_forgotten(up, postgres, tmp_path):
    token = up.json("token", "create", "--namespace", "tenant")["token"]
    as_tenant = {"url": up.info["url"], "token": token, "home": tmp_path}
    message = json.dumps(goal("Never show \x1b[31m<script> zanzibarite.", goal_id="g"))
    assert run_cli("publish", "-", "--wait", stdin=message, **as_tenant).returncode == 0
    assert "\\x1b[31m<script>" in run_cli("lessons", "list", **as_tenant).stdout
    assert "needs an operator's token" in run_cli("forget", "--goal", "g", **as_tenant).stderr

    exported = up.json("export", "tenant.jsonl", "--namespace", "tenant")
    moved = run_cli("import", "tenant.jsonl", "--json", home=up.home, database_url=postgres.new_database())
    copied = up.json("import", "-", "--namespace", "tenant-copy", stdin=(tmp_path / "tenant.jsonl").read_text())
    assert json.loads(moved.stdout)["rows"] == copied["rows"] == exported["rows"]
    assert (exported["rows"]["lessons"], (tmp_path / "tenant.jsonl").stat().st_mode & 0o777) == (1, 0o600)

    assert up.cli("forget", "--everything", "--namespace", "tenant", stdin="").returncode == 2
    assert up.json("forget", "--goal", "g", "--namespace", "tenant")["removed"]["lessons"] == 1
    assert "forgotten" in run_cli("publish", "-", "--wait", stdin=message, **as_tenant).stderr
    left = up.cli("export", "--namespace", "tenant").stdout
    assert ('"table":"messages"' in left, "zanzibarite" in left) == (True, False)
