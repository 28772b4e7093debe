"""Blocking service calls, for any thread but the one that spins the node."""

import threading
import time
from typing import Any

from rclpy.client import Client

from robomem.errors import PeerLostError

_POLL_S = 0.01


def call(client: Client, request: Any, timeout_s: float) -> Any:
    """Call a service and return its response. Raise `PeerLostError` if it is absent or too slow."""
    deadline = time.monotonic() + timeout_s
    while not client.service_is_ready() and time.monotonic() < deadline:
        time.sleep(_POLL_S)
    if client.service_is_ready():
        future, done = client.call_async(request), threading.Event()
        future.add_done_callback(lambda _: done.set())
        if done.wait(timeout_s):
            return future.result()
        client.remove_pending_request(future)
    raise PeerLostError(f"{client.service_name} does not answer")
