"""Builds the view of a frame whose camera has no known pose. The table's plane gives the base frame."""

from dataclasses import replace

from robomem.errors import RobomemError
from robomem.perception.sensing.table import find_table, pose_over_table
from robomem.perception.sensing.view import View
from robomem.records import Frame


def view_over_table(frame: Frame) -> View:
    """Return the frame's view, with no robot in it. Raises RobomemError if it shows no table."""
    frame = replace(frame, camera_to_base=pose_over_table(frame))
    table = find_table(frame, None)
    if table is None:
        raise RobomemError("too little of the table shows to measure heights from; clear a part of it")
    return View(frame, table, None)
