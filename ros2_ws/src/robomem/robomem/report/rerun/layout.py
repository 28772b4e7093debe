"""Where each part of a run lies in a Rerun recording, and the views that the viewer opens with."""

from collections.abc import Mapping

import rerun as rr
import rerun.blueprint as rrb

from robomem.records import Vector

TIMELINE = "time"
WORLD = "world"  # the robot's base frame
THINGS, TRACKS, CLOUDS, CAMERAS = ([WORLD, name] for name in ("things", "tracks", "clouds", "cameras"))
UNCALIBRATED = ["frames"]  # have no place in the world
LOG = "log"
_EYE_FROM_THINGS_M = (0.55, -0.45, 0.5)


def blueprint(cameras: Mapping[str, list[str]], things_at: Vector) -> rrb.Blueprint:
    """Return the viewer's layout: the scene beside each camera's picture, over the log."""
    eye = [at + offset for at, offset in zip(things_at, _EYE_FROM_THINGS_M, strict=True)]
    scene = rrb.Spatial3DView(
        name="Scene",
        origin=WORLD,
        eye_controls=rrb.EyeControls3D(position=eye, look_target=things_at, eye_up=(0, 0, 1)),
    )
    pictures = [_camera_view(name, path) for name, path in sorted(cameras.items())]
    views = rrb.Horizontal(scene, rrb.Vertical(*pictures), column_shares=[2, 1]) if pictures else scene
    return rrb.Blueprint(
        rrb.Vertical(views, rrb.TextLogView(name="Events", origin=LOG), row_shares=[3, 1]),
        rrb.TimePanel(timeline=TIMELINE, state="collapsed"),
        rrb.BlueprintPanel(state="collapsed"),
        rrb.SelectionPanel(state="collapsed"),
    )


def _camera_view(name: str, path: list[str]) -> rrb.Spatial2DView:
    drawn_over = [f"{rr.new_entity_path(part)}/**" for part in (THINGS, TRACKS) if path[0] == WORLD]
    return rrb.Spatial2DView(name=name, origin=rr.new_entity_path(path), contents=["$origin", *drawn_over])
