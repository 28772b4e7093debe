"""Asks the user's move_group for plans."""

from collections.abc import Callable

from moveit_msgs.action import MoveGroup
from moveit_msgs.msg import MoveItErrorCodes
from moveit_msgs.srv import GetPositionFK, GetStateValidity

from robomem.execution import SkillFaultError, Trajectory
from robomem.execution.obstacles import Obstacles
from robomem.records import SkillError
from robomem.robot.transforms import Array
from robomem_ros.moveit.client import MoveItClient, check_code, failure
from robomem_ros.nodes.base import StackNode


class MoveGroupClient(MoveItClient):
    """A `MoveItClient` that checks that move_group has the same robot, and finds out why a plan failed."""

    def __init__(self, node: StackNode, namespace: str, raise_if_interrupted: Callable[[], None]) -> None:
        super().__init__(node, namespace, raise_if_interrupted)
        self._links = node.create_client(GetPositionFK, node.driver_topic(f"{namespace}/compute_fk"))
        self._contacts = node.create_client(
            GetStateValidity, node.driver_topic(f"{namespace}/check_state_validity")
        )
        self._services += [self._links, self._contacts]
        self._has_same_robot = False

    def show(self, obstacles: Obstacles) -> None:
        self._require_same_robot()
        super().show(obstacles)

    def plan_line(self, q: Array, tool_to_base: Array) -> Trajectory:
        self._require_same_robot()
        return super().plan_line(q, tool_to_base)

    def _plan(self, goal: MoveGroup.Goal) -> MoveGroup.Result:
        self._require_same_robot()
        return super()._plan(goal)

    def _require_same_robot(self) -> None:
        """Check the links, the group and its joints: a name that move_group does not know crashes it."""
        if not self._has_same_robot:
            check_code(self._call(self._links, self._requests.link_poses()).error_code)
            response = self._call(self._lines, self._requests.line_of_no_length())
            check_code(response.error_code)
            self._read(response.solution)
            self._has_same_robot = True

    def _trajectory(self, result: MoveGroup.Result, start: Array, goal: Array | None = None) -> Trajectory:
        """Return the plan's trajectory. move_group answers FAILURE to all faults, so probe for the cause."""
        if result.error_code.val == MoveItErrorCodes.FAILURE:
            self._require_clear(start, "start")
            if (
                self._plan(self._requests.plan_to_joints(start, start)).error_code.val
                != MoveItErrorCodes.SUCCESS
            ):
                raise failure(
                    "MoveIt cannot even plan to stay put; see its log, and check executor.moveit.pipeline, "
                    "that its joint_limits.yaml has accelerations, and that the arm is within those limits"
                )
            if goal is not None:
                self._require_clear(goal, "goal")
        return super()._trajectory(result, start, goal)

    def _require_clear(self, q: Array, where: str) -> None:
        if contacts := self._call(self._contacts, self._requests.contacts(q)).contacts:
            first, second = contacts[0].contact_body_1, contacts[0].contact_body_2
            message = f"MoveIt finds no way: at the {where}, '{first}' touches '{second}'"
            raise SkillFaultError(SkillError.UNREACHABLE, message)
