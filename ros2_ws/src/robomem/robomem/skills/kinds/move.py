"""`move`: takes the tool through given poses."""

import math
from typing import Annotated

from pydantic import Field
from scipy.spatial.transform import Rotation

from robomem.records import TABLE, Pose, Skill
from robomem.robot.transforms import pointing_down
from robomem.skills.definition import GIVE_M, Plan, Script, SkillDefinition
from robomem.skills.parameters import MAX_POINTS, Aim, Parameters, ReplyPart, Yaw


class Waypoint(ReplyPart):
    above: Aim
    height_m: float
    x_m: float = 0.0
    y_m: float = 0.0
    yaw_deg: Yaw = 0.0
    tilt_deg: Annotated[float, Field(ge=-90, le=90)] = 0.0


class MoveParameters(Parameters):
    example = '"waypoints": [{"above": T, "height_m": 0.1, "x_m": 0, "y_m": 0, "yaw_deg": 0, "tilt_deg": 0}]'

    waypoints: Annotated[tuple[Waypoint, ...], Field(min_length=1, max_length=MAX_POINTS)]


class Move(SkillDefinition):
    kind = "move"
    is_aimed = False
    description = (
        "takes the tool in straight lines, avoiding nothing, to that height over T's top, shifted by x_m and "
        'y_m. Above "table" those are coordinates. At tilt 0 it points down; tilt swings its tip towards yaw.'
        f" At most {MAX_POINTS} waypoints."
    )
    parameters = MoveParameters

    def add_to(self, plan: Plan, given: MoveParameters) -> None:
        poses = tuple(_pose_of(waypoint, plan) for waypoint in given.waypoints)
        plan.add("move the hand", Skill(kind=self.kind, waypoints=poses))

    def has_poses(self, skill: Skill) -> bool:
        return bool(skill.waypoints or skill.target.pose)

    def script(self, arm: Script, skill: Skill) -> None:
        poses = [*skill.waypoints, *filter(None, [skill.target.pose])]
        arm.move(poses)
        arm.settle(poses[-1], GIVE_M)


def _pose_of(waypoint: Waypoint, plan: Plan) -> Pose:
    origin = (0.0, 0.0, plan.config.robot.workspace.min[2])
    x, y, z = origin if waypoint.above == TABLE else plan.position(waypoint.above)
    position = plan.reachable((x + waypoint.x_m, y + waypoint.y_m, z + waypoint.height_m))
    down = Rotation.from_quat(pointing_down(position, math.radians(waypoint.yaw_deg)).orientation)
    tilted = down * Rotation.from_euler("y", waypoint.tilt_deg, degrees=True)
    return Pose(position=position, orientation=tilted.as_quat().tolist())
