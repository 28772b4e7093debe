"""The executor node: runs skills, and serves the stop, which works without any other node."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from std_msgs.msg import UInt64
from std_srvs.srv import Trigger

from robomem.config import Config
from robomem.config.executor import BUILT_IN
from robomem.execution import Executor
from robomem.execution.fault import SkillFaultError
from robomem.execution.latch import Latch
from robomem.records import Attempt
from robomem_internal_interfaces.action import RunSkill
from robomem_ros.conversions.records import from_message, to_message
from robomem_ros.drivers.arms.driver import RosDriver
from robomem_ros.names import RELIABLE
from robomem_ros.nodes.base import StackNode
from robomem_ros.nodes.health import Health

_HEARTBEAT_S = 0.25
_STOP_FILE = Path("stopped.txt")  # in the run's folder


class ExecutorNode(StackNode):
    def __init__(self, config: Config) -> None:
        super().__init__("executor", config)
        self._driver, self._latch = RosDriver(self), Latch(None if config.simulation else _STOP_FILE)
        self._skills = Executor(
            config.robot,
            self._driver,
            stepped=config.stepped,
            config=config.executor,
            back_ends={
                name: partial(import_module(f"robomem_ros.back_ends.{name}").build, self)
                for name in config.executor.back_ends.intersection(BUILT_IN) - {"direct"}
            },
            latch=self._latch,
        )
        self._seen_stamp = Time()
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._goals: list[Any] = []
        self.create_subscription(
            UInt64, self.internal("epoch"), lambda beat: self._skills.hear(beat.data), RELIABLE
        )
        self.create_subscription(Time, self.internal("seen"), self._on_seen, RELIABLE)
        self.create_service(Trigger, "stop", self._stop)
        self.create_service(Trigger, self.internal("is_stopped"), self._is_stopped)
        self.create_service(Trigger, self.internal("release"), self._release)
        self.create_timer(_HEARTBEAT_S, self._beat)
        ActionServer(
            self,
            RunSkill,
            self.internal("run_skill"),
            self._run,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
            result_timeout=10,  # every status message lists all goals that are kept
        )

    def health(self) -> Health:
        values = {"back_end": self.config.executor.kind, "dry_run": self.config.executor.dry_run}
        if self._latch.reason:
            return Health(self._latch.reason, "WARN", values)
        try:
            self._driver.read()
        except SkillFaultError as fault:
            return Health(str(fault), "ERROR", values)
        return Health("runs a skill" if self._goals else "ready", values=values)

    def prepare_shutdown(self) -> None:
        self._skills.stop("the executor was shut down", lasting=False)
        self._worker.submit(lambda: None).result()

    async def _run(self, goal: Any) -> Any:
        attempt = from_message(Attempt, goal.request.attempt)
        self._skills.hear(goal.request.epoch)
        self._goals.append(goal)
        work = self._worker.submit(
            self._skills.run, attempt, goal.request.epoch, lambda: goal.is_cancel_requested
        )
        try:
            result = await self.result_of(work)
        finally:
            self._goals.remove(goal)
        if goal.is_cancel_requested:
            goal.canceled()
        elif result.error_code:
            goal.abort()
        else:
            goal.succeed()
        return to_message(RunSkill.Result, result, error_code=int(result.error_code))

    def _on_seen(self, stamp: Time) -> None:
        if stamp != self._seen_stamp or self.config.stepped:  # a frozen camera may repeat its last image
            self._skills.see()
        self._seen_stamp = stamp

    def _beat(self) -> None:
        for goal in self._goals:
            goal.publish_feedback(RunSkill.Feedback())

    def _stop(self, *_: Any) -> Any:
        self._skills.stop("stopped by the operator")
        return Trigger.Response(success=True, message="The arm is stopped until `robomem continue`.")

    def _is_stopped(self, *_: Any) -> Any:
        return Trigger.Response(success=self._skills.is_stopped)

    def _release(self, *_: Any) -> Any:
        self._skills.release()
        return Trigger.Response(success=True)
