"""A policy server on a real socket, in openpi's protocol or G0.5's. It shares no code with the clients."""

import threading
import traceback
from contextlib import suppress

import msgpack
import numpy as np
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve


class LoopbackServer:
    """Calls `talk(socket)` for each connection."""

    def __init__(self, talk, **options):
        def handle(socket):
            self.sockets.append(socket)
            with suppress(ConnectionClosed):
                talk(socket)

        self.sockets = []
        self._server = serve(handle, "127.0.0.1", 0, max_size=None, **options)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()


class PolicyServer(LoopbackServer):
    """`model(request)` gives openpi's `actions`, or for G0.5 a chunk (steps, values) for each part."""

    def __init__(self, protocol, model, **options):
        super().__init__({"openpi": self._openpi, "g05": self._g05}[protocol], **options)
        self.model = model
        self.requests = []
        self._key = str.encode if protocol == "openpi" else str

    @property
    def observations(self):
        """The requests that the model was run on."""
        return [request for request in self.requests if "prompt" in request or "task" in request]

    def _openpi(self, socket):
        self._send(socket, {})
        while True:
            request = self._receive(socket)
            try:
                reply = {"reset_finished": True} if request.get("reset") else {"actions": self.model(request)}
            except Exception:
                socket.send(traceback.format_exc())
                socket.close(1011)
                return
            self._send(socket, reply)

    def _g05(self, socket):
        self._send(socket, {"action_steps": 16})
        steps = []
        while True:
            request = self._receive(socket)
            if request.get("__reset__"):
                steps = []
                self._send(socket, {"__reset__": True})
                continue
            try:
                if not steps:
                    chunk = self.model(request)
                    steps = [
                        dict(zip(chunk, rows, strict=True)) for rows in zip(*chunk.values(), strict=True)
                    ]
                reply = {"action": steps.pop(0), "need_obs": not steps}
            except Exception as error:
                reply = {"error": {"code": 500, "message": repr(error)}}
            self._send(socket, reply)

    def _send(self, socket, message):
        def encode(array):
            values = (True, array.tobytes(), array.dtype.str, array.shape)
            return dict(zip(map(self._key, ("__ndarray__", "data", "dtype", "shape")), values, strict=True))

        socket.send(msgpack.packb(message, default=encode))

    def _receive(self, socket):
        def decode(fields):
            if self._key("__ndarray__") not in fields:
                return fields
            data, dtype, shape = (fields[self._key(name)] for name in ("data", "dtype", "shape"))
            return np.ndarray(shape, dtype, data)

        self.requests.append(request := msgpack.unpackb(socket.recv(), object_hook=decode))
        return request
