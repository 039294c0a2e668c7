"""A model server on loopback that says what a test tells it to. It proves plumbing, and nothing about quality."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 50


@dataclass
class Failure:
    status: int
    headers: dict = field(default_factory=dict)
    body: object = field(default_factory=lambda: {"error": {"message": "scripted"}})


@dataclass
class FullReply:
    """A reply, with what a server says about it."""

    text: str | None
    finish_reason: str = "stop"
    read: int = INPUT_TOKENS
    written: int = OUTPUT_TOKENS
    beside_the_text: dict = field(default_factory=dict)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        pass  # A client that timed out has hung up.


class ScriptedModel:
    """`script` gets a request's body, and returns text, data to send as JSON text, a `FullReply` or a `Failure`."""

    def __init__(self, *, keep_alive=False):
        self.script = lambda _: {"lessons": []}
        self.requests, self.headers, self.paths = [], [], []
        self.loaded = Failure(404)
        """What Ollama's `/api/ps` gives."""
        model = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1" if keep_alive else "HTTP/1.0"
            disable_nagle_algorithm = True

            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                model.requests.append(request)
                model.headers.append(self.headers)
                model.paths.append(self.path)
                reply = model.script(request)
                self.answer(reply if isinstance(reply, Failure) else _wrap(reply, self.path))

            def do_GET(self):
                self.answer(model.loaded if self.path == "/api/ps" else Failure(404))

            def answer(self, reply):
                is_failure = isinstance(reply, Failure)
                body = reply.body if is_failure else reply
                sent = json.dumps(body).encode()
                self.send_response(reply.status if is_failure else 200)
                for name, value in {
                    "Content-Type": "application/json",
                    "Content-Length": len(sent),
                    **(reply.headers if is_failure else {}),
                }.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(sent)

            def log_message(self, *_):
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        self.settings = {"llm": "openai:scripted", "llm_base_url": f"http://127.0.0.1:{self._server.server_port}/v1"}
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def says(self, *replies):
        """These in turn, and then the last one for ever."""
        queue = list(replies)
        self.script = lambda _: queue.pop(0) if len(queue) > 1 else queue[0]

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


def _wrap(reply, path):
    said = reply if isinstance(reply, FullReply) else FullReply(reply if isinstance(reply, str) else json.dumps(reply))
    if "/messages" in path:
        usage = {"input_tokens": said.read, "output_tokens": said.written}
        message = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": said.text}]}
        stop_reason = "end_turn" if said.finish_reason == "stop" else said.finish_reason
        return {"id": "1", "model": "scripted", **message, "stop_reason": stop_reason, "usage": usage}
    usage = {"prompt_tokens": said.read, "completion_tokens": said.written, "total_tokens": 0}
    message = {"role": "assistant", "content": said.text, **said.beside_the_text}
    choice = {"index": 0, "finish_reason": said.finish_reason, "message": message}
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "provider": "scripted",  # OpenRouter's replies have one.
        "choices": [choice],
        "usage": usage,
    }
