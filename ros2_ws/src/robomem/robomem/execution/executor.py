"""Decides whether a skill may run, runs it once, and reports what was measured."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping

from robomem.config import ExecutorConfig, RobotConfig
from robomem.execution.arm import GuardedArm
from robomem.execution.back_end import BackEnd
from robomem.execution.direct import Direct
from robomem.execution.driver import Driver
from robomem.execution.fault import SkillFaultError
from robomem.records import Attempt, SkillError, SkillResult
from robomem.robot.transforms import to_pose

_RESULTS_KEPT = 1000


class Executor:
    """`run` blocks; the other methods are called from other threads."""

    def __init__(
        self,
        robot: RobotConfig,
        driver: Driver,
        *,
        stepped: bool,
        clock: Callable[[], float] = time.monotonic,
        config: ExecutorConfig | None = None,
        back_ends: Mapping[str, Callable[[GuardedArm], BackEnd]] | None = None,
    ) -> None:
        """`back_ends` builds each that `config` names, but `direct`."""
        self._config = config or ExecutorConfig(kind="direct")
        self._arm = GuardedArm(
            robot, driver, stepped=stepped, raise_if_interrupted=self._raise_if_interrupted
        )
        self._stale_after_s = robot.stale_after_s
        self._clock = clock
        self._one_at_a_time = threading.Lock()
        self._results: OrderedDict[str, SkillResult] = OrderedDict()
        self._stopped_because = ""
        self._newest_epoch = self._running_epoch = 0
        self._supervisor_heard_s = clock()
        self._cancelled: Callable[[], bool] = lambda: False
        self._back_ends: dict[str, BackEnd] = {"direct": Direct(robot, self._arm)}
        self._back_ends |= {name: build(self._arm) for name, build in (back_ends or {}).items()}

    def stop(self, reason: str) -> None:
        """Brake, and refuse every skill until `release`."""
        self._stopped_because = self._stopped_because or reason

    def release(self) -> None:
        self._stopped_because = ""

    def hear(self, epoch: int) -> None:
        """A sign of life from a supervisor. A newer one ends the authority of all before it."""
        if epoch >= self._newest_epoch:
            self._newest_epoch, self._supervisor_heard_s = epoch, self._clock()

    def run(self, attempt: Attempt, epoch: int, cancelled: Callable[[], bool] = lambda: False) -> SkillResult:
        self.hear(epoch)
        with self._one_at_a_time:
            if attempt.attempt_id not in self._results:
                self._running_epoch, self._cancelled = epoch, cancelled
                self._results[attempt.attempt_id] = self._measure(self._try(attempt))
                if len(self._results) > _RESULTS_KEPT:
                    self._results.popitem(last=False)
            return self._results[attempt.attempt_id]

    def _try(self, attempt: Attempt) -> SkillResult:
        back_end, chunks = self._back_ends[self._config.back_end_for(attempt.skill.kind)], 0
        try:
            self._raise_if_interrupted()
            try:
                back_end.run(attempt.skill)
            finally:
                chunks = back_end.chunks
        except SkillFaultError as fault:
            if fault.code == SkillError.SAFETY_VIOLATION:
                self.stop(str(fault))
            return SkillResult(error_code=fault.code, message=str(fault), chunks=chunks)
        return SkillResult(chunks=chunks)

    def _measure(self, result: SkillResult) -> SkillResult:
        try:
            return result.but(
                stamp_ns=self._arm.read().stamp_ns,
                tool_pose=to_pose(self._arm.kinematics.tool_pose(self._arm.q)),
                gripper_width_m=self._arm.gripper_width_m,
            )
        except SkillFaultError as fault:
            return result if result.error_code else result.but(error_code=fault.code, message=str(fault))

    def _raise_if_interrupted(self) -> None:
        if self._stopped_because:
            raise SkillFaultError(SkillError.STOPPED, self._stopped_because)
        if self._running_epoch < self._newest_epoch:
            raise SkillFaultError(SkillError.OLD_EPOCH, "a newer supervisor has taken over")
        if self._cancelled():
            raise SkillFaultError(SkillError.CANCELLED, "cancelled")
        if self._clock() - self._supervisor_heard_s > self._stale_after_s:
            raise SkillFaultError(SkillError.PEER_LOST, "the supervisor has fallen silent")
