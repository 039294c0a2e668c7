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


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        pass  # A client that timed out has hung up.


class ScriptedModel:
    """`script` gets a request's body, and returns text, data to send as JSON text, or a `Failure`."""

    def __init__(self, *, keep_alive=False):
        self.script = lambda _: {"lessons": []}
        self.requests, self.headers = [], []
        model = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1" if keep_alive else "HTTP/1.0"
            disable_nagle_algorithm = True

            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                model.requests.append(request)
                model.headers.append(self.headers)
                reply = model.script(request)
                is_failure = isinstance(reply, Failure)
                body = {"error": {"message": "scripted"}} if is_failure else _wrap(reply, self.path)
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
    text = reply if isinstance(reply, str) else json.dumps(reply)
    if "/messages" in path:
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        message = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": text}]}
        return {"id": "1", "model": "scripted", **message, "stop_reason": "end_turn", "usage": usage}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": 0}
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [choice],
        "usage": usage,
    }
