"""The cameras' recording: recent frames, the demonstration, and the frames that a planner was given."""

import re
import threading
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from robomem.config import RecordingConfig
from robomem.recording.demonstration import Demonstration
from robomem.recording.evidence import evidence_of, from_jpeg, to_jpeg
from robomem.recording.jpeg_buffer import BufferedFrame, JpegBuffer
from robomem.recording.selection import choose
from robomem.recording.watch import Watch, default_radius_px
from robomem.records import SECOND_NS, EvidenceFrame, FrameSet, Target
from robomem.robot.pinhole import is_inside, pixel_of, point_at

_DEMONSTRATION_SHARE, _HANDED_OUT_SHARE = 0.5, 0.25  # of the cap, at most; recent frames get the rest
_CROP_RADII = 2.5  # how far a crop reaches from a point
_CROP_ID = re.compile(r"(.+)@(\d{1,5}),(\d{1,5})")  # the whole frame's id, and the crop's top left pixel

Pixel = tuple[float, float]


class Recording:
    """Keeps frames within a limit in bytes, and serves them as `Footage`.

    One thread may add frames while others read. A span of time includes its end and not its start.
    """

    def __init__(self, config: RecordingConfig | None = None) -> None:
        self._config = config or RecordingConfig()
        self._max_bytes = self._config.max_megabytes * 1e6
        self._lock = threading.Lock()  # never held while a picture is coded
        self._recent, self._handed_out = JpegBuffer(), JpegBuffer()
        self._demonstration = Demonstration(self._max_bytes * _DEMONSTRATION_SHARE)
        self._current: FrameSet | None = None
        self._last: tuple[int, tuple[int, ...]] = (-1, ())  # the newest frame's stamp and shape
        self._rollout_id, self._watching, self._given = "", False, False

    @property
    def size_bytes(self) -> int:
        return self._recent.size_bytes + self._handed_out.size_bytes + self._demonstration.frames.size_bytes

    def add(self, frames: FrameSet) -> None:
        lead = frames.frames[0]
        self.add_between(lead.frame_id, lead.camera, lead.stamp_ns, lead.rgb)
        self._current = frames

    def add_between(self, frame_id: str, camera: str, stamp_ns: int, rgb: NDArray[np.uint8]) -> None:
        """Record a picture of the lead camera that came between two frame sets. `current` does not change."""
        (last_ns, shape), self._last = self._last, (stamp_ns, rgb.shape)
        if stamp_ns == last_ns:
            return
        picture = EvidenceFrame(frame_id=frame_id, camera=camera, stamp_ns=stamp_ns, jpeg=to_jpeg(rgb))
        with self._lock:
            if stamp_ns < last_ns or rgb.shape != shape:  # nothing before it compares
                self._recent = JpegBuffer()
            self._recent.put(BufferedFrame(picture))
            if self._watching and not self._given:
                self._demonstration.record(picture)
            self._trim()

    def follow_task(self, rollout_id: str, *, watching: bool) -> None:
        """Note the present task. Frames that come while it is `watching` become its demonstration."""
        with self._lock:
            if rollout_id != self._rollout_id:
                self._demonstration = Demonstration(self._max_bytes * _DEMONSTRATION_SHARE)
                self._given = False
            self._rollout_id, self._watching = rollout_id, watching

    def is_watching(self, rollout_id: str) -> bool:
        return self._watching and rollout_id == self._rollout_id

    def demonstrate(self, pictures: Iterable[EvidenceFrame], *, live: bool = False) -> None:
        """Add frames from elsewhere to the demonstration, which then leaves out the lead camera's own."""
        with self._lock:
            if not self._given:
                self._demonstration = Demonstration(self._max_bytes * _DEMONSTRATION_SHARE)
                self._given = True
            for picture in pictures:
                (self._demonstration.record if live else self._demonstration.append)(picture)
                self._trim()

    def current(self) -> FrameSet | None:
        if frames := self._current:
            lead, *others = frames.frames
            self._hand_out(
                [
                    BufferedFrame(evidence_of(lead)),
                    *(BufferedFrame(evidence_of(frame), frame) for frame in others),
                ]
            )
        return frames

    def changed_near(
        self, points: Sequence[Target], since_ns: int, until_ns: int, *, cap: int, crop: bool = False
    ) -> Sequence[EvidenceFrame]:
        pixels = [pixel for point in points if (pixel := self._in_lead_camera(point))]
        with self._lock:
            recent = [picture for picture in self._recent if picture.stamp_ns <= until_ns]
        # The last frame before the span is what its first is compared with.
        span = recent[max(sum(picture.stamp_ns <= since_ns for picture in recent) - 1, 0) :]
        if not pixels or len(span) < 2:
            return []
        watch = Watch(from_jpeg(span[0].jpeg), pixels, self._config.watch_radius_px)
        changes = [change for picture in span[1:] for change in watch.see(from_jpeg(picture.jpeg))]
        chosen = self._hand_out([BufferedFrame(span[index]) for index in choose(changes, cap)])
        if crop:
            active = [pixels[point] for point in {change.point for change in changes}]
            return [self._cropped(picture, active) for picture in chosen]
        return chosen

    def every(self, stride: int, since_ns: int, until_ns: int) -> Sequence[EvidenceFrame]:
        with self._lock:
            span = [picture for picture in self._recent if since_ns < picture.stamp_ns <= until_ns]
        return self._hand_out([BufferedFrame(picture) for picture in span[:: max(stride, 1)]])

    def demonstration_length(self) -> int:
        return len(self._demonstration.frames)

    def demonstration(self, indices: Sequence[int]) -> Sequence[EvidenceFrame]:
        """Return these frames of the demonstration, leaving out indices that it does not have."""
        with self._lock:
            pictures = list(self._demonstration.frames)
        return [pictures[index] for index in sorted(set(indices)) if 0 <= index < len(pictures)]

    def frame(self, frame_id: str) -> EvidenceFrame | None:
        """Return the frame with this id, or None if it is no longer kept.

        A crop's id gives the whole frame.
        """
        entry = self._find(_uncropped(frame_id)[0])
        return self._hand_out([entry])[0] if entry else None

    def _find(self, frame_id: str) -> BufferedFrame | None:
        with self._lock:
            buffers = (self._handed_out, self._recent, self._demonstration.frames)
            return next((entry for buffer in buffers if (entry := buffer.get(frame_id))), None)

    def _hand_out(self, entries: Sequence[BufferedFrame]) -> list[EvidenceFrame]:
        with self._lock:
            for entry in entries:
                self._handed_out.put(entry)
            self._trim()
        return [entry.picture for entry in entries]

    def _trim(self) -> None:
        self._handed_out.trim(self._max_bytes * _HANDED_OUT_SHARE)
        room = self._max_bytes - self._handed_out.size_bytes - self._demonstration.frames.size_bytes
        self._recent.trim(room, self._last[0] - round(self._config.max_age_s * SECOND_NS))

    def _in_lead_camera(self, point: Target) -> Pixel | None:
        """Return a point's pixel in the lead camera, where watches run, or None if it is out of view."""
        if self._current is None:
            return None
        lead = self._current.frames[0]
        position = point.pose.position if point.pose else None
        if len(point.pixel) == 2:
            frame_id, left, top = _uncropped(point.frame_id)
            entry, pixel = self._find(frame_id), (point.pixel[0] + left, point.pixel[1] + top)
            if entry.picture.camera == lead.camera if entry else position is None:
                return pixel if is_inside(lead, pixel) else None
            if entry and entry.geometry:
                position = point_at(entry.geometry, pixel) or position
        return pixel_of(lead, position) if position else None

    def _cropped(self, picture: EvidenceFrame, pixels: Sequence[Pixel]) -> EvidenceFrame:
        rgb = from_jpeg(picture.jpeg)
        reach = _CROP_RADII * (self._config.watch_radius_px or default_radius_px(rgb.shape))
        left, top = np.maximum(np.min(pixels, axis=0) - reach, 0).astype(int)
        right, bottom = (np.max(pixels, axis=0) + reach).astype(int)
        return picture.but(
            frame_id=f"{picture.frame_id}@{left},{top}", jpeg=to_jpeg(rgb[top:bottom, left:right])
        )


def _uncropped(frame_id: str) -> tuple[str, int, int]:
    crop = _CROP_ID.fullmatch(frame_id)
    return (crop[1], int(crop[2]), int(crop[3])) if crop else (frame_id, 0, 0)
