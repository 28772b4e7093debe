"""Checks that a trajectory controller joins the executor's segments into one smooth motion."""

from rcl_interfaces.srv import GetParameters

from robomem.errors import PeerLostError, RobomemError
from robomem_ros.doctor.checks import Check
from robomem_ros.nodes.base import StackNode
from robomem_ros.peers.calls import call

_SETTING, _OLDER_NAME = "interpolate_from_desired_state", "open_loop_control"
_ANSWER_S = 1.0


def smoothness_check(node: StackNode, command_name: str) -> Check:
    """Return the check for the controller that has this action or topic.

    ros2_control starts each segment from the measured state, unless it is told otherwise. That state trails
    the last command, so the command jumps back, and the arm all but stops, several times a second.
    """
    controller = command_name.rpartition("/")[0]
    client = node.create_client(GetParameters, f"{controller}/get_parameters")

    def check() -> str | None:
        try:
            values = call(client, GetParameters.Request(names=[_SETTING, _OLDER_NAME]), _ANSWER_S).values
        except PeerLostError:
            return None
        if not any(value.type for value in values):  # it is not ros2_control's
            return None
        if not any(value.bool_value for value in values):
            raise RobomemError(
                f"{controller} would make the arm judder; set `{_SETTING}: true` in its parameters, "
                "and start it again"
            )
        return f"{controller} goes on from its last command"

    return check
