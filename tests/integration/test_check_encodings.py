"""Checks and citations on files and pages that are not plain UTF-8."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.predictions import formed
from workers.beliefs.verifying import verify
from workers.fetching import Unreadable, fetch_url

DAMAGED = "Zürich: réussi".encode() + b"\n\xff"


@pytest.fixture
def serve():
    """Serve one body under a charset, and return its URL."""
    page = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", f"text/plain; charset={page['charset']}")
            self.end_headers()
            self.wfile.write(page["body"])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield (
            lambda body, charset="": page.update(body=body, charset=charset) or f"http://127.0.0.1:{server.server_port}"
        )
        server.shutdown()


def test_a_file_is_read_rightly_or_is_a_gap(make_bench, tmp_path):
    cases = {
        "windows": ("déploiement réussi".encode("cp1252"), "réussi", "CONFIRMED"),
        "lacks": ("déploiement raté".encode("cp1252"), "réussi", "CORRECTED"),
        "unmarked": ("réussi".encode("utf-16-be"), "réussi", "CONFIRMED"),
        "wide": ("réussi".encode("utf-32"), "réussi", "CONFIRMED"),
        "damaged": (DAMAGED, "raté", "log-inaccessible"),
        "zipped": (b"\x1f\x8b\x08\0\0\0", "réussi", "log-inaccessible"),
        "polish": ("zakończyło".encode("cp1250"), "zakończyło", "log-inaccessible"),
    }
    bench = make_bench(allowed_roots=[str(tmp_path)])
    for name, (data, sought, _) in cases.items():
        (tmp_path / name).write_bytes(data)
        bench.learn(formed(name, check={"path": name, "contains": sought}))
    bench.review("resolve")
    found = {name: (it := bench.hypothesis(name))["outcome"] or it["gap_type"] for name in cases}
    assert found == {name: result for name, (_, _, result) in cases.items()}
    assert "line 2 is not UTF-8" in bench.hypothesis("damaged")["waits_for"]


@pytest.mark.parametrize(
    ("text", "encoding", "charset"),
    [
        ("réussi", "cp1252", ""),
        ("réussi", "cp1252", "no-such-charset"),
        ("réussi", "utf-8", "hex"),
        ("l’été", "cp1252", "ISO-8859-1"),
        ("réussi", "utf-8", "ISO-8859-1"),
        ("réussi", "utf-16", "utf-8"),
        ("успех", "cp1251", "windows-1251"),
        ("успех", "koi8-r", "KOI8-R"),
        ("zakończyło", "iso8859-2", "ISO-8859-2"),
        ("成功", "shift_jis", "Shift_JIS"),
        ("成功", "utf-16-be", "UTF-16BE"),
        ("", "ascii", "Shift_JIS"),
    ],
)
def test_a_page_is_read_in_its_encoding(serve, text, encoding, charset):
    assert fetch_url(serve(text.encode(encoding), charset), ["127.0.0.1"]) == text


@pytest.mark.parametrize(("body", "charset"), [(DAMAGED, ""), (b"a\nr\xe9ussi", "utf-8"), (b"a\n\x81", "shift_jis")])
def test_a_page_that_is_not_text_is_unreadable_but_exists_as_a_citation(serve, body, charset):
    with pytest.raises(Unreadable, match="line 2 is not"):
        fetch_url(url := serve(body, charset), ["127.0.0.1"])
    assert verify([url], ["127.0.0.1"]) == {url: True}
