"""Records the run's video, with events as captions."""

from itertools import count
from pathlib import Path
from typing import Any

from robomem.recording.video import VideoWriter
from robomem.records import AT_WORK, ENDED, FrameSet
from robomem_interfaces.msg import Event, Queue
from robomem_ros.names import LATCHED, RELIABLE
from robomem_ros.nodes.base import StackNode

_NO_CAPTION = ("skill_started", "skill_ended", "goals_set")


class VideoRecorder:
    """Writes all frames to `path` if it names a file, or else a file for each task into that folder."""

    def __init__(self, node: StackNode, path: Path) -> None:
        self._node, self._path = node, path
        self._video: VideoWriter | None = None
        self._rollout_id, self._is_recording = "", True
        node.create_subscription(Event, "events", self._on_event, RELIABLE)
        if path.suffix:
            self._open(path)
        else:
            node.create_subscription(Queue, "queue", self._on_queue, LATCHED)

    def write(self, frames: FrameSet) -> None:
        if self._video and self._is_recording:
            try:
                self._video.write(frames)
            except OSError as error:
                self._give_up(error)

    def close(self) -> None:
        try:
            if self._video:
                self._video.close()
        except OSError as error:
            self._give_up(error)
        self._video = None

    def _on_event(self, event: Any) -> None:
        if self._video and event.event_type not in _NO_CAPTION:
            self._video.caption(event.summary)

    def _on_queue(self, task: Any) -> None:
        """Start, pause or end the task's video. A task may wait hours for an operator, unrecorded."""
        self._is_recording = task.status in AT_WORK
        if self._is_recording and task.rollout_id != self._rollout_id:
            self.close()
            self._rollout_id = task.rollout_id
            self._open(self._path / f"{Path(task.rollout_id).name}.mp4")
        elif task.status in ENDED and self._video:
            self._video.caption(f"{task.status.capitalize()}: {task.reason}")
            self.close()

    def _open(self, path: Path) -> None:
        """Start a video file. If it exists, as after a restart, -2, -3 and so on is added to the name."""
        names = (path.with_stem(f"{path.stem}-{part}") if part > 1 else path for part in count(1))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            cameras = [camera.name for camera in self._node.config.cameras]
            self._video = VideoWriter(next(name for name in names if not name.exists()), cameras)
        except OSError as error:
            self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        self._video = None
        self._node.get_logger().error(f"the video ends here: {error}")
