"""Many episodes of one scenario, and their totals."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from robomem.config import Config
from robomem_eval.episode import Episode, EpisodeResult

_SUMMED = ("disturbances_fired", "repairs", "model_calls", "images", "tokens", "cached_tokens", "chunks")


def run_batch(
    config: Config,
    seeds: Sequence[int],
    folder: Path,
    *,
    jobs: int,
    composed: bool,
    on_result: Callable[[EpisodeResult], None],
) -> list[EpisodeResult]:
    # Every seed is drawn first, so that a bad scenario file is refused before anything runs.
    episodes = [Episode(_for_seed(config, seed), composed=composed) for seed in seeds]
    results = []
    with ThreadPoolExecutor(jobs) as pool:
        try:
            for result in pool.map(Episode.run, episodes, [folder / f"seed-{seed}" for seed in seeds]):
                on_result(result)
                results.append(result)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for episode in episodes:
                episode.abandoned.set()
    return results


def _for_seed(config: Config, seed: int) -> Config:
    """A batch is replayed from an earlier batch's folder, or from one episode's."""
    assert config.simulation is not None
    own = Path(config.planner.replay, f"seed-{seed}")
    planner = (
        config.planner.but(replay=str(own)) if config.planner.replay and own.is_dir() else config.planner
    )
    return config.but(simulation=config.simulation.but(seed=seed), planner=planner)


def summarise(results: Sequence[EpisodeResult]) -> dict[str, Any]:
    latencies = sorted(latency for result in results for latency in result.repair_latencies_s)
    wall_s = sum(result.wall_s for result in results)
    return {
        "episodes": len(results),
        "successes": sum(result.success for result in results),
        "false_successes": sum(result.false_success for result in results),
        **{name: sum(getattr(result, name) for result in results) for name in _SUMMED},
        "tokens_estimated": any(result.tokens_estimated for result in results),
        "real_time_factor": round(sum(result.simulated_s for result in results) / wall_s, 2)
        if wall_s
        else None,
        "repair_latency_p95_s": latencies[math.ceil(0.95 * len(latencies)) - 1] if latencies else None,
        "results": [result.model_dump(mode="json") for result in results],
    }
