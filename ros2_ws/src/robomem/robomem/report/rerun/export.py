"""Writes a run as a Rerun recording: frames, point clouds, things and events, on one timeline."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rerun as rr

from robomem.errors import RobomemError
from robomem.files import replacing
from robomem.recording.evidence import calibration_of, evidence_of
from robomem.records import EvidenceFrame, Frame, Vector
from robomem.report.rerun import layout
from robomem.report.rerun.scene import Drawing, drawings, middle_of, span_of
from robomem.report.rollouts import Rollout, summary_of
from robomem.robot.pinhole import rays_of
from robomem.robot.transforms import vector

MAX_POINTS = 20_000  # of one cloud
_COLORS = {"visible": (255, 255, 255), "hidden": (255, 220, 0), "unresolved": (255, 60, 60)}
_TRACK_COLOR = (80, 160, 255)
_LINE_M, _POINT_M, _IMAGE_PLANE_M = 0.0008, 0.002, 0.06


class Export:
    """A recording that is being written. Nothing of one rollout stays in view in the next."""

    def __init__(self, stream: rr.RecordingStream) -> None:
        self._stream = stream
        self._cameras: dict[str, list[str]] = {}
        self._places: list[Vector] = []
        self._starts_ns: list[int] = []  # of the rollouts
        self._in_view, self._with_depth = set[str](), set[str]()  # things, and cameras
        self.frames = self.clouds = 0

    def add_rollout(self, rollout: Rollout) -> None:
        """Add its events and things. Add rollouts oldest first, and before any frame."""
        start_ns, _ = span_of(rollout)
        self._starts_ns.append(start_ns)
        for entity_id in sorted(self._in_view):
            self._draw(start_ns, entity_id, None)
        for stamp_ns, kind, text, level in _lines(rollout):
            self._log(stamp_ns, [layout.LOG, kind], rr.TextLog(text, level=level))
        for stamp_ns, entity_id, drawing in drawings(rollout):
            self._draw(stamp_ns, entity_id, drawing)

    def add_picture(self, frame: EvidenceFrame) -> None:
        """Add a JPEG, and its camera's lens and pose if it carries them."""
        calibration = calibration_of(frame.jpeg)
        path = [*(layout.CAMERAS if calibration else layout.UNCALIBRATED), frame.camera]
        self._cameras[frame.camera if calibration else f"{frame.camera}, uncalibrated"] = path
        self._log(frame.stamp_ns, path, rr.EncodedImage(contents=frame.jpeg, media_type="image/jpeg"))
        self.frames += 1
        if calibration:
            (fx, fy, cx, cy), pose = calibration.intrinsics, np.reshape(calibration.camera_to_base, (3, 4))
            lens = rr.Pinhole(
                resolution=calibration.size,
                focal_length=(fx, fy),
                principal_point=(cx + 0.5, cy + 0.5),  # Rerun counts from the first pixel's corner
                camera_xyz=rr.ViewCoordinates.RDF,
                image_plane_distance=_IMAGE_PLANE_M,
            )
            self._log(frame.stamp_ns, path, lens, rr.Transform3D(translation=pose[:, 3], mat3x3=pose[:, :3]))

    def add_frame(self, frame: Frame) -> None:
        """Add a frame's picture, and its coloured point cloud if the camera measures depth."""
        self.add_picture(evidence_of(frame))
        if not frame.has_depth:
            return
        path = [*layout.CLOUDS, frame.camera]
        if frame.camera not in self._with_depth:
            self._with_depth.add(frame.camera)
            for start_ns in self._starts_ns[1:]:
                self._log(start_ns, path, rr.Clear(recursive=False))
        self._log(frame.stamp_ns, path, _cloud(frame))
        self.clouds += 1

    def add_layout(self) -> None:
        things_at = vector(np.median(self._places or [(0, 0, 0)], axis=0))
        self._stream.log(layout.WORLD, rr.ViewCoordinates.RIGHT_HAND_Z_UP, static=True)
        self._stream.send_blueprint(layout.blueprint(self._cameras, things_at))

    def _draw(self, stamp_ns: int, entity_id: str, drawing: Drawing | None) -> None:
        thing, track = [*layout.THINGS, entity_id], [*layout.TRACKS, entity_id]
        for path in (thing, track):  # even before a new drawing, as a box may have become a cylinder
            self._log(stamp_ns, path, rr.Clear(recursive=False))
        self._in_view.discard(entity_id)
        if drawing:
            self._log(stamp_ns, thing, _outline(drawing))
            self._log(stamp_ns, track, rr.LineStrips3D([drawing.trail], colors=_TRACK_COLOR, radii=_LINE_M))
            self._in_view.add(entity_id)
            self._places.append(drawing.entity.position)

    def _log(self, stamp_ns: int, path: Sequence[object], *parts: Any) -> None:
        self._stream.set_time(layout.TIMELINE, timestamp=np.datetime64(stamp_ns, "ns"))
        self._stream.log(list(path), *parts, strict=True)


@contextmanager
def exporting(out: Path) -> Iterator[Export]:
    """Yield an export to add to. It replaces the file only once it is whole."""
    if out.suffix != ".rrd" or (out.exists() and not out.is_file()):
        raise RobomemError(f"{out}: a Rerun recording is a file whose name ends in .rrd; choose such a name")
    os.environ.pop("RERUN", None)  # `off` would have nothing written
    stream = rr.RecordingStream("robomem")
    stream.set_log_time_enabled(False)
    stream.set_log_tick_enabled(False)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out) as partial, stream:
            partial.touch()  # Python words the failure better
            stream.save(partial)
            yield (export := Export(stream))
            export.add_layout()
    except OSError as error:
        raise RobomemError(f"cannot write {out}: {error.strerror}") from error
    except RuntimeError as error:  # how Rerun reports a failed write
        raise RobomemError(f"cannot write {out} ({error}); check that the disk has room") from error


def _cloud(frame: Frame) -> Any:
    stride = math.ceil(math.sqrt(frame.depth_m.size / MAX_POINTS))
    depth_m, rgb = frame.depth_m[::stride, ::stride].ravel(), frame.rgb[::stride, ::stride].reshape(-1, 3)
    in_camera = (rays_of(frame, stride) * depth_m)[:, depth_m > 0]
    in_base = frame.camera_to_base[:3, :3] @ in_camera + frame.camera_to_base[:3, 3:]
    return rr.Points3D(in_base.T, colors=rgb[depth_m > 0], radii=_POINT_M)


def _outline(drawing: Drawing) -> Any:
    entity = drawing.entity
    common = {"centers": [middle_of(entity)], "colors": _COLORS[entity.state], "labels": [drawing.label]}
    if entity.circular:
        return rr.Cylinders3D(lengths=[entity.size[2]], radii=[entity.radius_m], line_radii=_LINE_M, **common)
    turn = rr.Quaternion(xyzw=(0, 0, math.sin(entity.yaw / 2), math.cos(entity.yaw / 2)))
    return rr.Boxes3D(sizes=[entity.size], quaternions=[turn], radii=_LINE_M, **common)


def _lines(rollout: Rollout) -> Iterator[tuple[int, str, str, str]]:
    """Yield the log's lines: a stamp, the kind of line, its text and its level."""
    history = rollout.history
    for event in history.events:
        yield event.timestamp_ns, "events", summary_of(event), "INFO" if event.expected else "WARN"
    for rejection in history.rejections:
        text = f"Not believed: {summary_of(rejection.event)} ({rejection.reason})"
        yield rejection.stamp_ns, "rejections", text, "DEBUG"
    for judge, label in rollout.verdicts.items():
        text = f"The {judge}'s verdict: {label}. The stack's claim: {history.task.status}."
        yield span_of(rollout)[1], "verdicts", text, "ERROR" if label.contradicts(history.task) else "INFO"
