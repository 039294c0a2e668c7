import socket
from contextlib import ExitStack

import pytest

from hotwash import HotwashError
from tests.support.servers import free_port
from tests.support.up import own_ports
from workers.interfaces.cli.running import print_addresses
from workers.interfaces.local.home import Running, prepare_access
from workers.settings import Settings


def ports_of(access):
    return {access.port, access.flower_port, access.redis_port}


def home_that_prefers(home, ports):
    """A home whose last run had these ports, which it takes as it would the defaults. Returns that run's access."""
    home.mkdir()
    with ExitStack() as claims:
        return prepare_access(Settings(home=home, **ports), claims)


def test_a_busy_port_is_swapped_for_a_free_one_and_secrets_last(tmp_path):
    first = home_that_prefers(tmp_path / "a", own_ports())
    with socket.create_server(("127.0.0.1", first.port)), ExitStack() as claims:
        second = prepare_access(Settings(home=tmp_path / "a"), claims)
    assert second.port != first.port
    assert (second.token, second.flower_port) == (first.token, first.flower_port)


def test_two_services_that_start_at_once_get_different_ports(tmp_path):
    ports = own_ports()
    for name in "ab":
        home_that_prefers(tmp_path / name, ports)
    with ExitStack() as claims:  # Neither listens yet.
        first, second = (prepare_access(Settings(home=tmp_path / name), claims) for name in "ab")
        assert (ports_of(first), len(ports_of(first) | ports_of(second))) == (set(ports.values()), 6)
        socket.create_server(("127.0.0.1", first.port)).close()  # The claim leaves the port to the child.
        with pytest.raises(HotwashError, match="Check HOTWASH_PORT"):
            prepare_access(Settings(home=tmp_path / "b", port=first.port), claims)


def test_a_port_that_was_set_is_not_taken_by_one_that_was_not(tmp_path):
    before = home_that_prefers(tmp_path / "a", own_ports())
    with ExitStack() as claims:
        access = prepare_access(Settings(home=tmp_path / "a", redis_port=before.port, flower_port=free_port()), claims)
    assert (access.redis_port, len(ports_of(access))) == (before.port, 3)


def test_a_port_that_nobody_chose_is_pointed_out(tmp_path, capsys):
    def is_pointed_out(taken, **chosen):
        running = Running(f"http://127.0.0.1:{taken}", "token", "redis://127.0.0.1", "http://127.0.0.1", {})
        print_addresses(Settings(home=tmp_path, **chosen), running)
        return "not on its usual port" in capsys.readouterr().out

    usual = Settings.model_fields["port"].default
    assert [is_pointed_out(usual), is_pointed_out(40000), is_pointed_out(40000, port=40000)] == [False, True, False]
