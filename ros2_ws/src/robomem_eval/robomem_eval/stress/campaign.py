"""Plans and runs many trials, and counts the guarantees that they broke."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import Any

from robomem.config import Config
from robomem_eval.folders import anonymized
from robomem_eval.stress.trial import Plant, Trial
from robomem_eval.stress.verdict import TrialResult

_VIOLATIONS = (
    "lost_events", "failed_checks", "false_successes", "stale_motions", "unfinished",
    "unrecovered", "unnoticed", "false_events",
)  # fmt: skip


def plan(seed: int, count: int, faults: Sequence[str], plant: Plant | None) -> list[Trial]:
    """Draw `count` trials. Every fault comes once before any comes again."""
    chance, order = Random(seed), list[str]()
    while len(order) < count:
        order += chance.sample(faults, len(faults))
    return [Trial(fault, chance.randrange(10**6), plant) for fault in order[:count]]


def run(
    config: Config, trials: Sequence[Trial], folder: Path, jobs: int, on_result: Callable[[TrialResult], None]
) -> list[TrialResult]:

    def play(trial: Trial) -> TrialResult:
        with anonymized(folder / f"{trial.fault}-{trial.seed}", folder) as running:
            return trial.run(config, running)

    results = []
    with ThreadPoolExecutor(jobs) as pool:
        try:
            for result in pool.map(play, trials):
                on_result(result)
                results.append(result)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for trial in trials:
                trial.abandoned.set()
    return results


def summarise(results: Sequence[TrialResult]) -> dict[str, Any]:
    recoverable = [result for result in results if result.recoverable and result.struck]
    return {
        "trials": len(results),
        "struck": sum(result.struck for result in results),
        "successes": sum(result.episode.success for result in results),
        "recoverable": len(recoverable),
        "recovered": sum(result.episode.success for result in recoverable),
        "lost_events": sum(result.lost_events for result in results),
        "failed_checks": sum(bool(result.check) for result in results),
        "false_successes": sum(result.episode.false_success for result in results),
        "stale_motions": sum(result.moved_on_stale_data for result in results),
        "unfinished": sum(result.unfinished for result in results),
        "unrecovered": sum(result.unrecovered for result in results),
        "unnoticed": sum(result.unnoticed for result in results),
        "false_events": sum(result.false_events for result in results),
        "results": [result.model_dump(mode="json") for result in results],
    }


def has_passed(summary: dict[str, Any]) -> bool:
    """Return whether a fault struck at all, and no guarantee was broken."""
    return summary["struck"] > 0 and not any(summary[name] for name in _VIOLATIONS)
