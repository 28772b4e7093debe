"""The world node: runs a world in real time (paced), or only when the stack moves or holds (stepped)."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from builtin_interfaces.msg import Time
from trajectory_msgs.msg import JointTrajectory

from robomem.config import Config
from robomem.records import SECOND_NS
from robomem_interfaces.msg import Queue
from robomem_internal_interfaces.srv import Glitch, Score
from robomem_ros.conversions.records import from_time, to_message
from robomem_ros.names import LATCHED, RELIABLE, world_topics
from robomem_ros.nodes.base import StackNode
from robomem_sim.controller import Controller
from robomem_sim.glitches import Glitches
from robomem_sim.operator import SimulatedOperator
from robomem_sim.schema import ScenarioTask
from robomem_sim.sensors import Sensors
from robomem_sim.world import RenderedView, RobotSpec, World

_FRAME_S = 0.1
_JOINT_STATES_A_FRAME = 2  # when paced
_REPEAT_S = 0.25  # a waiting world repeats itself, for watchdogs and for nodes that have just started


class WorldNode(StackNode):
    def __init__(
        self,
        config: Config,
        build: Callable[[RobotSpec], World],
        *,
        has_show: bool,
        tasks: Sequence[ScenarioTask] = (),
    ) -> None:
        super().__init__("world", config)
        robot = config.robot
        self._build = build
        self._start_ns = time.time_ns() // SECOND_NS * SECOND_NS
        self._sensors = Sensors(self)
        self._arm = Controller(dict(zip(robot.joints, robot.home, strict=True)))
        self._gripper = Controller({robot.gripper.joint: robot.gripper.open_position})
        self._glitches = Glitches(robot, config.simulation.seed if config.simulation else 0)
        self._news = threading.Event()
        self._operator = SimulatedOperator(self, self._news.set)
        self._commands: list[tuple[Controller, JointTrajectory]] = []
        self._taken_ns = -1
        self._audience = False
        self._tasks = tasks
        self._asked_task = self._begun_task = self._ready_task = 0  # indices; each catches up with the last
        self._score = Score.Response()
        for controller, topic in zip((self._arm, self._gripper), world_topics(robot), strict=True):
            self.create_subscription(
                JointTrajectory, self.driver_topic(topic), partial(self._on_command, controller), RELIABLE
            )
        self.create_subscription(Time, self.internal("taken"), self._on_taken, RELIABLE)
        if has_show:
            self.create_subscription(Queue, "queue", self._on_queue, LATCHED)
        self.create_service(Score, self.internal("score"), self._on_score)
        self.create_service(Glitch, self.internal("glitch"), self._on_glitch)
        self.loops.append(self._run)

    @property
    def _origin_ns(self) -> int:
        return self._start_ns + self._glitches.clock_offset_ns

    def _run(self) -> None:
        world = self._build(RobotSpec.of(self.config.robot))  # its graphics context belongs to this thread
        try:
            self._arm.rest_at(world.joints())
            self._operator.begin(world)
            self._judge(world)
            (self._step if self.config.stepped else self._pace)(world)
        finally:
            world.close()

    def _pace(self, world: World) -> None:
        due_s, period_s = time.monotonic(), _FRAME_S / _JOINT_STATES_A_FRAME
        while not self.closing.is_set():
            for tick in range(_JOINT_STATES_A_FRAME):
                self._publish(self._stamp_ns(world.time_s), world.joints(), [] if tick else world.render())
                # A starved world slows, and does not rush.
                due_s = max(due_s + period_s, time.monotonic() - _FRAME_S)
                self.closing.wait(due_s - time.monotonic())
                self._take_commands(world)
                self._attend_to_naming(world)
                self._attend_to_tasks(world)
                self._advance(world, period_s)

    def _step(self, world: World) -> None:
        def has_motion() -> bool:
            self._take_commands(world)
            person_acts = self._attend_to_naming(world) or self._attend_to_tasks(world)
            return person_acts or self._arm.end_s > world.time_s + 1e-6

        shown = (self._stamp_ns(world.time_s), world.joints(), world.render())
        shown_ns = shown[0]
        while not self.closing.is_set():
            publish = partial(self._publish, *shown)
            before_ns, shown_ns = shown_ns, shown[0]
            publish()
            self._until(has_motion, publish)
            # While one frame is made, the camera node may have the last and the observer the one before.
            self._advance(world, _FRAME_S)
            shown = (self._stamp_ns(world.time_s), world.joints(), world.render())
            self._until(partial(self._is_taken, before_ns), publish)

    def _attend_to_naming(self, world: World) -> bool:
        """Return whether the operator waits for time to pass."""
        if self._operator.is_over or self._taken_ns < 0:
            return False
        waits = self._operator.tick(world)
        self._judge(world)
        return waits

    def _attend_to_tasks(self, world: World) -> bool:
        """Begin the task that has been asked about. Return whether its changes wait for time to pass."""
        if self._begun_task < self._asked_task:
            self._begun_task += 1
            world.next_task()
            self._judge(world)
        return self._ready_task < self._begun_task

    def _publish(self, stamp_ns: int, joints: Mapping[str, float], views: Sequence[RenderedView]) -> None:
        self._sensors.publish_joints(stamp_ns, joints)
        if views and (rival := self._glitches.rival_joints()):
            self._sensors.publish_rival_joints(stamp_ns, {**joints, **rival})
        for stamped in self._glitches.spoiled((stamp_ns, views)) if views else ():
            self._sensors.publish_views(*stamped)

    def _until(self, condition: Callable[[], bool], repeat: Callable[[], None]) -> None:
        repeat_at_s = time.monotonic() + _REPEAT_S
        while not condition() and not self.closing.is_set():
            self._news.wait(_REPEAT_S / 2)
            self._news.clear()
            if time.monotonic() > repeat_at_s:
                repeat()
                repeat_at_s = time.monotonic() + _REPEAT_S

    def _advance(self, world: World, duration_s: float) -> None:
        if self._audience and self._operator.is_over:
            world.start_show()
        self._glitches.tick(world.time_s, world.joints())
        world.advance(duration_s, self._targets)
        self._judge(world)

    def _targets(self, time_s: float) -> Mapping[str, float]:
        return {**self._arm.at(time_s), **self._gripper.at(time_s), **self._glitches.targets(time_s)}

    def _judge(self, world: World) -> None:
        score = world.score()
        stamps_ns = [self._stamp_ns(at_s) for at_s in score.disturbance_times_s]
        self._score = to_message(
            Score.Response,
            **vars(score),
            **self._report(),
            running=True,
            named=self._operator.is_over,
            naming_fault=self._operator.fault,
            disturbance_stamps_ns=stamps_ns,
            elapsed_s=world.time_s,
            stale_motion_rad=self._glitches.stale_motion_rad,
        )
        if score.ready:  # only now, so that nobody is given the score of the task before
            self._ready_task = self._begun_task

    def _report(self) -> dict[str, Any]:
        """Return more fields for the score. A subclass adds its own."""
        return {}

    def _take_commands(self, world: World) -> None:
        while self._commands:
            controller, trajectory = self._commands.pop(0)
            if not controller.accept(trajectory, world.time_s, self._origin_ns):
                self.get_logger().error(f"refused a trajectory for {', '.join(trajectory.joint_names)}")

    def _stamp_ns(self, time_s: float) -> int:
        return self._origin_ns + round(time_s * 1000) * 1_000_000

    def _is_taken(self, stamp_ns: int) -> bool:
        """Whether the stack has taken this frame, or is off for a restart and so is not waited for."""
        is_off = self._ready_task < self._asked_task and self._tasks[self._asked_task].restart
        return is_off or self._taken_ns >= stamp_ns

    def _on_score(self, request: Any, not_running: Any) -> Any:
        if request.task == self._ready_task + 1 < len(self._tasks):
            self._asked_task = request.task
            self._news.set()
        return self._score if request.task <= self._ready_task else not_running

    def _on_command(self, controller: Controller, trajectory: JointTrajectory) -> None:
        self._commands.append((controller, trajectory))
        self._news.set()

    def _on_glitch(self, request: Any, response: Any) -> Any:
        self._glitches.start(request.fault, request.duration_s)
        return response

    def _on_taken(self, stamp: Time) -> None:
        self._taken_ns = from_time(stamp)
        self._news.set()

    def _on_queue(self, queue: Any) -> None:
        """Let the show begin once the robot says that it is watching."""
        self._audience |= queue.status == "watching"
