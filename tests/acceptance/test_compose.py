"""Run the commands of docker-compose.yml, with its environment and health checks, against local servers.

No image is built and no container is started, so the Dockerfile is checked only for the files that it copies.
"""

import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import httpx2
import pytest
import yaml

from hotwash import Client
from tests.support.bench import goal
from tests.support.dashboard import csrf_in
from tests.support.servers import free_port
from tests.support.up import ROOT, environment
from tests.support.waiting import until
from workers.interfaces.local.redis_server import find_redis_program
from workers.settings import read_settings

TEXT = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(TEXT)["services"]
SECRET = "s" * 24
OURS = [name for name, service in SERVICES.items() if "build" in service]


def interpolated(text, dotenv):
    """Fill in variables as Compose does. A required one that `.env` lacks gets the secret."""
    pattern = r"(?<!\$)\$\{(\w+):([-?])([^}]*)\}"
    return re.sub(pattern, lambda it: dotenv.get(it[1]) or (it[3] if it[2] == "-" else SECRET), text).replace("$$", "$")


def variables_in(name, dotenv):
    """What Compose gives a container: `.env` where it is an `env_file`, and above that its `environment`."""
    service = SERVICES[name]
    from_file = dotenv if any(it["path"] == ".env" for it in service.get("env_file", [])) else {}
    return from_file | {key: interpolated(value, dotenv) for key, value in service.get("environment", {}).items()}


def settings_in(name, dotenv):
    with patch.dict(os.environ, variables_in(name, dotenv)):
        return read_settings()


@pytest.mark.parametrize("name", OURS)
def test_what_dotenv_sets_reaches_each_container(name):
    dotenv = {"HOTWASH_LLM_DAILY_TOKENS": "5000", "OPENAI_API_KEY": "key", "HOTWASH_TOKEN": SECRET}
    assert (settings_in(name, dotenv).llm_daily_tokens, variables_in(name, dotenv)["OPENAI_API_KEY"]) == (5000, "key")
    assert settings_in(name, dotenv).token == (SECRET if name == "api" else None)
    assert "host.docker.internal:host-gateway" in SERVICES[name]["extra_hosts"]


@pytest.mark.parametrize(
    ("dotenv", "address"),
    [
        ({"HOTWASH_LLM": "ollama:qwen3:8b"}, "http://host.docker.internal:11434/v1"),
        ({"HOTWASH_LLM": "vllm:m"}, "http://host.docker.internal:8000/v1"),
        ({"HOTWASH_LLM": "LlamaCpp:m"}, "http://host.docker.internal:8080/v1"),
        ({"HOTWASH_LLM": "ollama:m", "OLLAMA_BASE_URL": "http://gpu:1/v1"}, "http://gpu:1/v1"),
        ({"HOTWASH_LLM": "ollama:m", "HOTWASH_LLM_BASE_URL": "http://gpu:2/v1"}, "http://gpu:2/v1"),
        ({"HOTWASH_LLM": "openai:m"}, None),
    ],
)
def test_a_local_model_server_is_looked_for_on_the_host(dotenv, address):
    assert settings_in("worker-spark", dotenv).llm_base_url == address


def test_no_secret_has_a_default_and_no_port_is_public():
    variables = re.findall(r"(?<!\$)\$\{(\w+)(?!\w|:-\}|:-http://host\.docker\.internal:)(..)", TEXT)
    assert {operator for _, operator in variables} == {":?"}
    assert {name for name, _ in variables} == {
        "REDIS_PASSWORD",
        "POSTGRES_PASSWORD",
        "HOTWASH_TOKEN",
        "FLOWER_PASSWORD",
    }
    assert all(port.startswith("127.0.0.1:") for service in SERVICES.values() for port in service.get("ports", []))


@pytest.mark.parametrize("name", sorted(SERVICES.keys() - {"migrate"}))
def test_each_service_restarts_and_has_a_health_check(name):
    assert (SERVICES[name]["restart"], bool(SERVICES[name]["healthcheck"]["test"])) == ("unless-stopped", True)


def test_the_dockerfile_copies_all_that_the_wheel_needs():
    copies = re.findall(r"^COPY (.+) \S+$", (ROOT / "ops/Dockerfile").read_text(), re.MULTILINE)
    copied = {name for line in copies for name in line.split()}
    needed = re.search(r"only-include = (.+)", (ROOT / "pyproject.toml").read_text())[1]
    assert copied >= {*yaml.safe_load(needed), "pyproject.toml", "README.md", "LICENSE"}
    assert all((ROOT / name).exists() for name in copied)


def test_its_commands_make_a_working_service(postgres, tmp_path):
    ports = {"6379": free_port(), "5432": postgres.port, "8470": free_port(), "5555": free_port()}
    postgres.new_database("hotwash")
    redis_program = Path(find_redis_program().path)

    def local(text, name):
        """What Compose would give the container, with the hosts, ports and paths of this machine."""
        text = interpolated(text, {})
        text = re.sub(r"(?<=@)(?:redis|postgres)(?=:)|0\.0\.0\.0", "127.0.0.1", text)
        text = re.sub(r"\b(6379|5432|8470|5555)\b", lambda port: str(ports[port[0]]), text)
        return text.replace("/tmp/hotwash", f"{tmp_path}/{name}").replace("/etc/hotwash", str(ROOT / "ops"))

    def call(name, command):
        settings = {key: local(value, name) for key, value in SERVICES[name].get("environment", {}).items()}
        settings |= {"HOTWASH_FLOWER_HOST": "127.0.0.1"}
        env = environment(embedding_model="off", **settings) | {"HOTWASH_HOME": str(tmp_path / "home")}
        env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}:{redis_program.parent}"
        arguments = [local(part, name) for part in (shlex.split(command) if isinstance(command, str) else command)]
        return {"args": arguments, "env": env, "cwd": tmp_path}

    def is_healthy(name):
        form, *command = SERVICES[name]["healthcheck"]["test"]
        check = call(name, ["sh", "-c", *command] if form == "CMD-SHELL" else command)
        return subprocess.run(**check, capture_output=True).returncode == 0

    with ExitStack() as running:

        def start(name, command):
            process = running.enter_context(subprocess.Popen(**call(name, command)))
            running.callback(process.terminate)

        ours = [name for name in OURS if name != "migrate"]
        assert not any(map(is_healthy, ours))
        _, *redis_options = SERVICES["redis"]["command"]
        start("redis", [str(redis_program), *redis_options, "--bind", "127.0.0.1", "--port", "6379"])
        until(lambda: is_healthy("redis"), what="redis")
        subprocess.run(**call("migrate", SERVICES["migrate"]["command"]), check=True)
        for name in ours:
            start(name, SERVICES[name]["command"])
        for name in ours:
            until(lambda name=name: is_healthy(name), what=name)

        redis_url = local(SERVICES["intake"]["environment"]["HOTWASH_REDIS_URL"], "")
        client = Client(f"http://127.0.0.1:{ports['8470']}", SECRET, redis_url=redis_url)
        client.publish(goal("Always warm the cache."))
        until(lambda: client.recall("warm the cache").lessons, what="the lesson")
        flower = httpx2.Client(base_url=f"http://127.0.0.1:{ports['5555']}", trust_env=False)
        assert [flower.get("/tasks", auth=login).status_code for login in (None, ("operator", SECRET))] == [401, 200]
        with httpx2.Client(base_url=f"http://127.0.0.1:{ports['8470']}", trust_env=False) as browser:
            browser.post("/ui/login", data={"token": SECRET, "csrf": csrf_in(browser.get("/ui/login"))})
            assert "Task history" in browser.get("/ui/flower/tasks").text


def test_flowers_history_is_on_a_volume_that_it_may_write_and_the_api_finds_it():
    home = SERVICES["flower"]["environment"]["HOTWASH_HOME"]
    assert (SERVICES["flower"]["volumes"], settings_in("api", {}).flower_host) == ([f"history:{home}"], "flower")
    assert re.search(f"install -d -o hotwash .*{home}", (ROOT / "ops/Dockerfile").read_text())
