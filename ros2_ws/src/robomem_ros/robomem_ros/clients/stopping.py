"""Sends a client's stop or abort, and repeats it until it is confirmed or the time is up."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from robomem.errors import PeerLostError
from robomem_interfaces.srv import Review
from robomem_ros.names import SUPERVISOR_STOP

_POLL_S = 0.002
_RESEND_S = 1.0
_SUPERVISOR_S = 1.0  # for its answer, before the executor is relied on alone
_WARN_S = 2.0
_EMERGENCY = "Use the emergency stop if it must not move."
_log = logging.getLogger(__name__)


class _RepeatedRequest:
    """A request that is sent again until it is answered, as a dead server seems ready for a while."""

    def __init__(self, client: Any, request: Any) -> None:
        self._client, self._request = client, request
        self._futures: list[Any] = []
        self._sent_s = -math.inf

    @property
    def was_sent(self) -> bool:
        return bool(self._futures)

    @property
    def reply(self) -> Any:
        return next((future.result() for future in self._futures if future.done()), None)

    @property
    def verdict(self) -> Any:
        """The reply that accepts; else a refusal, once no other reply is due; else None.

        A refusal may be of a repeat, whose first copy was accepted.
        """
        replies = [future.result() for future in self._futures if future.done()]
        is_final = len(replies) == len(self._futures) or time.monotonic() - self._sent_s > _RESEND_S
        return next((reply for reply in replies if reply.accepted), self.reply if is_final else None)

    def send_if_due(self) -> None:
        if not self.reply and time.monotonic() - self._sent_s > _RESEND_S and self._client.service_is_ready():
            self._sent_s = time.monotonic()
            self._futures.append(self._client.call_async(self._request))

    def reset(self) -> None:
        while self._futures:
            self._client.remove_pending_request(self._futures.pop())
        self._sent_s = -math.inf


class Stopper:
    """Stops the arm and aborts tasks for a client.

    Its service clients are made at once, so that they have found their servers when they are needed.
    """

    def __init__(self, node: Node, timeout_s: float) -> None:
        self._namespace, self._timeout_s = node.get_namespace(), timeout_s
        self._stops = [node.create_client(Trigger, name) for name in ("stop", SUPERVISOR_STOP)]
        self._review = node.create_client(Review, "review")

    def stop(self) -> str:
        """Stop the executor, and the supervisor too, which keeps the stop if the executor has missed it."""
        with self._requests() as (executor, supervisor, _):
            for waited_s in self._waiting(executor):
                executor.send_if_due()
                supervisor.send_if_due()
                # A stop that is still on its way to the supervisor could overtake the next `continue`.
                if executor.reply and (
                    supervisor.reply or not supervisor.was_sent or waited_s > _SUPERVISOR_S
                ):
                    break
            if not executor.reply:
                raise self._not_stopped(supervisor)
            return str(executor.reply.message)

    def abort(self, request: Any, may_yet_start: Callable[[], bool]) -> Any:
        """Send an `abort`, and return the supervisor's reply. If that is slow, stop the arm meanwhile."""
        with self._requests(request) as (executor, supervisor, review):
            for waited_s in self._waiting(executor):
                review.send_if_due()
                if (reply := review.verdict) and (reply.accepted or not may_yet_start()):
                    if executor.was_sent or supervisor.was_sent:
                        reply.message = (
                            f"{reply.message.rstrip('.')}. Nothing moves until `robomem continue`."
                        )
                    return reply
                if reply:  # it has overtaken the task
                    review.reset()
                if waited_s > _SUPERVISOR_S:
                    executor.send_if_due()
                    supervisor.send_if_due()
            if not executor.reply:
                raise self._not_stopped(supervisor)
        raise PeerLostError(
            "the arm is stopped, but the task was NOT cancelled, as the supervisor has not confirmed it; "
            "run `robomem review abort` before `robomem continue`"
        )

    @contextmanager
    def _requests(self, review: Any = None) -> Iterator[list[_RepeatedRequest]]:
        """Yield the executor's stop, the supervisor's stop and the review."""
        requests = [_RepeatedRequest(client, Trigger.Request()) for client in self._stops]
        requests.append(_RepeatedRequest(self._review, review))
        with ExitStack() as stack:
            for request in requests:
                stack.callback(request.reset)
            try:
                yield requests
            except KeyboardInterrupt:
                if not requests[0].reply:
                    _log.warning("THE ARM WAS NOT STOPPED: interrupted before any answer. %s", _EMERGENCY)
                raise

    def _waiting(self, executor: _RepeatedRequest) -> Iterator[float]:
        """Yield the seconds waited, until the time-out. Warn early if the executor has not answered."""
        start_s, warned = time.monotonic(), False
        while (waited_s := time.monotonic() - start_s) < self._timeout_s:
            yield waited_s
            if waited_s > _WARN_S and not (warned or executor.reply):
                _log.warning("THE ARM IS NOT STOPPED YET: no answer so far, still trying. %s", _EMERGENCY)
                warned = True
            time.sleep(_POLL_S)

    def _not_stopped(self, supervisor: _RepeatedRequest) -> PeerLostError:
        outlook = (
            "The supervisor has the stop, and starts nothing until `robomem continue`."
            if supervisor.reply
            else "If a stack is stalled there, the arm may go on when it wakes."
        )
        return PeerLostError(
            f"THE ARM WAS NOT STOPPED: no executor answers in {self._namespace}. {_EMERGENCY} {outlook}"
        )
