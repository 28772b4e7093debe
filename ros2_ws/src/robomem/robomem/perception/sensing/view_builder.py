"""Turns each set of frames into views, and remembers the table from one to the next."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from robomem.config import Box
from robomem.perception.sensing.color_view import ColorView
from robomem.perception.sensing.health import is_on_hand
from robomem.perception.sensing.shake import Steadier
from robomem.perception.sensing.table import Table, find_table
from robomem.perception.sensing.view import View
from robomem.records import Frame, FrameSet
from robomem.robot.body import Posture
from robomem.robot.pinhole import has_same_view

_REFIT_NS = 2_000_000_000
_SAME_PLANE_M = 0.0015


class ViewBuilder:
    """Chooses which frames of a set can be used, and builds a view of each."""

    def __init__(self, workspace: Box | None) -> None:
        self._workspace = workspace
        self._table: Table | None = None
        self._fitted_ns = 0
        self._steadiers: dict[str, Steadier] = defaultdict(Steadier)
        self._has_depth = False  # once a camera has had it, those without are not read
        self._frames: dict[str, Frame] = {}  # the last of each camera
        self._views: dict[str, View] = {}

    @property
    def fault(self) -> str:
        """A message that names a colour camera that has moved and the mend, or "" if there is none."""
        return next((each.fault for each in self._steadiers.values() if each.fault), "")

    def views_of(self, frames: FrameSet, posture: Posture | None) -> list[View]:
        """Return the views of the first camera and of the others that are at rest; none without a table.

        A camera on the hand is not trusted in motion, where a small error in time is a large one in space.
        """
        last, self._frames = self._frames, {frame.camera: frame for frame in frames.frames}
        still = [f for f in frames.frames if f.camera in last and has_same_view(f, last[f.camera])]
        lead = frames.frames[0]
        if lead not in still or not self._table or abs(lead.stamp_ns - self._fitted_ns) > _REFIT_NS:
            self._fit_table(lead, moved=lead not in still)
        if self._table is None:
            return []
        usable = [frame for frame in frames.frames if frame is lead or frame in still or not last]
        self._has_depth |= any(frame.has_depth for frame in frames.frames)
        usable = [frame for frame in usable if frame.has_depth == self._has_depth]
        kind = View if self._has_depth else ColorView
        if not self._has_depth and not (usable := self._steadied(usable, posture)):
            return []
        views = [kind(frame, self._table, posture, self._views.get(frame.camera)) for frame in usable]
        self._views |= {view.frame.camera: view for view in views}
        return views

    def _steadied(self, frames: Sequence[Frame], posture: Posture | None) -> list[Frame]:
        """Return the frames with the fixed cameras' shake removed.

        The frame of a camera that has moved is left out. If that is the first camera, all are.
        """
        steady: list[Frame | None] = []
        for frame in frames:
            is_fixed = not (posture and is_on_hand(frame, posture.tool_to_base))
            steady.append(self._steadiers[frame.camera].steadied(frame) if is_fixed else frame)
        return [frame for frame in steady if frame] if steady[0] else []

    def _fit_table(self, frame: Frame, *, moved: bool) -> None:
        """Fit the table's plane. The last fit is kept while it holds, so that noise moves nothing."""
        self._fitted_ns, table = frame.stamp_ns, find_table(frame, self._workspace)
        if table and (
            moved or not self._table or np.abs(table.plane - self._table.plane).max() > _SAME_PLANE_M
        ):
            self._table = table
