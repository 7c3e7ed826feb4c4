"""A scriptable OpenAI-compatible server on a loopback socket, which keeps its own record of what it received.

    with FakeLlm("first reply", Step(status=500), Step(hang=True)) as llm:
        ...  # llm.base_url, llm.requests

Once the script is used up, `default` serves: a step, a text, or a function from the request's body to either.
As a process: `python -m tests.support.fake_llm --record FILE` prints its base URL. There, `POST /script` takes
{"steps": [...], "default": ...} with each step as a text or a `Step`'s fields, and `GET /requests` is the record.
"""

import argparse
import base64
import contextlib
import json
import threading
import time
import uuid
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
INPUT_TOKENS, OUTPUT_TOKENS = 100, 10


@dataclass
class Step:
    """How to answer one request."""

    text: str | None = None
    status: int = 200
    body: str | bytes | None = None  # sent as it is, in place of a completion
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    hang: bool = False  # until `release`, or the server's end
    drop: bool = False  # close the connection with no answer
    finish_reason: str = "stop"
    image: bytes = PIXEL
    calls: tuple = ()  # tools to call, each as (name, arguments)
    fields: dict = field(default_factory=dict)  # more fields of the message


def fresh_reply(_body):
    """Never the same twice, like a real model."""
    return f"Reply {uuid.uuid4().hex}."


class FakeLlm:
    def __init__(self, *script, default=fresh_reply, port=0, record=None):
        self.script, self.default = deque(script), default
        self.requests = []  # each has `path`, `body`, `authorization`, `headers` and `ts`
        self._record, self._lock, self._released = record, threading.Lock(), threading.Event()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.llm = self
        self.base_url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self._server.shutdown()
        self._server.server_close()

    @property
    def bodies(self):
        return [request["body"] for request in self.requests]

    def release(self):
        self._released.set()

    def serve(self, request):
        with self._lock:
            self.requests.append(request)
            if self._record:
                with Path(self._record).open("a") as file:
                    print(json.dumps(request), file=file)
            step = self.script.popleft() if self.script else self.default
        step = step(request["body"]) if callable(step) else step
        step = step if isinstance(step, Step) else Step(**step) if isinstance(step, dict) else Step(step)
        time.sleep(step.delay)
        if step.hang:
            self._released.wait()
        return step


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        models = {"object": "list", "data": [{"id": "fake", "object": "model"}]}
        self._send(200, json.dumps(self.server.llm.requests if self.path == "/requests" else models))

    def do_POST(self):
        llm = self.server.llm
        length = int(self.headers["Content-Length"] or 1)
        if len(raw := self.rfile.read(length)) < length:
            return  # the client was killed while it wrote
        body = json.loads(raw)
        if self.path == "/script":
            llm.script, llm.default = deque(body.get("steps", ())), body.get("default", fresh_reply)
            self._send(200, "{}")
            return
        headers = {"authorization": self.headers["Authorization"], "headers": dict(self.headers)}
        step = llm.serve({"path": self.path, "body": body, **headers, "ts": time.time()})
        if not step.drop:
            self._send(step.status, json.dumps(self._answer(step)) if step.body is None else step.body, step.headers)

    def _answer(self, step):
        if step.status != 200:
            return {"error": {"message": step.text or "scripted failure"}}
        if self.path.endswith("/images/generations"):
            return {"created": 0, "data": [{"b64_json": base64.b64encode(step.image).decode()}]}
        message = {"role": "assistant", "content": step.text, **step.fields}
        if step.calls:
            functions = ({"name": name, "arguments": json.dumps(arguments)} for name, arguments in step.calls)
            message["tool_calls"] = [{"id": uuid.uuid4().hex, "type": "function", "function": f} for f in functions]
        return {
            "object": "chat.completion",
            "choices": [{"index": 0, "message": message, "finish_reason": step.finish_reason}],
            "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
        }

    def _send(self, status, text, headers=None):
        payload = text if isinstance(text, bytes) else text.encode()
        with contextlib.suppress(ConnectionError):  # the client may have given up
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **(headers or {})}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *_):
        """The record replaces the access log."""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A fake OpenAI-compatible server.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--record", help="append each request to this file, as JSON Lines")
    with FakeLlm(**vars(parser.parse_args())) as server:
        print(server.base_url, flush=True)
        threading.Event().wait()
