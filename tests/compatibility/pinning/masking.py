"""Text and JSON that put a release's masking to work. Message keys hash its result, so its mistakes count too."""

# Tokens are put together here, so that no scanner takes this file for a leak.
FAKE = "FAKE0fake0FAKE0fake0FAKE0fake0FAKE0fake0"
_KEY_LINE = "-----{} RSA PRIVATE KEY-----"
_PREFIXES = "sk- sk-ant-api03- sk_test_ whsec_ ghp_ github_pat_ glpat- xoxb- AIza ya29. hf_ hwt_ npm_ pypi- hvs."

_SECRETS = [
    *(f"used {prefix}{FAKE} today" for prefix in _PREFIXES.split()),
    "id AKIA" + "FAKE" * 4,
    f"jwt eyJ{FAKE}.eyJ{FAKE}.{FAKE}",
    f"{_KEY_LINE.format('BEGIN')}\n{FAKE}\n{_KEY_LINE.format('END')}",
    f"cut short: {_KEY_LINE.format('BEGIN')}\n{FAKE}",
    "postgresql://app:fake@db.example.org:5432/shop",
    "redis://:f@ke/word@cache.example.org",
    f"https://{FAKE}@example.org/shop.git",
    f"https://example.org/file?sig={FAKE}&page=2",
    "GET /orders?access_token=fake&page=2",
    "Authorization: Bearer fake",
    "-H 'authorization: Basic ZmFrZTpmYWtl'",
    f"sent Bearer {FAKE} twice",
    "Cookie: session=fake; theme=dark",
    "curl -s -u admin:fake example.org",
    "mysql -u root -pfake shop",
    "redis-cli -a fake ping",
    "sshpass -p fake ssh example.org",
    "docker login -u ci -p fake example.org",
    "posted to hooks.slack.com/" + "services/FAKE/FAKE/fake",
    "DB_PASSWORD=fake ./run",
    f"export STRIPE_KEY={FAKE}",
    '{"password": "fake words", "user": "ada"}',
    '{\\"api_key\\": \\"fake\\"}',
    "client_secret: fake\nname: shop",
    "**Password:** Fake123 works",
    "the password is fake123, it seems",
    "<password>fake</password>",
    "Server=db;Pwd=fake;Database=shop",
    "login --password fake --verbose",
    f"Zürich: PASSWORD=fäke and ghp_{FAKE}",
]
# Commit 4eba967 masks these, though they hold no secret.
_MISTAKEN_FOR_SECRETS = [
    "token=self.token",
    "Client(api_key=settings.api_key, timeout=3)",
    "connect(password=password)",
    "secret = 'name-of-the-vault-entry'",
    "access_token: str",
    "cache_key=user42profile7page",
    "git checkout sk-1234-fix-the-login-page-again",
]
_LEFT_ALONE = [
    "The token expired, so the password was wrong.",
    "Set max_tokens=4096 and pad_token=eos_token.",
    "Use password=$DB_PASSWORD or token=${TOKEN}.",
    "token = get_token()",
    "Commit 9fceb02d0ae598e95dc970b74767f19372d61af8 broke it.",
    "It printed password=[REDACTED] and [REDACTED].",
]
TEXTS = [*_SECRETS, *_MISTAKEN_FOR_SECRETS, *_LEFT_ALONE]

SECRETS_BY_SHAPE = {
    "named": {"headers": {"Authorization": "fake", "Accept": "json"}, "db_password": 1234, "max_tokens": 5},
    "name-and-value": {"name": "DB_PASSWORD", "value": "fake"},
    "nested": {"secrets": ["fake", {"old": "fake", "rotated": True}]},
    "after-a-flag": ["login", "--password", "fake"],
    "in-a-key": {f"ghp_{FAKE}": "revoked"},
    "count-of-tokens": {"tokens": 512},
}
