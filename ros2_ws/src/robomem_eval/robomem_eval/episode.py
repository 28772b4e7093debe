"""One episode: a world and the stack in a ROS domain of their own, its tasks, and the scorer's verdict."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from robomem.config import Config
from robomem.errors import PeerLostError, RobomemError
from robomem.models import check_settings
from robomem.records import SECOND_NS, Event, Task, Usage
from robomem.records.task_errors import last_error
from robomem.report.labels import SCORES, Label, add_label
from robomem_eval.client import ScoringClient
from robomem_eval.folders import records_in
from robomem_eval.outcome import EpisodeResult, FailureKind, failure_kind
from robomem_ros.client import Client
from robomem_ros.conversions.records import from_time
from robomem_ros.launching import graph
from robomem_ros.launching.folders import locked_folder, setting_aside
from robomem_ros.launching.network import private_domain
from robomem_ros.launching.processes import Processes
from robomem_ros.names import UNWRITABLE
from robomem_sim.area import Area
from robomem_sim.catalog import fitted, prepare
from robomem_sim.schema import ScenarioTask
from robomem_sim.worlds.maniskill.tasks import UnstartedTask

_START_LIMIT_S = 120.0
_PERSON_LIMIT_S = 300.0  # for naming things, or for the changes before a task
_OPENING_LIMIT_S = 1800.0  # a world may first have to make a long demonstration, on a CPU
_TASK_LIMIT_S = 900.0  # apart from a model's thinking, which has limits of its own

OnEvent = Callable[[Event, Client], None]
OnTask = Callable[[int, Sequence[ScenarioTask]], None]  # the index of the one that begins, and all


class _EpisodeOverError(Exception):
    """The episode ends here, though its task has not."""


class Episode:
    """Runs one scenario with one seed, and scores it. Set `abandoned` to end it from another thread."""

    def __init__(
        self,
        config: Config,
        *,
        composed: bool = True,
        video: bool = False,
        bag: bool = False,
        limit_s: float = _TASK_LIMIT_S,
    ) -> None:
        assert config.simulation is not None
        self.scenario = prepare(config.simulation, Area.of(config.robot))
        config = fitted(config)
        check_settings(config)  # a missing setting is refused before anything starts
        self.abandoned = threading.Event()
        self._config = config.but(network="localhost")
        self._composed, self._video, self._bag = composed, video, bag
        self._limit_s = limit_s
        self._client: ScoringClient | None = None
        self._index = 0  # of the task under way
        self._verdicts: list[Label] = []
        self.stale_motion_rad = 0.0  # known once it has been run

    def glitch(self, kind: str, duration_s: float) -> None:
        """Have the running world inject a fault for so long."""
        if self._client:
            self._client.glitch(kind, duration_s)

    def run(
        self,
        folder: Path,
        on_start: Callable[[int, Processes], None] = lambda domain, processes: None,
        on_event: OnEvent = lambda event, client: None,
        *,
        on_task: OnTask = lambda index, tasks: None,
        spread: bool = False,
    ) -> EpisodeResult:
        """Start the world and the stack in the folder, play the tasks, and return the result."""
        if self._config.planner.replay == str(folder.resolve()):
            raise RobomemError(f"{folder} is being replayed; give --out another folder")
        with (
            locked_folder(folder),
            private_domain() as domain,
            Processes(self._describe(folder, spread), folder, domain=domain) as processes,
            ScoringClient(self._config, domain) as client,
        ):
            try:
                self._index, self._verdicts = 0, []
                self._wait_for_stack(processes, client)
                self._client = client
                on_start(domain, processes)
                self._wait(
                    processes,
                    lambda: client.score().named,
                    _PERSON_LIMIT_S,
                    "the operator's names were not taken",
                )
                if fault := client.score().naming_fault:
                    result = self._unplayed("failed", fault, "perception")
                else:
                    result = self._play(processes, client, on_event, on_task)
            except (ChildProcessError, PeerLostError, _EpisodeOverError) as error:
                result = self._unplayed("crashed", str(error), "crash")
            finally:
                self._client = None
        for verdict in self._verdicts:  # only now, as they tell of the world
            add_label(folder, verdict, SCORES)
        return self._with_failed_task(result)

    def _describe(self, folder: Path, spread: bool) -> list[graph.Process]:
        video = graph.VIDEO if self._video else ""
        with setting_aside(folder, records_in(folder)):
            return graph.describe(
                self._config, folder, composed=self._composed, video=video, bag=self._bag, spread=spread
            )

    def _wait_for_stack(self, processes: Processes, client: ScoringClient) -> None:
        def is_up() -> bool:
            return client.ready and (not self._bag or client.is_recording()) and client.score().running

        limit_s = _OPENING_LIMIT_S if isinstance(self.scenario, UnstartedTask) else _START_LIMIT_S
        self._wait(processes, is_up, limit_s, "the stack did not start")

    def _wait(self, processes: Processes, condition: Callable[[], bool], limit_s: float, fault: str) -> None:
        deadline = time.monotonic() + limit_s
        while time.monotonic() < deadline and not self.abandoned.wait(0.02):
            processes.restart_dead()
            with suppress(PeerLostError):
                if condition():
                    return
        raise _EpisodeOverError(f"{fault} within {limit_s:.0f} s")

    def _unplayed(self, status: str, cause: str, kind: FailureKind | None) -> EpisodeResult:
        name, seed = self.scenario.name, self.scenario.seed
        return EpisodeResult(
            scenario=name, seed=seed, success=False, status=status, cause=cause, cause_kind=kind
        )

    def _with_failed_task(self, result: EpisodeResult) -> EpisodeResult:
        if result.success:
            return result
        result = result.but(failed_task=self._index + 1)
        if isinstance(self.scenario, UnstartedTask) or len(tasks := self.scenario.tasks) == 1:
            return result
        which = f'task {self._index + 1} of {len(tasks)}, "{tasks[self._index].instruction}"'
        return result.but(cause=": ".join(filter(None, (which, result.cause))))

    def _play(
        self, processes: Processes, client: ScoringClient, on_event: OnEvent, on_task: OnTask
    ) -> EpisodeResult:
        """Run the tasks in order, up to the first that does not succeed."""
        start_s, before = time.monotonic(), client.score()
        if not isinstance(self.scenario, UnstartedTask):
            tasks, has_show = self.scenario.tasks, self.scenario.has_show
        elif before.instruction:
            tasks, has_show = (ScenarioTask(instruction=before.instruction),), before.has_show
        else:
            raise RobomemError(
                "this task does not describe itself; start it with `up`, and word it with `do`"
            )
        events: list[Event] = []
        for index, task in enumerate(tasks):
            self._index = index
            if index:
                self._prepare(processes, client, task)
                for event in client.events(events[-1].trajectory_id, after=events[-1].event_id):
                    on_event(event, client)
                if (score := client.score(index)).ending:
                    return self._unplayed(score.ending, "; ".join(score.faults), None)
            on_task(index, tasks)
            rollout_id = client.begin(processes, task.instruction, watch_first=has_show and not index)
            timed_out, acting_since_s = self._attend(processes, client, rollout_id, on_event)
            end_s, ended, score = time.monotonic(), client.task, client.score(index)
            events += client.events(rollout_id)
            self._verdicts.append(_verdict(rollout_id, score))
            if ended.status != "succeeded" or not score.success:
                break
        self.stale_motion_rad = score.stale_motion_rad
        stack_s = end_s - (acting_since_s or start_s) - score.simulator_s
        return self._result(ended, score, events, timed_out=timed_out).but(
            stack_ms_a_step=round(stack_s * 1000 / score.steps, 1) if score.steps else None,
            simulated_s=round(score.elapsed_s - before.elapsed_s, 2),
            wall_s=round(end_s - start_s, 2),
        )

    def _prepare(self, processes: Processes, client: ScoringClient, task: ScenarioTask) -> None:
        """Have the world make the changes before the task, with the stack off if it is to restart."""
        with processes.stack_ended() if task.restart else nullcontext():
            self._wait(
                processes,
                lambda: client.score(self._index).running,
                _PERSON_LIMIT_S,
                "the changes were not made",
            )
        if task.restart:
            self._wait(processes, client.has_memory, _START_LIMIT_S, "the stack did not start again")
            self._wait_for_stack(processes, client)

    def _attend(
        self, processes: Processes, client: ScoringClient, rollout_id: str, on_event: OnEvent
    ) -> tuple[bool, float | None]:
        """Follow the task as an operator who says go after the show, and answers nothing else.

        Return whether the task ran out of time, and when the operator said go.
        """
        attended_s, left_s = time.monotonic(), self._limit_s
        go_s: float | None = None

        def attend() -> None:
            nonlocal attended_s, go_s, left_s
            processes.restart_dead()
            processes.require_disk_space()
            task, now_s = client.task, time.monotonic()
            status = task.status
            if status != "planning" or self._config.planner.kind != "vlm":
                left_s -= now_s - attended_s
            attended_s = now_s
            needs_operator = status in ("review", "paused") and not task.reason.startswith(UNWRITABLE)
            if needs_operator or self.abandoned.is_set() or left_s < 0:
                raise _EpisodeOverError
            with suppress(PeerLostError):
                if status == "watching" and client.score().show_over:
                    client.answer("continue")
                    go_s = now_s
                elif isinstance(self.scenario, UnstartedTask) and client.score().ending:
                    raise _EpisodeOverError

        with suppress(_EpisodeOverError):
            for event in client.follow(rollout_id, attend):
                on_event(event, client)
        return left_s < 0, go_s

    def _result(self, task: Task, score: Any, events: Sequence[Event], *, timed_out: bool) -> EpisodeResult:
        """Build the episode's result: the outcome of the last task that was run, and the counts of all."""
        claimed, usage = task.status == "succeeded", Usage.of(events)
        repairs = [event.timestamp_ns for event in events if event.event_type == "repair_queued"]
        status = score.ending or ("timeout" if timed_out else task.status)
        cause = "; ".join(score.faults) if claimed or score.ending else task.reason
        success = score.success and (claimed or score.ending == "solved")
        own = [event for event in events if event.trajectory_id == task.rollout_id]
        error = None if claimed else last_error(own)
        kind = failure_kind(
            status,
            error,
            lost_track=any(event.event_type == "identity_lost" for event in own),
            in_order=not isinstance(self.scenario, UnstartedTask)
            and any(t.history for t in self.scenario.tasks),
        )
        return EpisodeResult(
            scenario=self.scenario.name,
            seed=self.scenario.seed,
            success=success,
            false_success=claimed and not score.success,
            status=status,
            cause=cause,
            error_code=error,
            cause_kind=None if success else kind,
            disturbances_fired=score.disturbances_fired,
            repairs=len(repairs),
            repair_latencies_s=_latencies([from_time(stamp) for stamp in score.disturbance_stamps], repairs),
            model_calls=usage.model_calls,
            images=usage.images,
            tokens=usage.tokens,
            cached_tokens=usage.cached_tokens,
            tokens_estimated=usage.estimated,
            chunks=sum(int(event.metadata.get("chunks", 0)) for event in events),
            task_note=self._config.planner.kind == "vlm" and bool(self._config.planner.task_note),
            steps=score.steps,
        )


def _verdict(rollout_id: str, score: Any) -> Label:
    note = "; ".join(score.faults)
    return Label(rollout_id=rollout_id, verdict="success" if score.success else "failure", note=note)


def _latencies(disturbed_ns: Sequence[int], repaired_ns: Sequence[int]) -> tuple[float, ...]:
    """Return the seconds from each disturbance to its repair, where that came before the next one."""
    latencies = []
    for start_ns, end_ns in zip(disturbed_ns, [*disturbed_ns[1:], 2**63], strict=False):
        if following := [stamp_ns for stamp_ns in repaired_ns if start_ns <= stamp_ns < end_ns]:
            latencies.append((following[0] - start_ns) / SECOND_NS)
    return tuple(latencies)
