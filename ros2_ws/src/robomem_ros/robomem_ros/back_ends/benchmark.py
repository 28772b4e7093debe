"""The `benchmark` back end: the simulated world's own motion planner finds the paths."""

from typing import Any

import numpy as np

from robomem.errors import PeerLostError
from robomem.execution import BackEnd, GuardedArm, SkillFaultError, Trajectory
from robomem.execution.direct import DirectPaths
from robomem.execution.planned import smoothed
from robomem.execution.scripted import ScriptedBackEnd
from robomem.records import SkillError
from robomem.robot.transforms import Array, to_pose
from robomem_internal_interfaces.srv import PlanPath
from robomem_ros.conversions.records import to_message
from robomem_ros.nodes.base import StackNode
from robomem_ros.peers.calls import call

_PLAN_S = 60.0  # the first call loads the planner


class BenchmarkPaths(DirectPaths):
    """Gets paths from the world's planner. That takes poses only, so the way home stays direct."""

    def __init__(self, node: StackNode, arm: GuardedArm) -> None:
        super().__init__(node.config.robot, arm)
        self._client = node.create_client(PlanPath, node.internal("plan_path"))

    def to_pose(self, q: Array, tool_to_base: Array) -> Trajectory:
        path = self._ask(to_message(PlanPath.Request, start=q.tolist(), tool=to_pose(tool_to_base)))
        if not path.times_s:
            raise SkillFaultError(SkillError.UNREACHABLE, "the benchmark's planner finds no path")
        positions = np.reshape(path.positions, (-1, len(q)))
        # The planner integrates coarsely and ends millimetres off; that miss is spread over the path.
        if (goal := self._kinematics.solve(tool_to_base, positions[-1])) is not None:
            positions += np.outer(np.linspace(0, 1, len(positions)), goal - positions[-1])
        return smoothed(Trajectory(np.array(path.times_s), positions), self._max_speed)

    def straight(self, q: Array, tool_to_base: Array, *, touching: bool = True) -> Trajectory:
        return self.to_pose(q, tool_to_base)

    def _ask(self, request: Any) -> Any:
        try:
            return call(self._client, request, _PLAN_S)
        except PeerLostError as error:
            raise SkillFaultError(SkillError.BACK_END_FAILED, str(error)) from error


def build(node: StackNode, arm: GuardedArm) -> BackEnd:
    return ScriptedBackEnd(node.config.robot, arm, BenchmarkPaths(node, arm))
