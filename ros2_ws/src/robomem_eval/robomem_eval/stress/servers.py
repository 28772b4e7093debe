"""Model and policy servers on loopback that answer too late or never. Each yields its port."""

import json
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

from robomem.execution.policy.codec import pack

TIMEOUT_S = 1.0  # for the stack's clients
_LATE_S = 1.5
_LATE_PLAN = {"note": "Too late.", "outcome": "act", "skills": [{"skill": "gripper", "width_m": 0}]}


@contextmanager
def silent() -> Iterator[int]:
    """Accept connections, and never answer."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


@contextmanager
def late_model() -> Iterator[int]:
    """Send a valid plan after the client has given up."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _LateCompletion) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@contextmanager
def late_policy() -> Iterator[int]:
    """Greet as openpi does, and send each chunk after the client has given up."""

    def talk(client: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            client.send(pack({}, bytes_keys=True))
            for _ in client:
                time.sleep(_LATE_S)
                client.send(pack({"actions": np.full((15, 8), 0.1)}, bytes_keys=True))

    with serve(talk, "127.0.0.1", 0, max_size=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.socket.getsockname()[1]


class _LateCompletion(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(_LATE_S)
        choice = {
            "message": {"role": "assistant", "content": json.dumps(_LATE_PLAN)},
            "finish_reason": "stop",
        }
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *_: object) -> None:
        """Log nothing."""
