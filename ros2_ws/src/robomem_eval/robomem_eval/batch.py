"""Runs a sweep's episodes side by side, and takes up where an earlier run of it stopped."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path

from robomem.config import Config
from robomem.errors import RobomemError
from robomem.models.transcript import read_calls
from robomem_eval import sweep
from robomem_eval.episode import Episode
from robomem_eval.folders import anonymized
from robomem_eval.outcome import EpisodeResult

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 5.0, 300.0


@dataclass(frozen=True)
class Limits:
    max_tokens: int | None = None  # of the whole sweep; no episode starts beyond it
    patience_s: float = 0.0  # how long to pause in all for one episode's outages
    spent: list[int] = field(default_factory=list)  # each episode's tokens, in all batches under these limits


class Batch:
    """The episodes of a sweep that one command runs. `stopped` says why any were left for later."""

    def __init__(
        self,
        config: Config,
        trials: Sequence[tuple[str, int]],
        measured: sweep.Sweep,
        folder: Path,
        *,
        composed: bool,
        limits: Limits,
    ) -> None:
        places = [folder, *(measured.episode_folder(folder, *trial) for trial in trials)]
        if config.planner.replay in (str(place.resolve()) for place in places):
            raise RobomemError(f"{config.planner.replay} is being replayed; give --out another folder")
        # Every seed is drawn first, so that a bad scenario file is refused before anything is written.
        self._episodes = {
            measured.episode_folder(folder, *trial): Episode(
                _for_trial(config, measured, *trial), composed=composed
            )
            for trial in trials
        }
        measured.begin(folder)
        self.results = {place: result for place in self._episodes if (result := sweep.load_result(place))}
        self.folder, self.stopped = folder, ""
        self._limits, self._ending = limits, threading.Event()
        self._spent = limits.spent
        self._spent += [result.tokens for result in self.results.values()]

    def run(
        self, jobs: int, on_result: Callable[[EpisodeResult], None], on_pause: Callable[[str], None]
    ) -> list[EpisodeResult]:
        """Run the episodes that have no result yet, `jobs` at once, and return all results."""
        spread = len(os.sched_getaffinity(0)) >= 2 * jobs
        with ThreadPoolExecutor(jobs) as pool:
            try:
                left = [place for place in self._episodes if place not in self.results]
                running = {pool.submit(self._play, place, on_pause, spread): place for place in left}
                for future in as_completed(running):
                    if result := future.result():
                        self.results[running[future]] = result
                        on_result(result)
            finally:
                self._ending.set()
                pool.shutdown(wait=False, cancel_futures=True)
                for episode in self._episodes.values():
                    episode.abandoned.set()
        return [self.results[place] for place in self._episodes if place in self.results]

    def _play(self, place: Path, on_pause: Callable[[str], None], spread: bool) -> EpisodeResult | None:
        """Run one episode and save its result. After a server's outage, wait and run it again."""
        pause_s, patience_s = _FIRST_PAUSE_S, self._limits.patience_s
        while self._may_start():
            with anonymized(place, self.folder) as running:
                result = self._episodes[place].run(running, spread=spread)
            result = result.but(cause=result.cause.replace(str(running), str(place)))  # it may name a log
            self._spent.append(result.tokens)
            if self._ending.is_set():  # cut short, and so no result
                break
            if result.success or not (outage := _outage_in(place)):
                sweep.save_result(place, result)
                return result
            if patience_s <= 0:
                self.stopped = outage
                break
            pause_s = min(pause_s, patience_s)
            on_pause(f"{outage}; seed {result.seed} is run again in {pause_s:g} s")
            self._ending.wait(pause_s)
            pause_s, patience_s = min(4 * pause_s, _LONGEST_PAUSE_S), patience_s - pause_s
        return None

    def _may_start(self) -> bool:
        if (cap := self._limits.max_tokens) is not None and sum(self._spent) >= cap:
            self.stopped = self.stopped or f"{sum(self._spent):,} tokens are spent, and the cap is {cap:,}"
        return not (self.stopped or self._ending.is_set())


def _outage_in(place: Path) -> str:
    """Return the fault if an episode's last call to a model met an outage, or else ""."""
    last = [calls[-1].reply for calls in (read_calls(place), read_calls(place, "verifier")) if calls]
    return next((reply.fault for reply in last if reply and reply.outage), "")


def _for_trial(config: Config, measured: sweep.Sweep, scenario: str, seed: int) -> Config:
    """Return one episode's config. If a sweep is being replayed, it replays its own episode of that."""
    assert config.simulation is not None
    planner, own = config.planner, measured.episode_folder(Path(config.planner.replay), scenario, seed)
    if planner.replay and own.is_dir():
        planner = planner.but(replay=str(own))
    return config.but(simulation=config.simulation.but(scenario=scenario, seed=seed), planner=planner)
