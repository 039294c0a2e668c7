import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotwash.redaction import redact, redact_json

# Put together here, so that no scanner takes this file for a leak.
TAIL = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
KEY_LINE = "-----{} RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *(("used {} today", prefix + TAIL) for prefix in ("sk-", "sk-ant-api03-", "ghp_", "github_pat_", "glpat-")),
        *(("used {}.", prefix + TAIL) for prefix in ("xoxb-", "sk_live_", "AIza", "hf_", "npm_")),
        ("id {} leaked", "AKIA" + "A1B2C3D4E5F6G7H8"),
        ("jwt {}", f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}"),
        ("line\\n{}", "ghp_" + TAIL),
        ("postgres://app:{}@db:5432/x", "hunter"),
        ("redis://:{}@db", "p@ss/word"),
        ("https://{}@example.com/repo.git", TAIL),
        ("Authorization: Bearer {}", "abc"),
        ("-H 'authorization: Basic {}'", "dXNlcjpwYXNz"),
        ("sent Bearer {} twice", TAIL),
        ("DB_PASSWORD={} ./run", "swordfish"),
        ("export AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG+bPxRfi"),
        ("GET /a?access_token={}&page=2", "abcdef"),
        ('{{"password": "{}", "user": "a"}}', "correct horse"),
        ('{{\\"api_key\\": \\"{}\\"}}', "abc"),
        ("client_secret: {}\nname: x", "abcdef"),
        ("password: {}\nname: x", "swordfish"),
        ("the password is {}, it seems", "hunter2"),
        ("the secret password={}", "swordfish"),
        ("DB_PASSWORD_PROD={} ./run", "Hunter22x"),
        *((name + "={}", TAIL) for name in ("SECRET_KEY_BASE", "TOKEN_PROD", "STRIPE_KEY")),
        ("GITHUB_TOKEN={}", "abc"),
        ("**Password:** {} works", "Hunter22x"),
        ("**API key**: {} works", TAIL),
        ("Authorization: {}", TAIL),
        ("Uid=app;Pwd={};", "swordfish"),
        ("<password>{}</password>", "swordfish"),
        ("docker login -u ci -p {} registry", "swordfish"),
        ("I set the password to {}.", "Hunter22x"),
        ("login --password {} --verbose", "swordfish"),
        ("curl -s -u admin:{} localhost", "swordfish"),
        ("mysql -u root -p{} db", "swordfish"),
        ("Server=db;Password={};Database=x", "sword,fish"),
        ("found {} in the repo", f"{KEY_LINE.format('BEGIN')}\n{TAIL}\nAb==\n{KEY_LINE.format('END')}"),
        ("cut short: {}", f"{KEY_LINE.format('BEGIN')}\n{TAIL}"),
    ],
)
def test_a_secret_is_masked_and_the_rest_is_kept(template, secret):
    assert redact(template.format(secret)) == template.format("[REDACTED]")


@pytest.mark.parametrize(
    "text",
    [
        "The token expired, so the password was wrong.",
        "The secret: cache the result.",
        "Never put the API key in the URL.",
        "Set max_tokens=4096 and token_count: 12.",
        "Unexpected token: } at line 3",
        "Use password=$DB_PASSWORD or token=${TOKEN}.",
        "token = get_token()",
        "password = os.environ['PW']",
        "See http://localhost:8080/users/@me and git@example.com:a/b.git",
        "Commit 9fceb02d0ae598e95dc970b74767f19372d61af8 broke task-scheduler-integration-tests.",
        "Install sk-learn-compatible-estimators first.",
        "Set pad_token=eos_token, max_token=4096 and first_pass=1.",
        'Unexpected token: "export" with credentials: "include"',
        "Use the --token flag, as the secret prod-db-creds-v2 was missing.",
        "PASSWORD_FILE=/run/secrets/db1 TOKEN_TTL=3600 PRIMARY_KEY=id",
        "Open http://localhost:3000?email=a@example.com",
        "Send a bearer token with each request.",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_a_key_that_names_a_secret_masks_its_whole_value():
    given = {"headers": {"Authorization": "abc", "Accept": "json"}, "db_password": 1234, "max_tokens": 5}
    masked = {
        "headers": {"Authorization": "[REDACTED]", "Accept": "json"},
        "db_password": "[REDACTED]",
        "max_tokens": 5,
    }
    assert redact_json(given) == masked


@pytest.mark.parametrize(
    "given",
    [
        {"name": "DB_PASSWORD", "value": "swordfish"},
        {"secrets": ["swordfish"]},
        {"password": {"new": "swordfish"}},
        {"argv": ["login", "--password", "swordfish"]},
    ],
)
def test_a_secret_is_found_by_the_shape_around_it(given):
    assert str(redact_json(given)) == str(given).replace("swordfish", "[REDACTED]")


PIECES = ["password", "token", "api_key", "=", ": ", " ", "\n", '"', "'", "://", "u:", "@", "--", "Bearer ", "[", "]"]


@given(st.lists(st.sampled_from([*PIECES, "hunter2", "sk-" + TAIL, TAIL, ".", ",", "\\"]), max_size=14).map("".join))
def test_masking_twice_is_masking_once(text):
    assert redact(redact(text)) == redact(text)


OPENINGS = ["x_pass=", "SECRET=", "Credentials: ", "pwd=", "db_key=", "Authorization: Basic ", "Bearer ", "Cookie: id="]
OPENINGS += ["?sig=", "curl -u me:", "redis-cli -a ", "sshpass -p ", "mysql -p", "docker login -p ", "token="]


@pytest.mark.parametrize("opening", [*OPENINGS, "hooks.slack.com/services/", "discord.com/api/webhooks/", "x://u:"])
def test_the_shortcut_for_plain_ascii_misses_no_kind_of_secret(opening):
    assert TAIL not in redact(f"{opening}{TAIL}@host")
