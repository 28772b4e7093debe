"""One episode: a world and the stack in a ROS domain of their own, one task, and the scorer's verdict."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from robomem.config import Config
from robomem.errors import PeerLostError, RobomemError
from robomem.models import check_settings
from robomem.records import SECOND_NS, Event, Usage
from robomem_eval.client import ScoringClient
from robomem_eval.folders import records_in
from robomem_eval.outcome import EpisodeResult, Kind, kind_of
from robomem_ros import graph
from robomem_ros.client import Client
from robomem_ros.convert import from_time
from robomem_ros.folders import claimed, setting_aside
from robomem_ros.names import UNWRITABLE
from robomem_ros.network import private_domain
from robomem_ros.processes import Processes
from robomem_sim.catalog import fitted, prepare
from robomem_sim.worlds.maniskill.tasks import Unopened

_START_LIMIT_S = 120.0
_NAMING_LIMIT_S = 300.0
_OPENING_LIMIT_S = 1800.0  # a world may first have to make a long demonstration, on a CPU
_TASK_LIMIT_S = 900.0  # apart from a model's thinking, which has limits of its own


class _OverError(Exception):
    """The episode ends here, though its task has not."""


class Episode:
    """Set `abandoned` to end it from another thread."""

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
        self.scenario = prepare(config.simulation)
        config = fitted(config)
        check_settings(config)  # a missing setting is refused before anything starts
        self.abandoned = threading.Event()
        self._config = config.but(network="localhost")
        self._composed, self._video, self._bag = composed, video, bag
        self._limit_s = limit_s
        self._client: ScoringClient | None = None
        self.stale_motion_rad = 0.0  # known once it has been run

    def glitch(self, kind: str, duration_s: float) -> None:
        """Makes the running world misbehave."""
        if self._client:
            self._client.glitch(kind, duration_s)

    def run(
        self,
        folder: Path,
        on_start: Callable[[int, Processes], None] = lambda domain, processes: None,
        on_event: Callable[[Event, Client], None] = lambda event, client: None,
        *,
        spread: bool = False,
    ) -> EpisodeResult:
        if self._config.planner.replay == str(folder.resolve()):
            raise RobomemError(f"{folder} is being replayed; give --out another folder")
        with (
            claimed(folder),
            private_domain() as domain,
            Processes(self._describe(folder, spread), folder, domain=domain) as processes,
            ScoringClient(self._config, domain) as client,
        ):
            try:
                self._wait_for_stack(processes, client)
                self._client = client
                on_start(domain, processes)
                if fault := self._wait_for_names(processes, client):
                    return self._unplayed("failed", fault, "perception")
                return self._play(processes, client, on_event)
            except (ChildProcessError, PeerLostError, _OverError) as error:
                return self._unplayed("crashed", str(error), "crash")
            finally:
                self._client = None

    def _describe(self, folder: Path, spread: bool) -> list[graph.Process]:
        video = graph.VIDEO if self._video else ""
        with setting_aside(folder, records_in(folder)):
            return graph.describe(
                self._config, folder, composed=self._composed, video=video, bag=self._bag, spread=spread
            )

    def _wait_for_stack(self, processes: Processes, client: ScoringClient) -> None:
        limit_s = _OPENING_LIMIT_S if isinstance(self.scenario, Unopened) else _START_LIMIT_S
        deadline = time.monotonic() + limit_s
        while time.monotonic() < deadline and not self.abandoned.wait(0.02):
            processes.tend()
            with suppress(PeerLostError):
                recorded = not self._bag or client.is_recording()
                if client.ready and recorded and client.score().running:
                    return
        raise _OverError(f"the stack did not start within {limit_s:.0f} s")

    def _wait_for_names(self, processes: Processes, client: ScoringClient) -> str:
        """Wait while the world's operator clicks on things and names them. Return why that failed, if so."""
        deadline = time.monotonic() + _NAMING_LIMIT_S
        while time.monotonic() < deadline:
            with suppress(PeerLostError):
                if (score := client.score()).named:
                    return str(score.naming_fault)
            processes.tend()
            if self.abandoned.wait(0.02):
                break
        raise _OverError(f"the operator's names were not taken within {_NAMING_LIMIT_S:.0f} s")

    def _unplayed(self, status: str, cause: str, kind: Kind) -> EpisodeResult:
        name, seed = self.scenario.name, self.scenario.seed
        return EpisodeResult(
            scenario=name, seed=seed, success=False, status=status, cause=cause, cause_kind=kind
        )

    def _play(
        self, processes: Processes, client: ScoringClient, on_event: Callable[[Event, Client], None]
    ) -> EpisodeResult:
        start_s, before = time.monotonic(), client.score()
        attended_s, acting_since_s, left_s = start_s, start_s, self._limit_s

        def attend() -> None:
            """The episode plays the operator, who says go after the show and answers nothing else."""
            nonlocal attended_s, acting_since_s, left_s
            processes.tend()
            processes.require_room()
            task, now_s = client.task, time.monotonic()
            status = task.status
            if status != "planning" or self._config.planner.kind != "vlm":
                left_s -= now_s - attended_s
            attended_s = now_s
            needs_operator = status in ("review", "paused") and not task.reason.startswith(UNWRITABLE)
            if needs_operator or self.abandoned.is_set() or left_s < 0:
                raise _OverError
            with suppress(PeerLostError):
                if status == "watching" and client.score().show_over:
                    client.answer("continue")
                    acting_since_s = now_s
                elif isinstance(self.scenario, Unopened) and client.score().ending:
                    raise _OverError

        brief = before if isinstance(self.scenario, Unopened) else self.scenario
        if not brief.instruction:
            raise RobomemError(
                "this task does not describe itself; start it with `up`, and word it with `do`"
            )
        rollout_id = client.begin(processes, brief.instruction, watch_first=brief.has_show)
        with suppress(_OverError):
            for event in client.follow(rollout_id, attend):
                on_event(event, client)
        wall_s, task, score = time.monotonic() - start_s, client.task, client.score()
        claimed, events = task.status == "succeeded", client.events(rollout_id)
        usage, self.stale_motion_rad = Usage.of(events), score.stale_motion_rad
        repairs = [event.timestamp_ns for event in events if event.event_type == "repair_queued"]
        status = score.ending or ("timeout" if left_s < 0 else task.status)
        cause = "; ".join(score.faults) if claimed or score.ending else task.reason
        success = score.success and (claimed or score.ending == "solved")
        stack_s = start_s + wall_s - acting_since_s - score.simulator_s
        kind = kind_of(
            status,
            cause,
            lost_track=any(event.event_type == "identity_lost" for event in events),
            by_planner=any(event.event_type == "note" and event.summary == cause for event in events),
        )
        return EpisodeResult(
            scenario=self.scenario.name,
            seed=self.scenario.seed,
            success=success,
            false_success=claimed and not score.success,
            status=status,
            cause=cause,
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
            stack_ms_a_step=round(stack_s * 1000 / score.steps, 1) if score.steps else None,
            simulated_s=round(score.elapsed_s - before.elapsed_s, 2),
            wall_s=round(wall_s, 2),
        )


def _latencies(disturbed_ns: Sequence[int], repaired_ns: Sequence[int]) -> tuple[float, ...]:
    """For each disturbance that a repair followed before the next one."""
    latencies = []
    for start_ns, end_ns in zip(disturbed_ns, [*disturbed_ns[1:], 2**63], strict=False):
        if following := [stamp_ns for stamp_ns in repaired_ns if start_ns <= stamp_ns < end_ns]:
            latencies.append((following[0] - start_ns) / SECOND_NS)
    return tuple(latencies)
