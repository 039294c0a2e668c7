import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotwash import first_masking
from hotwash.envelope import seal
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


@pytest.mark.parametrize(
    "template",
    [
        "az login --service-principal -u bot -p {} --tenant t",
        "podman login -u bot -p {} registry.example.org",
        "mongosh mongodb://db.example.org/shop --username bot -p {}",
        "mongo shop -u bot -p {}",
        "sqlcmd -U bot -P {} -Q 'select 1'",
        "sqlcmd.exe -U bot \\\n  -P{}; echo done",
        "mariadb -u bot -p{} shop",
        "ldapsearch -x -D cn=bot -w {} -b dc=shop",
        "valkey-cli -a {} ping",
        "keytool -list -storepass {} -keystore a.jks",
        "openssl pkcs12 -export -passout pass:{}",
        "curl --user=bot:{} example.org",
        "smbclient //files/share -U bot%{}",
        "htpasswd -bc users bot {}",
        "sqlplus bot/{}",
        "unzip -P {} a.zip",
        "echo {} | docker login -u bot --password-stdin",
        "Run `mosquitto_pub -u bot -P {}`, then wait.",
        "aws configure set aws_secret_access_key {}",
        "npm config set //registry.example.org/:_authToken {}",
        "rabbitmqctl add_user bot {}",
        "vault login {}",
        "Run `vault login -no-print -address=https://vault1:8200 {}` first.",
        "bao token revoke {}; echo done",
        "echo 'bot:{}' | sudo chpasswd",
        "Kennwort: {}",
        "Le mot de passe est {}.",
        "The password for the staging database is {}, for now.",
        "Пароль от базы: {}",
        "Das Passwort lautet {}, glaube ich.",
        "la contraseña es {}.",
        "mot de passe : {} pour la base",
        "DB_SENHA={} ./run",
        "Пароль от базы ниже. Пароль — {}",
        "管理员密码是{}，请保存",
        "パスワード：{}です",
        "비밀번호는 {}입니다",
        "token：{}",
        '{{"hasło": "{}"}}',
    ],
)
def test_a_password_is_masked_in_a_tools_arguments_and_in_other_languages(template):
    assert redact(template.format("Tr0ub4dor")) == template.format("[REDACTED]")


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("mongosh -u bot -p {} shop", "swordfish"),
        ("mysql -u bot -p{} shop", "'sword fish'"),
        ("CREATE USER bot IDENTIFIED BY {};", "'sword fish'"),
        ("echo 'Wachtwoord: {}'", "zwaardvis"),
        ("密码：{}。", "swordfish"),
        ("пароль: «{}»", "рыба меч"),
        ("used {}.", f"sk-ws-{TAIL}.{TAIL}"),
        ("secret_key = {}", f"sk-{TAIL}.v1.{TAIL}.{TAIL}"),
        ("used {} today", f"sk-ws.{TAIL}"),
        ("used {} today", f"{'0a' * 16}.{TAIL[:16]}"),
        ("maps.api.key={}", TAIL),
        ("vault login {}", "s." + "aBcD" * 6),
        ("vault operator unseal {}", f"'{TAIL}+/a='"),
        ("saved as {}.json", f"ghp_{TAIL}"),
        # These only look like code.
        *(("password={}", it) for it in ("john.doe", "my.secret", "db_password", "Summer(2024)x", f"self.{TAIL}")),
        *(("POSTGRES_PASSWORD={}", it) for it in ("password", "my_secret_password")),
        ('token="{}"', "self.token"),
        ("api_key={}", "blue_river_stone_77"),
        ("JWT_KEY={}", "blue_river_stone_77"),
        ("stripe_key={}", TAIL),
    ],
)
def test_the_whole_of_a_secret_is_masked(template, secret):
    assert redact(template.format(secret)) == template.format("[REDACTED]")


CODE = [
    "Pass `secret=self.client_secret` on.",
    "Mailer(api_key=config.MAIL_API_KEY, retries=2)",
    "connect(user=user, password=password)",
    "login(token=refresh_token)",
    "Set api_key=MAIL_API_KEY there.",
    "password=getpass.getpass()",
    'token=secrets["ci"]',
    "password=db.password",
    "refresh_token: str",
    "Use sort_key=created_at_v4_2031 on it.",
    "Use `cache_key=cart7user12page3`.",
    "Use report_key=sales_q3_2031_eu.",
    "Run `mysqldump -u bot -p`, and type it.",
    "git switch sk-88-mend-the-basket-totals",
]
PROSE = [
    "docker run --name mongo -p 27017:27017 mongo",
    "Never run az login -p in a script.",
    "mongosh -u bot -p $MONGO_PASSWORD",
    "mongosh -u bot -p --quiet",
    "sqlcmd -U bot -P <password>",
    "mongodump --out a && mkdir -p backups",
    "Use mongosh for that. Then mkdir -p backups",
    "Passwort: niemals im Klartext speichern",
    "Das Passwort ist abgelaufen.",
    "密码：必须每90天更换",
    "密码是8位以上",
    "Пароль: не короче 12 символов",
    "The password for staging is in vault2024.",
    "The password for staging is STAGING_PW2.",
    "Password for staging: secrets2024/db.txt",
    "aws configure set region eu-west-1",
    "senha=settings.SENHA",
    "The vault login failed twice.",
    "vault login $VAULT_TOKEN",
    "vault login -method=userpass username=deploy2031",
    "vault login -path ldap2corp",
    "signing.key=/etc/keys/app2.pem",
]


@pytest.mark.parametrize("text", [*CODE, *PROSE])
def test_code_and_talk_about_passwords_are_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "given", [{"数据库密码": "swordfish"}, {"Kennwort": "swordfish"}, ["sqlcmd", "-U", "bot", "-P", "swordfish"]]
)
def test_json_names_a_password_in_another_language_or_by_a_tools_flag(given):
    assert str(redact_json(given)) == str(given).replace("swordfish", "[REDACTED]")
    assert redact_json(["mkdir", "-v", "-p", "swordfish"])[-1] == "swordfish"


@pytest.mark.parametrize("text", CODE)
def test_code_that_the_first_release_masked_keeps_its_messages_key(text):
    as_released = first_masking.redact(text)
    now, then = (seal({"goal_id": "g", "title": "t", "summary": it}) for it in (text, as_released))
    assert as_released != text
    assert (now.key, now.content_hash) == (then.key, then.content_hash)
    assert "[REDACTED]" not in now.body


def test_messages_that_differ_only_in_such_code_share_a_key_unless_they_have_ids():
    one, other = ({"goal_id": "g", "title": "t", "summary": f"Pass token=self.{it}"} for it in ("old", "new"))
    assert seal(one).key == seal(other).key
    assert seal(one | {"id": 1}).key != seal(other | {"id": 2}).key


CODE_PIECES = ["self.token", "sort_key=", "a_b_2031_c", "(", ")", ", ", "`", "str", "hunter2", TAIL]
NEW_PIECES = [
    "sk-" + TAIL,
    "sqlcmd ",
    "mysql ",
    "-P ",
    "-p",
    "senha",
    "密码",
    "：",
    "是",
    "。",
    ".",
    "api.key",
    "<private>",
    ";",
]


@given(st.lists(st.sampled_from([*PIECES, *CODE_PIECES, *NEW_PIECES]), max_size=14).map("".join))
def test_todays_rules_mask_nothing_more_the_second_time(text):
    assert redact(redact(text)) == redact(text)


@given(st.lists(st.sampled_from([*PIECES, *CODE_PIECES]), max_size=14).map("".join))
def test_what_is_spared_changes_no_hash(text):
    assert first_masking.redact(redact(text)) == first_masking.redact(text)
