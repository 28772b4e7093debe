"""Totals, intervals and paired comparisons of episodes."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from scipy.special import bdtr

from robomem_eval.outcome import EpisodeResult

_SUMMED = ("disturbances_fired", "repairs", "model_calls", "images", "tokens", "cached_tokens", "chunks")
_Z = 1.959964  # of a 95% interval


def summarise(results: Sequence[EpisodeResult]) -> dict[str, Any]:
    names = dict.fromkeys(result.scenario for result in results)
    return {
        **_totals(results),
        "tasks": {name: _totals([each for each in results if each.scenario == name]) for name in names},
        "results": [result.model_dump(mode="json") for result in results],
    }


def compare(ours: Sequence[EpisodeResult], theirs: Sequence[EpisodeResult]) -> dict[str, Any]:
    """Compare two sweeps in pairs, over the scenarios and seeds that both have."""
    by_key = {(result.scenario, result.seed): result for result in theirs}
    pairs = [(one, other) for one in ours if (other := by_key.get((one.scenario, one.seed)))]
    names = dict.fromkeys(one.scenario for one, _ in pairs)
    tasks = {name: _paired([pair for pair in pairs if pair[0].scenario == name]) for name in names}
    return {**_paired(pairs), "tasks": tasks}


def wilson_interval(successes: int, count: int) -> tuple[float, float]:
    """Return the 95% Wilson interval of a success rate."""
    middle = (successes + _Z**2 / 2) / (count + _Z**2)
    reach = _Z / (count + _Z**2) * math.sqrt(successes * (count - successes) / max(count, 1) + _Z**2 / 4)
    return round(max(0.0, middle - reach), 4), round(min(1.0, middle + reach), 4)


def _totals(results: Sequence[EpisodeResult]) -> dict[str, Any]:
    latencies = sorted(latency for result in results for latency in result.repair_latencies_s)
    successes, wall_s = sum(result.success for result in results), sum(result.wall_s for result in results)
    simulated_s = sum(result.simulated_s for result in results)
    steps = sum(result.steps for result in results)
    stack_ms = sum((result.stack_ms_a_step or 0.0) * result.steps for result in results)
    return {
        "episodes": len(results),
        "successes": successes,
        "false_successes": sum(result.false_success for result in results),
        "success_interval": wilson_interval(successes, len(results)),
        "failure_causes": dict(Counter(result.cause_kind for result in results if result.cause_kind)),
        **{name: sum(getattr(result, name) for result in results) for name in _SUMMED},
        "tokens_estimated": any(result.tokens_estimated for result in results),
        "real_time_factor": round(simulated_s / wall_s, 2) if wall_s else None,
        "stack_ms_a_step": round(stack_ms / steps, 1) if steps else None,
        "repair_latency_p95_s": latencies[math.ceil(0.95 * len(latencies)) - 1] if latencies else None,
    }


def _paired(pairs: Sequence[tuple[EpisodeResult, EpisodeResult]]) -> dict[str, Any]:
    wins = sum(one.success and not other.success for one, other in pairs)
    losses = sum(other.success and not one.success for one, other in pairs)
    return {
        "pairs": len(pairs),
        "wins": wins,
        "losses": losses,
        "p_value": min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5))),  # McNemar's, exact
        **{
            name: [sum(getattr(pair[side], field) for pair in pairs) for side in (0, 1)]
            for name, field in (("successes", "success"), ("images", "images"), ("tokens", "tokens"))
        },
    }
