"""The simulated operator, who clicks on each thing that is `called` something and says its name."""

import math
import time
from collections.abc import Callable
from typing import Any

from robomem.errors import RobomemError
from robomem_interfaces.srv import NameThing
from robomem_ros.nodes.base import StackNode
from robomem_sim.world import Click, World

_LOOK_S = 1.0  # of world time: the stack sees the table for this long before the first click
_RETRY_S = 0.3
_TRIES = 10  # for each thing
_ANSWER_S = 30.0  # of wall time; an observer that was restarted never answers


class SimulatedOperator:
    """Names things through the public `name` service, as `robomem name` does. It never blocks the world."""

    def __init__(self, node: StackNode, on_answer: Callable[[], None]) -> None:
        self._node, self._on_answer = node, on_answer
        self._client: Any = None
        self._asked: tuple[Click, Any, float] | None = None  # with the coming answer, and when it was sent
        self._left = self._refusals = 0
        self._due_s = math.inf
        self.fault = ""  # why the operator gave up

    @property
    def is_over(self) -> bool:
        return not self._left

    def begin(self, world: World) -> None:
        try:
            self._left = len(world.clicks())
        except RobomemError as error:
            self._give_up(str(error))
        if self._left:
            self._client = self._node.create_client(NameThing, "name")

    def tick(self, world: World) -> bool:
        """Take any answer and make the next click. Return whether world time must pass first."""
        self._due_s = world.time_s + _LOOK_S if math.isinf(self._due_s) else self._due_s
        if self._asked:
            self._listen(world, *self._asked)
        if self.is_over or self._asked:
            return False
        if world.time_s >= self._due_s and self._client.service_is_ready():
            self._click(world)
        return not self.is_over and world.time_s < self._due_s

    def _click(self, world: World) -> None:
        try:
            click = world.clicks()[-self._left]
        except RobomemError as error:  # a passer-by's arm is in the way
            self._try_later(world, str(error))
            return
        x, y = click.pixel
        answer = self._client.call_async(NameThing.Request(name=click.name, camera=click.camera, x=x, y=y))
        answer.add_done_callback(lambda _: self._on_answer())
        self._asked = (click, answer, time.monotonic())

    def _listen(self, world: World, click: Click, answer: Any, sent_s: float) -> None:
        if answer.done():
            error = answer.result().error
        elif time.monotonic() - sent_s > _ANSWER_S:
            self._client.remove_pending_request(answer)
            error = "the stack does not answer"
        else:
            return
        self._asked = None
        if error:
            self._try_later(world, f"the operator could not name the {click.name}: {error}")
        else:
            self._left, self._refusals = self._left - 1, 0

    def _try_later(self, world: World, cause: str) -> None:
        self._refusals, self._due_s = self._refusals + 1, world.time_s + _RETRY_S
        if self._refusals >= _TRIES:
            self._give_up(cause)

    def _give_up(self, cause: str) -> None:
        self._left, self.fault = 0, cause
        self._node.get_logger().error(cause)
