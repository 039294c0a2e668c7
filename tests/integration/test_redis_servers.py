"""Redis servers other than the plain one: with TLS, on a socket, in a cluster, and with numbered databases."""

import asyncio
import ssl
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from celery import Celery, signals
from celery.backends.base import DisabledBackend
from flower.utils.broker import Broker
from kombu import Connection
from kombu.exceptions import OperationalError
from redis import RedisError

from hotwash import Client, HotwashError
from hotwash.stream import connect
from tests.support.bench import goal
from tests.support.database import on_sqlite
from tests.support.servers import RedisServer, free_port, serving
from tests.support.up import run_cli
from workers.delivery.broker import celery_config
from workers.delivery.pump import pump
from workers.interfaces.local.server_checks import check_redis
from workers.settings import Settings

PASSWORD = "p@ss/w:rd"
LOGIN = "agent:p%40ss%2Fw%3Ard"


@pytest.fixture(scope="module")
def server(tmp_path_factory, program):
    """A Redis that also listens on a socket, and with TLS under a certificate that it signed itself for 127.0.0.1."""
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out ca.pem"
    name = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *request.split(), *name.split()], cwd=folder, check=True, capture_output=True)
    tls = f"--tls-port {port} --tls-cert-file ca.pem --tls-key-file key.pem --tls-auth-clients no"
    redis = RedisServer(folder, *tls.split(), "--unixsocket", "s", "--appendonly", "yes")
    redis.client.execute_command("ACL", "SETUSER", "agent", "on", f">{PASSWORD}", "~*", "&*", "+@all")
    yield SimpleNamespace(client=redis.client, port=redis.port, tls=port, ca=folder / "ca.pem", socket=folder / "s")
    redis.stop()


@pytest.fixture
def celery_for(tmp_path, monkeypatch):
    # Each connection would take longer to load this machine's certificates than to do its work.
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none.pem"))
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    with ExitStack() as apps:

        def make(url):
            app = apps.enter_context(Celery(set_as_current=False))
            app.conf.update(celery_config(Settings(home=tmp_path, redis_url=url)))
            return app

        yield make


def doctor_on(url):
    try:
        return check_redis(Settings(home=".", redis_url=url))
    except HotwashError as error:
        return "failure", str(error)


def send(app):
    with app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        app.send_task("task", connection=connection)


def length_in_flower(app):
    uri = app.connection().as_uri(include_password=True)
    broker = Broker(uri, broker_options=app.conf.broker_transport_options, broker_use_ssl=app.conf.broker_use_ssl)
    return asyncio.run(broker.queues([app.conf.task_default_queue]))[0]["messages"]


@pytest.mark.parametrize(
    ("form", "database"),
    [
        ("redis://{login}@127.0.0.1:{port}?db=4", 4),
        ("redis://{login}@127.0.0.1:{port}/2?db=4&socket_timeout=9", 4),
        ("redis://127.0.0.1:{port}/5?username=agent&password=p%40ss%2Fw%3Ard", 5),
        ("unix://{login}@{socket}?db=3", 3),
        ("rediss://{login}@127.0.0.1:{tls}/6?ssl_ca_certs={ca}", 6),
        ("rediss://{login}@127.0.0.1:{tls}/7?ssl_ca_certs={ca}&ssl_min_version=771", 7),
    ],
)
def test_celery_and_the_stream_use_the_same_database(server, celery_for, form, database):
    url = form.format(login=LOGIN, **vars(server))
    server.client.flushall()
    send(app := celery_for(url))
    Client(redis_url=url).publish(goal())
    assert (list(server.client.info("keyspace")), doctor_on(url)[0]) == ([f"db{database}"], "ok")
    assert connect(url).llen(app.conf.task_default_queue) == 1
    assert url.startswith("unix") or length_in_flower(app) == 1  # On a socket, Flower counts in database 0.


@pytest.mark.parametrize(
    ("form", "cure"),
    [("127.0.0.1:{tls}", "ssl_ca_certs="), ("localhost:{tls}?ssl_ca_certs={ca}", "for another host")],
    ids=["untrusted", "another host's"],
)
def test_no_client_sends_the_password_to_a_server_whose_certificate_fails(server, celery_for, monkeypatch, form, cure):
    url = f"rediss://{LOGIN}@{form.format(**vars(server))}"
    app = celery_for(url)
    assert Connection(app.conf.broker_url).ssl["ssl_cert_reqs"] == ssl.CERT_REQUIRED
    server.client.config_resetstat()
    for use in (send, length_in_flower, lambda app: app.connection_for_read().ensure_connection(max_retries=0)):
        with pytest.raises((OperationalError, RedisError), match="CERTIFICATE_VERIFY_FAILED"):
            use(app)
    with pytest.raises(HotwashError, match=cure):
        Client(redis_url=url).publish(goal())
    monkeypatch.setattr("workers.celery.process_settings", lambda: Settings(home=".", redis_url=url))
    with pytest.raises(SystemExit, match=cure):
        signals.worker_init.send(sender=None)
    level, said = doctor_on(url)
    assert (level, cure in said, "ss%2Fw" in said) == ("failure", True, False)
    assert not {"cmdstat_auth", "cmdstat_hello"} & server.client.info("commandstats").keys()


def test_a_url_may_turn_the_check_off_and_doctor_warns(server, celery_for):
    url = f"rediss://{LOGIN}@127.0.0.1:{server.tls}?ssl_cert_reqs=none"
    server.client.flushall()
    send(app := celery_for(url))
    level, said = doctor_on(url)
    assert (length_in_flower(app), level, "does not check who answers" in said) == (1, "warning", True)


def test_another_apps_variables_do_not_redirect_celery(server, celery_for, monkeypatch):
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
        monkeypatch.setenv(f"CELERY_{name}", f"rediss://127.0.0.1:{server.tls}/9")
    app = celery_for(f"redis://127.0.0.1:{server.port}/1")
    assert (app.connection_for_read().port, app.connection_for_write().port) == (server.port, server.port)
    assert isinstance(app.backend, DisabledBackend)


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ("redis://{login}@127.0.0.1:{port}/99", "has no database of that number"),
        ("redis://agent:wrong@127.0.0.1:{port}", "refuses the password"),
        ("redis://{login}@127.0.0.1:{port}?database=4", "has no option 'database'"),
        ("redis://{login}@127.0.0.1:{port}?ssl_ca_certs={ca}", "has no option 'ssl_ca_certs'"),
        ("rediss://{login}@127.0.0.1:{tls}?ssl_ca_certs=ca.pem", "must be the absolute path"),
    ],
)
def test_doctor_names_what_is_wrong_with_a_url(server, form, said):
    level, detail = doctor_on(form.format(login=LOGIN, **vars(server)))
    assert (level, said in detail) == ("failure", True), detail


@on_sqlite
def test_a_cluster_is_refused_and_doctor_and_status_name_the_cure(make_bench, tmp_path):
    cure = "`cluster-enabled no`"
    cluster = RedisServer(tmp_path, "--cluster-enabled", "yes", "--cluster-port", str(free_port()))
    try:
        for url in (cluster.url, f"{cluster.url}?db=4"):
            level, said = doctor_on(url)
            assert (level, cure in said) == ("failure", True)
        assert make_bench().get("status")["redis_problem"] is None
        bench = make_bench(redis_url=cluster.url)
        with pytest.raises(HotwashError, match=cure):
            pump(bench.backend, stop=None)
        with serving(bench.serve) as url:
            printed = run_cli("status", url=url, token=bench.backend.settings.token, home=tmp_path).stdout
        assert (cure in " ".join(printed.split()), str(cluster.port) in printed) == (True, False)
    finally:
        cluster.stop()
