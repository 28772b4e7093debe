"""One episode with one fault, and what must hold afterwards."""

import shutil
import sqlite3
import threading
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, Literal

import yaml

from robomem.config import Config
from robomem.errors import RobomemError
from robomem.files import validate
from robomem.memory import MemoryReader
from robomem.records import Event
from robomem_eval.episode import Episode
from robomem_eval.outcome import EpisodeResult
from robomem_eval.stress.faults import FAULTS, RunningEpisode
from robomem_eval.stress.servers import TIMEOUT_S
from robomem_eval.stress.verdict import TrialRecord, TrialResult, judge
from robomem_ros.launching import graph
from robomem_ros.launching.processes import Processes

Plant = Literal["lost-event", "false-claim", "no-watchdog"]

_LIMIT_S = 240.0
_NEVER_S = 10.0  # longer than any fault of a sensor
# A pick or a place of this arm outlasts the time in which it must stop, so one that goes on is seen to.
_SLOW_ARM = {"speed_fraction": 0.4, "approach_speed_m_s": 0.15}
_TASKS = (
    {
        "instruction": "Put the red block in the bowl.",
        "goal": [["inside", "red", "bowl"]],
    },
    {
        "instruction": "Put the red block in the bowl, then put the bowl on the tray.",
        "goal": [["inside", "red", "bowl"], ["at", "bowl", "tray"]],
    },
    {
        "instruction": "Put the red block on the tray twice.",
        "disturbances": [],
        "history": [{"relation": ["on", "red", "tray"], "times": 2}],
    },
)
_OBJECTS = [
    {"id": "red", "shape": "block", "color": "red"},
    {"id": "bowl", "shape": "bowl", "color": "white"},
    {"id": "tray", "shape": "tray", "color": "blue"},
]


@dataclass
class Trial:
    fault: str
    seed: int
    plant: Plant | None = None

    def __post_init__(self) -> None:
        self.abandoned = threading.Event()
        self._fault, self._chance = FAULTS[self.fault], Random(f"stress {self.seed}")
        self._acknowledged: list[str] = []
        self._struck = bool(self._fault.lasting)

    def run(self, config: Config, folder: Path) -> TrialResult:
        with self._fault.server() as port, TemporaryDirectory(prefix="robomem-scenario-") as elsewhere:
            scenario = Path(elsewhere, "scenario.yaml")
            episode = Episode(self._configured(config, scenario, port), composed=False, limit_s=_LIMIT_S)
            episode.abandoned = self.abandoned
            result = self._play(episode, folder)
            shutil.copy(scenario, folder)  # only now that no node can read it
        if self.plant == "lost-event":
            with closing(sqlite3.connect(folder / graph.DATABASE)) as database, database:
                database.execute("DELETE FROM events WHERE event_id = ?", self._acknowledged[-1:])
        try:
            with MemoryReader(folder / graph.DATABASE) as memory:
                stored, check = memory.events(), memory.check()
        except RobomemError as error:
            stored, check = [], [str(error)]
        record = TrialRecord(
            result, self._struck, self._acknowledged, stored, check, episode.stale_motion_rad
        )
        return judge(self.fault, record)

    def _play(self, episode: Episode, folder: Path) -> EpisodeResult:
        skills = ("place",) if self._fault.in_hand else ("pick", "place") if self._fault.in_motion else ()
        delay_s, cues_left = self._chance.uniform(0, 0.4), self._chance.randint(1, 2 if skills else 8)
        strikes: list[threading.Timer] = []

        def strike(target: RunningEpisode) -> None:
            with suppress(OSError, RobomemError):  # the episode is over
                self._fault.strike(target)
                self._struck = True

        def on_start(_: int, processes: Processes) -> None:
            strikes.append(
                threading.Timer(delay_s, strike, [RunningEpisode(folder, processes, episode.glitch)])
            )

        def on_event(event: Event, _: object) -> None:
            nonlocal cues_left
            self._acknowledged.append(event.event_id)
            begins = event.event_type == "skill_started" and event.action_type in skills
            if begins if skills else event.event_type in ("skill_started", "skill_ended"):
                cues_left -= 1
                if cues_left == 0:
                    strikes[0].start()

        try:
            return episode.run(folder, on_start, on_event)
        except RobomemError as error:  # a node has given up for good
            return EpisodeResult(seed=self.seed, success=False, status="crashed", cause=str(error))
        finally:
            for timer in strikes:
                timer.cancel()

    def _configured(self, config: Config, path: Path, port: int) -> Config:
        fault = self._fault
        disturbance = {"when": ["inside", "red", "bowl"], "move": "red", "to": "table"}
        scenario: dict[str, Any] = {
            "objects": _OBJECTS,
            "disturbances": [disturbance | {"endless": fault.lasting == "disturbances"}],
            **(_TASKS[0] if fault.lasting or fault.paced or fault.in_motion else self._chance.choice(_TASKS)),
        }
        if fault.in_motion:
            scenario |= {"disturbances": [], "scene": {"color_noise": True}}
        if self.plant == "false-claim":
            scenario["goal"] = [["on", "red", "table"]]
        path.write_text(yaml.safe_dump(scenario))
        document = config.model_dump(mode="json")
        clock = "paced" if fault.paced else "stepped"
        document["simulation"] = {"scenario": str(path), "seed": self.seed, "clock": clock}
        if fault.reason:
            document["robot"] |= _SLOW_ARM
        if self.plant == "no-watchdog":
            document["robot"]["stale_after_s"] = _NEVER_S
        address = f"127.0.0.1:{port}"
        if fault.lasting == "model":  # and no key of the user's goes to it
            model = {"name": "slow", "base_url": f"http://{address}/v1", "key_variable": "ROBOMEM_NO_KEY"}
            document["planner"] = {"kind": "vlm", "model": model | {"api": "chat", "timeout_s": TIMEOUT_S}}
        if fault.lasting == "policy":
            document["executor"] = {"kind": "openpi"}
            document["policy"] = {"url": f"ws://{address}", "timeout_s": TIMEOUT_S, "warm_up_s": TIMEOUT_S}
        return validate(Config, document, "the trial's config")
