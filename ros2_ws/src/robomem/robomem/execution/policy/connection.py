"""A WebSocket to a policy server, on which every wait has a deadline and can be interrupted."""

import asyncio
import os
import time
from collections.abc import Callable, Coroutine
from typing import Any, Self, TypeVar

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from robomem.config.policy import API_KEY_VARIABLE
from robomem.errors import RobomemError
from robomem.execution.policy.codec import pack, unpack

_POLL_S = 0.02
_GOODBYE_S = 0.05
_MAX_REPLY_BYTES = 16 * 2**20
_MAX_COMPLAINT = 300  # characters

T = TypeVar("T")


class PolicyError(RobomemError):
    """The server could not be reached, did not answer in time, or answered with no actions."""


class PolicyConnection:
    """A blocking connection to a policy server.

    Replies carry no id, so any failure drops the socket: a late reply would pass for the next one.
    """

    def __init__(self, url: str, *, bytes_keys: bool, raise_if_interrupted: Callable[[], None]) -> None:
        self._url = url
        self._bytes_keys = bytes_keys
        self._raise_if_interrupted = raise_if_interrupted
        self._key = os.environ.get(API_KEY_VARIABLE, "").strip()
        self._loop = asyncio.new_event_loop()
        self._socket: ClientConnection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._socket:
            self._loop.run_until_complete(self._socket.close())
        self._loop.close()

    @property
    def is_open(self) -> bool:
        return self._socket is not None

    def complete(self, talk: Coroutine[Any, Any, T], timeout_s: float) -> T:
        """Run a coroutine made of `open` and `ask` on the caller's thread, with a deadline."""
        task, deadline_s = self._loop.create_task(talk), time.monotonic() + timeout_s
        try:
            while not task.done():
                self._raise_if_interrupted()
                if time.monotonic() > deadline_s:
                    raise self.failure(f"did not answer within {timeout_s:g} s")
                self._loop.run_until_complete(asyncio.wait([task], timeout=_POLL_S))
            return task.result()
        except BaseException:
            task.cancel()
            if self._socket:
                self._socket.transport.abort()
            self._socket = None
            self._loop.run_until_complete(asyncio.wait([task]))
            raise

    async def open(self) -> dict[str, Any]:
        """Connect, and return the metadata with which the server greets a client."""
        if not (self._key.isascii() and self._key.isprintable()):
            raise self.failure(f"cannot be sent {API_KEY_VARIABLE}, which is not one line of ASCII")
        try:
            self._socket = await connect(
                self._url,
                additional_headers={"Authorization": f"Api-Key {self._key}"} if self._key else None,
                compression=None,
                proxy=None,
                open_timeout=None,
                ping_interval=None,  # a server that is compiling its model answers no pings
                close_timeout=_GOODBYE_S,
                max_size=_MAX_REPLY_BYTES,
            )
        except InvalidStatus as error:
            status = error.response.status_code
            mend = API_KEY_VARIABLE if status in (401, 403) else "the address"
            raise self.failure(f"answered HTTP {status}; check {mend}") from error
        except (OSError, ValueError, WebSocketException) as error:
            raise self.failure(f"cannot be reached ({error}); start it, or check the address") from error
        return await self._reply(None)

    async def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        return await self._reply(pack(request, bytes_keys=self._bytes_keys))

    def failure(self, what: str) -> PolicyError:
        """Return an error about the server.

        Its own words are cut short, and the API key is hidden in them.
        """
        what = what.replace(self._key, "[key]") if self._key else what
        return PolicyError(f"the policy server at {self._url} {' '.join(what.split())[:_MAX_COMPLAINT]}")

    async def _reply(self, request: bytes | None) -> dict[str, Any]:
        assert self._socket, "`open` comes first"
        try:
            if request:
                await self._socket.send(request)
            frame = await self._socket.recv()
        except ConnectionClosed as error:
            raise self.failure(f"closed the connection ({error})") from error
        if isinstance(frame, str):  # openpi's traceback, which ends with the cause
            raise self.failure("failed: " + frame.strip().rpartition("\n")[2])
        try:
            reply = unpack(frame)
        except ValueError as error:
            raise self.failure(f"sent something other than msgpack with arrays: {error}") from error
        if not isinstance(reply, dict):
            raise self.failure(f"sent a {type(reply).__name__} where a map was due")
        if error_report := reply.get("error"):  # G0.5's
            cause = error_report.get("message") if isinstance(error_report, dict) else error_report
            raise self.failure(f"failed: {cause}")
        return reply
