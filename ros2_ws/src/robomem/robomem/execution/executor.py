"""Decides whether a skill may run, runs it once, and reports what was measured."""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping

from robomem import plugins
from robomem.config import ExecutorConfig, RobotConfig
from robomem.config.executor import BUILT_IN
from robomem.execution.arm import GuardedArm
from robomem.execution.back_end import BackEnd
from robomem.execution.direct import DirectPaths
from robomem.execution.driver import Driver
from robomem.execution.fault import SkillFaultError
from robomem.execution.latch import Latch
from robomem.execution.scripted import ScriptedBackEnd
from robomem.records import ARM, Attempt, Skill, SkillError, SkillResult
from robomem.robot.transforms import to_pose

_RESULTS_KEPT = 1000


class Executor:
    """Runs one skill at a time on its back end, and stops it when a watchdog or an operator says so.

    `run` blocks; the other methods are called from other threads.
    """

    def __init__(
        self,
        robot: RobotConfig,
        driver: Driver,
        *,
        stepped: bool,
        clock: Callable[[], float] = time.monotonic,
        config: ExecutorConfig | None = None,
        back_ends: Mapping[str, Callable[[GuardedArm], BackEnd]] | None = None,
        latch: Latch | None = None,
    ) -> None:
        """Build the back ends.

        `back_ends` has a factory for each in `config`, other than `direct` and plugins.
        """
        self._config = config or ExecutorConfig(kind="direct")
        self._arm = GuardedArm(
            robot,
            driver,
            stepped=stepped,
            raise_if_interrupted=self._raise_if_interrupted,
            clock=clock,
            dry_run=self._config.dry_run,
        )
        self._stale_after_s = robot.stale_after_s
        self._clock = clock
        self._latch = latch or Latch()
        self._one_at_a_time = threading.Lock()
        self._results: OrderedDict[str, SkillResult] = OrderedDict()
        self._newest_epoch = self._running_epoch = 0
        self._supervisor_heard_s = self._images_seen_s = clock()
        self._cancelled: Callable[[], bool] = lambda: False
        direct = ScriptedBackEnd(robot, self._arm, DirectPaths(robot, self._arm))
        self._back_ends: dict[str, BackEnd] = {"direct": direct}
        self._back_ends |= {name: build(self._arm) for name, build in (back_ends or {}).items()}
        for name in self._config.back_ends.difference(BUILT_IN, self._back_ends):
            self._back_ends[name] = plugins.load(plugins.BACK_ENDS, name)(self._arm, direct)

    @property
    def is_stopped(self) -> bool:
        return bool(self._latch.reason)

    def stop(self, reason: str, *, lasting: bool = True) -> None:
        """Brake, and refuse every skill until `release`. `lasting`: after a restart too."""
        self._latch.close(reason, lasting=lasting)

    def release(self) -> None:
        self._latch.open()

    def hear(self, epoch: int) -> None:
        """Note a heartbeat from a supervisor. A newer epoch ends the authority of all earlier ones."""
        if epoch >= self._newest_epoch:
            self._newest_epoch, self._supervisor_heard_s = epoch, self._clock()

    def see(self) -> None:
        """Note that the cameras have sent a new image, for the watchdog."""
        self._images_seen_s = self._clock()

    def run(self, attempt: Attempt, epoch: int, cancelled: Callable[[], bool] = lambda: False) -> SkillResult:
        """Run an attempt, and return what was measured.

        An attempt that has run already gets the same result.
        """
        self.hear(epoch)
        with self._one_at_a_time:
            if attempt.attempt_id not in self._results:
                self._running_epoch, self._cancelled = epoch, cancelled
                result = self._results[attempt.attempt_id] = self._measure(self._try(attempt.skill))
                if result.error_code == SkillError.SAFETY_VIOLATION:
                    self.stop(result.message)
                if len(self._results) > _RESULTS_KEPT:
                    self._results.popitem(last=False)
            return self._results[attempt.attempt_id]

    def _try(self, skill: Skill) -> SkillResult:
        back_end, chunks = self._back_ends[self._config.back_end_for(skill.kind)], 0
        try:
            self._raise_if_interrupted()
            if skill.arm != ARM:
                raise SkillFaultError(SkillError.UNSUPPORTED, f"there is no arm '{skill.arm}', only '{ARM}'")
            try:
                back_end.run(skill)
            finally:
                chunks = back_end.chunks
        except SkillFaultError as fault:
            return SkillResult(error_code=fault.code, message=str(fault), chunks=chunks)
        except Exception as error:  # the arm may have moved, so the attempt must have a result all the same
            logging.getLogger(__name__).exception("'%s' crashed", skill.kind)
            message = f"'{skill.kind}' crashed: {type(error).__name__}; see the executor's log"
            return SkillResult(error_code=SkillError.BACK_END_FAILED, message=message, chunks=chunks)
        if self._arm.dry_run and skill.kind not in ("wait", "retract"):
            message = f"dry run: '{skill.kind}' was planned and keeps every limit; nothing was sent"
            return SkillResult(error_code=SkillError.DRY_RUN, message=message, chunks=chunks)
        return SkillResult(chunks=chunks)

    def _measure(self, result: SkillResult) -> SkillResult:
        if self._arm.dry_run:
            self._arm.dry_run.reset()
        try:
            return result.but(
                stamp_ns=self._arm.read().stamp_ns,
                tool_pose=to_pose(self._arm.kinematics.tool_pose(self._arm.q)),
                gripper_width_m=self._arm.gripper_width_m,
            )
        except SkillFaultError as fault:
            return result if result.error_code else result.but(error_code=fault.code, message=str(fault))

    def _raise_if_interrupted(self) -> None:
        if reason := self._latch.reason:
            raise SkillFaultError(SkillError.STOPPED, reason)
        if self._running_epoch < self._newest_epoch:
            raise SkillFaultError(SkillError.OLD_EPOCH, "a newer supervisor has taken over")
        if self._cancelled():
            raise SkillFaultError(SkillError.CANCELLED, "cancelled")
        if self._clock() - self._supervisor_heard_s > self._stale_after_s:
            raise SkillFaultError(SkillError.PEER_LOST, "the supervisor has fallen silent")
        if self._clock() - self._images_seen_s > self._stale_after_s:
            raise SkillFaultError(SkillError.STALE_DATA, "no new images come from the cameras")
