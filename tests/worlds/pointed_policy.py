"""A scripted openpi policy that lifts the cover at the point in `grounded_subgoal`. It sees no image."""

import re

import numpy as np

from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import from_pose, pointing_down

_BASE_X_M, _KNOB_Z_M, _CHUNK, _RUN = -0.615, 0.063, 20, 16
GRASP_Z_M = 0.045  # on the body of the cover, not on its knob


class PointedPolicy:
    """`projection` is the front camera's, from the world. A real policy has learnt it."""

    def __init__(self, robot, projection):
        self._kinematics, self._projection = Kinematics(robot), np.array(projection)
        self._actions = None

    def __call__(self, request):
        if self._actions is None:
            row, column = map(int, re.search(r"<(\d+), (\d+)>", request["grounded_subgoal"]).groups())
            spot = self.spot(column + 0.5, row + 0.5, GRASP_Z_M)
            self._actions = list(self._lift(spot, request["observation/state"][:7]))
        chunk, self._actions = self._actions[:_CHUNK], self._actions[_RUN:] or self._actions[-1:]
        return np.array(chunk + chunk[-1:] * (_CHUNK - len(chunk)))

    def spot(self, column, row, z):
        """The x and y, from the arm's base, of what shows at this point and is at this height."""
        x, y, _ = np.linalg.solve(
            np.column_stack([self._projection[:, :2], -np.array([column, row, 1])]),
            -self._projection[:, 2:] @ [z, 1],
        )
        return x - _BASE_X_M, y

    def _lift(self, spot, q):
        at = self._kinematics.tool_pose(q)[:3, 3]
        for z, grip, steps in ((0.16, 1, 24), (_KNOB_Z_M, 1, 20), (_KNOB_Z_M, -1, 8), (0.24, -1, 24)):
            start, at = at, np.array([*spot, z])
            for position in np.linspace(start, at, steps):
                q = self._kinematics.solve(from_pose(pointing_down(position, 0.0)), q)
                yield [*q, grip]
