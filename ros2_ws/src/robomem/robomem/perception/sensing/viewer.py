"""Turns each set of frames into views, and remembers the table from one to the next."""

import numpy as np

from robomem.config import Box
from robomem.perception.sensing.table import Table, find_table
from robomem.perception.sensing.view import View
from robomem.records import Frame, FrameSet
from robomem.robot.body import Posture
from robomem.robot.pinhole import has_same_view

_REFIT_NS = 2_000_000_000
_SAME_PLANE_M = 0.0015


class Viewer:
    def __init__(self, workspace: Box | None) -> None:
        self._workspace = workspace
        self._table: Table | None = None
        self._fitted_ns = 0
        self._frames: dict[str, Frame] = {}  # the last of each camera
        self._views: dict[str, View] = {}

    def views_of(self, frames: FrameSet, posture: Posture | None) -> list[View]:
        """Return the lead camera's view and those of the others that are at rest; none without a table.

        A camera on the hand is not trusted in motion, where a small error in time is large in space.
        """
        last, self._frames = self._frames, {frame.camera: frame for frame in frames.frames}
        still = [f for f in frames.frames if f.camera in last and has_same_view(f, last[f.camera])]
        lead = frames.frames[0]
        if lead not in still or not self._table or abs(lead.stamp_ns - self._fitted_ns) > _REFIT_NS:
            self._fit_table(lead, moved=lead not in still)
        if self._table is None:
            return []
        usable = [frame for frame in frames.frames if frame is lead or frame in still or not last]
        views = [View(frame, self._table, posture, self._views.get(frame.camera)) for frame in usable]
        self._views |= {view.frame.camera: view for view in views}
        return views

    def _fit_table(self, frame: Frame, *, moved: bool) -> None:
        """Keep the last fit while it holds, so that nothing seems to move with the noise of a new one."""
        self._fitted_ns, table = frame.stamp_ns, find_table(frame, self._workspace)
        if table and (
            moved or not self._table or np.abs(table.plane - self._table.plane).max() > _SAME_PLANE_M
        ):
            self._table = table
