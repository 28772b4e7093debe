"""The service through which other nodes read the camera node's recording, and its client."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup

from robomem.recording.recording import Recording
from robomem.records import SECOND_NS, EvidenceFrame, FrameSet, Target
from robomem_interfaces.msg import Queue
from robomem_internal_interfaces.srv import Footage
from robomem_ros.conversions.images import from_frame_set, to_frame_set
from robomem_ros.conversions.records import from_message, from_time, to_message
from robomem_ros.names import LATCHED
from robomem_ros.nodes.base import StackNode
from robomem_ros.peers.calls import call

_Request = Footage.Request
_ANSWER_S = 60.0  # a watch decodes every frame of its span
_LATEST_NS = (2**31 - 1) * SECOND_NS  # that a Time holds


class RemoteFootage:
    """A `Footage` that asks the camera node.

    Its calls block, so keep them off the node's thread. They may raise `PeerLostError`.
    """

    def __init__(self, node: StackNode) -> None:
        group = ReentrantCallbackGroup()  # answers arrive while a callback of the node awaits the caller
        self._client = node.create_client(Footage, node.internal("footage"), callback_group=group)

    def current(self) -> FrameSet | None:
        return next(map(to_frame_set, self._ask(_Request.CURRENT).current), None)

    def changed_near(
        self, points: Sequence[Target], since_ns: int, until_ns: int, *, cap: int, crop: bool = False
    ) -> Sequence[EvidenceFrame]:
        return self._frames(
            _Request.CHANGED_NEAR, points=points, cap=cap, crop=crop, **_span(since_ns, until_ns)
        )

    def every(self, stride: int, since_ns: int, until_ns: int) -> Sequence[EvidenceFrame]:
        return self._frames(_Request.EVERY, stride=stride, **_span(since_ns, until_ns))

    def demonstration_length(self) -> int:
        return int(self._ask(_Request.DEMONSTRATION).demonstration_length)

    def demonstration(self, indices: Sequence[int]) -> Sequence[EvidenceFrame]:
        return self._frames(_Request.DEMONSTRATION, indices=indices)

    def frame(self, frame_id: str) -> EvidenceFrame | None:
        return next(iter(self._frames(_Request.FRAME, frame_id=frame_id)), None)

    def _frames(self, question: int, **fields: Any) -> list[EvidenceFrame]:
        return [from_message(EvidenceFrame, frame) for frame in self._ask(question, **fields).frames]

    def _ask(self, question: int, **fields: Any) -> Any:
        return call(self._client, to_message(_Request, question=question, **fields), _ANSWER_S)


class FootageServer:
    """Serves the recording from a thread of its own, so that no frame is lost meanwhile."""

    def __init__(self, node: StackNode, recording: Recording) -> None:
        self._node, self._recording = node, recording
        self._worker = ThreadPoolExecutor(1)
        node.create_subscription(Queue, "queue", self._on_queue, LATCHED)
        node.create_service(
            Footage, node.internal("footage"), self._serve, callback_group=ReentrantCallbackGroup()
        )

    def _on_queue(self, queue: Any) -> None:
        self._recording.follow_task(queue.rollout_id, watching=queue.status == "watching")

    async def _serve(self, request: Any, _: Any) -> Any:
        return await self._node.result_of(self._worker.submit(self._answer, request))

    def _answer(self, request: Any) -> Any:
        recording, span = self._recording, (from_time(request.since), from_time(request.until))
        frames: Sequence[EvidenceFrame] = ()
        match request.question:
            case _Request.CURRENT:
                current = recording.current()
                return Footage.Response(current=[from_frame_set(current)] if current else [])
            case _Request.CHANGED_NEAR:
                points = [from_message(Target, point) for point in request.points]
                frames = recording.changed_near(points, *span, cap=request.cap, crop=request.crop)
            case _Request.EVERY:
                frames = recording.every(request.stride, *span)
            case _Request.DEMONSTRATION:
                frames = recording.demonstration(request.indices)
            case _Request.FRAME:
                frames = [frame] if (frame := recording.frame(request.frame_id)) else []
        return to_message(
            Footage.Response, frames=frames, demonstration_length=recording.demonstration_length()
        )


def _span(since_ns: int, until_ns: int) -> dict[str, int]:
    return {"since_ns": min(since_ns, _LATEST_NS), "until_ns": min(until_ns, _LATEST_NS)}
