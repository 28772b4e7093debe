"""A scripted OpenAI-compatible server on loopback. It speaks Chat Completions and Responses."""

import json
import threading
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Asked:
    """One request, whichever API carried it."""

    path: str
    body: dict
    authorization: str
    system: str
    parts: list  # text, or a picture's JPEG bytes

    @property
    def text(self):
        return "".join(part for part in self.parts if isinstance(part, str))

    @property
    def pictures(self):
        return [part for part in self.parts if isinstance(part, bytes)]


@dataclass
class Say:
    """A reply in detail. A script may also give plain text, or a dict to be sent as JSON text."""

    text: str = ""
    refusal: str = ""
    cut_off: bool = False
    status: int = 200
    headers: dict = field(default_factory=dict)
    raw: bytes | None = None  # the whole body
    after: threading.Event | None = None  # until then, the server sends only spaces
    usage: tuple[int, int, int] | None = None  # input, cached and output tokens


class ModelServer:
    """`script` is a function of an `Asked`, or a list of replies whose last is repeated."""

    def __init__(self, script):
        self.requests = []
        self._script = (
            script if callable(script) else lambda _: script[min(len(self.requests), len(script)) - 1]
        )
        self._closing = threading.Event()
        handler = type("Handler", (_Handler,), {"owner": self})
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def _answer(self, asked):
        self.requests.append(asked)
        reply = self._script(asked)
        return (
            reply if isinstance(reply, Say) else Say(reply if isinstance(reply, str) else json.dumps(reply))
        )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(Say(), {"object": "list", "data": [{"id": "scripted", "object": "model"}]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        chat = self.path.endswith("/chat/completions")
        system = body["messages"][0]["content"] if chat else body["instructions"]
        parts = [_part(item) for item in body["messages" if chat else "input"][-1]["content"]]
        say = self.owner._answer(Asked(self.path, body, self.headers["Authorization"], system, parts))
        if say.status != 200:
            self._send(say, {"error": {"message": say.text}})
        else:
            self._send(say, _completion(say) if chat else _response(say))

    def _send(self, say, document):
        with suppress(ConnectionError):  # the client has given up
            self.send_response(say.status)
            for name, value in {"Content-Type": "application/json", **say.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            while say.after and not say.after.wait(0.05) and not self.owner._closing.is_set():
                self.wfile.write(b" ")
            self.wfile.write(json.dumps(document).encode() if say.raw is None else say.raw)

    def log_message(self, *_):
        pass


def _part(item):
    if "text" in item:
        return item["text"]
    url = item["image_url"] if isinstance(item["image_url"], str) else item["image_url"]["url"]
    return b64decode(url.removeprefix("data:image/jpeg;base64,"))


def _usage(say, read, written):
    return say.usage and {
        f"{read}_tokens": say.usage[0],
        f"{read}_tokens_details": {"cached_tokens": say.usage[1]},
        f"{written}_tokens": say.usage[2],
    }


def _completion(say):
    message = {"role": "assistant", "content": say.text or None, "refusal": say.refusal or None}
    choice = {"index": 0, "message": message, "finish_reason": "length" if say.cut_off else "stop"}
    return {"object": "chat.completion", "choices": [choice], "usage": _usage(say, "prompt", "completion")}


def _response(say):
    said = (
        {"type": "refusal", "refusal": say.refusal}
        if say.refusal
        else {"type": "output_text", "text": say.text}
    )
    return {
        "object": "response",
        "status": "incomplete" if say.cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if say.cut_off else None,
        "output": [
            {"type": "reasoning", "summary": []},
            {"type": "message", "role": "assistant", "content": [said]},
        ],
        "usage": _usage(say, "input", "output"),
    }
