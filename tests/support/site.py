"""A web server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Site:
    """A page is text, data to send as JSON, a status, a function that gives one, or `"-> URL"` for a redirect."""

    def __init__(self, pages):
        self.pages, self.requests = pages, []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                site.requests.append(self.path)
                page = site.pages.get(urlsplit(self.path).path.lstrip("/"), 404)
                page = page() if callable(page) else page
                is_redirect = isinstance(page, str) and page.startswith("-> ")
                self.send_response(page if isinstance(page, int) else 302 if is_redirect else 200)
                if is_redirect:
                    self.send_header("Location", page[3:])
                self.end_headers()
                self.wfile.write((page if isinstance(page, str) else json.dumps(page)).encode())

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # A client that timed out has hung up.
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
