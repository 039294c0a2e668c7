"""The hook's short cuts give what the libraries that they spare would give."""

import hashlib
import socket
import threading
import time

import pytest
from platformdirs import user_data_path

from hotwash.config import home_of
from hotwash.hook.posting import post
from hotwash.hook.session import digest

OK = b"HTTP/1.1 200 OK\r\n"


def post_to_a_server_that_sends(*pieces):
    def serve():
        with server.accept()[0] as connection:
            request = b""
            while not request.endswith(b"{}"):
                request += connection.recv(4096)
            for piece in pieces:
                connection.sendall(piece)
                time.sleep(0.01)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        return post(f"http://127.0.0.1:{server.getsockname()[1]}", "/v1/check", "token", b"{}")


@pytest.mark.parametrize(
    "pieces",
    [
        [OK + b"Content-Length: 3\r\n\r\n[1]"],
        [OK + b"content-length: 3\r\n\r\n", b"[", b"1]"],
        [OK, b"content-length: 3\r\n\r\n[1]"],
        [OK + b"Transfer-Encoding: chunked\r\nContent-Length: 1\r\n\r\n3\r\n[1]\r\n0\r\n\r\n"],
        [OK + b"\r\n[1]"],
        [b"HTTP/1.1 100 Continue\r\n\r\n" + OK + b"Content-Length: 3\r\n\r\n[1]"],
    ],
    ids=["whole", "body in pieces", "head in pieces", "chunked", "no length", "after a 100"],
)
def test_an_answer_is_read_however_it_comes(pieces):
    assert post_to_a_server_that_sends(*pieces) == (200, b"[1]")


@pytest.mark.parametrize("answer", [b"", b"-ERR unknown command\r\n", OK + b"Content-Length: 9\r\n\r\n[1]"])
def test_what_is_no_whole_answer_is_an_error_of_the_connection(answer):
    with pytest.raises(ConnectionError):
        post_to_a_server_that_sends(answer)


def test_a_token_with_a_line_break_is_not_sent():
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(ValueError, match="header"):
        post(f"http://127.0.0.1:{server.getsockname()[1]}", "/v1/check", "to\nken", b"{}")


@pytest.mark.parametrize("data_home", [None, "", "/data"])
def test_the_default_home_is_that_of_platformdirs(monkeypatch, data_home):
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    if data_home is not None:
        monkeypatch.setenv("XDG_DATA_HOME", data_home)
    assert home_of({}) == user_data_path("hotwash")


def test_a_sessions_file_keeps_its_name():
    assert digest("sé") == hashlib.sha256("sé".encode()).hexdigest()[:32]
