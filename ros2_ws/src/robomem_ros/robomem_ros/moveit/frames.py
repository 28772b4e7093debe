"""The robot's frames as MoveIt knows them: it has the URDF's links, but not the config's tool offset."""

from dataclasses import dataclass

import numpy as np
from geometry_msgs.msg import Pose

from robomem.config import RobotConfig
from robomem.robot.transforms import Array, from_pose, to_pose
from robomem.robot.urdf import Urdf
from robomem_ros.conversions.records import to_message


@dataclass(frozen=True, eq=False)
class RobotFrames:
    base: str
    link: str  # that the tool is fixed to
    tool_to_link: Array
    hand: list[str]  # the links that may touch what is held

    @classmethod
    def of(cls, robot: RobotConfig) -> "RobotFrames":
        urdf = Urdf(robot.but(tool_offset=None))
        hand = [[joint.child for joint in urdf.joints if joint.name in robot.joints][-1]]
        for joint in urdf.joints:
            if joint.parent in hand:
                hand.append(joint.child)
        offset = from_pose(robot.tool_offset) if robot.tool_offset else np.eye(4)
        return cls(urdf.root_link, robot.tool_link, offset, hand)

    def link_pose(self, tool_to_base: Array) -> Pose:
        return to_message(Pose, to_pose(tool_to_base @ np.linalg.inv(self.tool_to_link)))
