"""Asks the observer node for the entity at a point."""

from robomem.errors import RobomemError
from robomem.records import Entity, Vector
from robomem_internal_interfaces.srv import Point
from robomem_ros.conversions.records import from_message, to_message
from robomem_ros.nodes.base import StackNode
from robomem_ros.peers.calls import call

_CALL_S = 10.0


class RemoteObserver:
    def __init__(self, node: StackNode) -> None:
        self._client = node.create_client(Point, node.internal("point"))

    def point(self, position_in_base: Vector, label: str = "") -> Entity:
        """Return the entity at a point, as `Observer.point` does, once the memory has stored it.

        It blocks, so keep it off the node's thread.
        """
        response = call(
            self._client, to_message(Point.Request, position=position_in_base, label=label), _CALL_S
        )
        if not response.entity:
            raise RobomemError(response.reason)
        return from_message(Entity, response.entity[0])
