"""Send one HTTP request.

A request to loopback does without `http.client`, whose import would add half to the hook's time on each command.
"""

import _socket
import re
from contextlib import closing
from urllib.parse import SplitResult, urlsplit

_LOOPBACK = "127.0.0.1"
_PLAIN_HEAD = re.compile(rb"HTTP/1\.[01] ([2-5]\d\d)[^\r\n]*((?:\r\n[^\r\n]+)*)\r\n\r\n")
_LENGTH = re.compile(rb"\ncontent-length: (\d{1,8})(?:\r|$)")
_MAX_HEAD_BYTES = 4096


def post(base: str, path: str, token: str, body: bytes) -> tuple[int, bytes]:
    """Post JSON, and return the answer's status and content.

    It raises `OSError` where there is no proper answer, and `ValueError` for an address or a token that is not valid.
    """
    url = urlsplit(base)
    target = f"{url.path.rstrip('/')}{path}"
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    words = f"{target}{token}"
    is_local = url.scheme == "http" and url.netloc.startswith(f"{_LOOPBACK}:") and "@" not in url.netloc
    if not (is_local and words.isascii() and words.isprintable() and " " not in words):
        return _by_the_library(url, target, headers, body)
    headers |= {"Host": url.netloc, "Content-Length": str(len(body)), "Accept-Encoding": "identity"}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    with closing(_socket.socket()) as connection:  # `socket` adds only conveniences, and takes as long as the call.
        connection.connect((_LOOPBACK, url.port or 80))
        connection.sendall(f"POST {target} HTTP/1.1\r\n{head}\r\n".encode() + body)
        return _read_answer(connection)


def _read_answer(connection: _socket.socket) -> tuple[int, bytes]:
    """Read an answer whose head came whole and gives its length. Any other is left for the library, unread."""
    head = _PLAIN_HEAD.match(connection.recv(_MAX_HEAD_BYTES, _socket.MSG_PEEK))
    length = head and b"transfer-encoding" not in head[2].lower() and _LENGTH.search(head[2].lower())
    if not head or not length:
        return _read_by_the_library(connection)
    answer, size = b"", head.end() + int(length[1])
    while len(answer) < size:
        if not (piece := connection.recv(size - len(answer))):
            raise ConnectionError("the answer was cut short")
        answer += piece
    return int(head[1]), answer[head.end() :]


def _read_by_the_library(connection: _socket.socket) -> tuple[int, bytes]:
    from http.client import HTTPException, HTTPResponse
    from socket import socket

    try:
        with socket(fileno=connection.detach()) as whole, HTTPResponse(whole) as response:
            response.begin()
            return response.status, response.read()
    except HTTPException as error:
        raise ConnectionError(error) from None


def _by_the_library(url: SplitResult, target: str, headers: dict[str, str], body: bytes) -> tuple[int, bytes]:
    from http.client import HTTPConnection, HTTPException, HTTPSConnection

    try:
        with closing((HTTPSConnection if url.scheme == "https" else HTTPConnection)(url.netloc)) as connection:
            connection.request("POST", target, body, headers)
            response = connection.getresponse()
            return response.status, response.read()
    except HTTPException as error:
        raise ConnectionError(error) from None
