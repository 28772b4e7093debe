"""A sweep's folder: what is being measured, and the result of each episode that has ended."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from robomem.config import Config
from robomem.errors import RobomemError
from robomem.files import write_whole
from robomem.models.choice import model_name
from robomem.records import Record
from robomem_eval.outcome import EpisodeResult
from robomem_ros.launching.graph import writing_to

_SWEEP, _RESULT = "sweep.json", "result.json"


class Sweep(Record):
    """All that two episodes must share to be counted together."""

    scenarios: dict[str, str]  # each one's name, and its file's digest
    settings: dict[str, Any]  # by their dotted keys

    @classmethod
    def of(cls, config: Config, scenarios: Sequence[str]) -> Self:
        named = {name_of(each): _digest(Path(each)) for each in scenarios}
        if len(named) < len(scenarios):
            raise RobomemError("two scenarios have the same name; rename one")
        settings = dict(_flattened(config.model_dump(mode="json")))
        if config.planner.kind == "vlm":
            settings["planner.model.name"] = model_name(config.planner.model)
        if config.perception.verifier:
            settings["perception.verifier.name"] = model_name(config.perception.verifier)
        for key in ("simulation.scenario", "simulation.seed", "planner.model.base_url"):  # a server may move
            del settings[key]
        return cls(scenarios=named, settings=settings)

    def difference(self, other: "Sweep") -> str:
        """Describe one way in which `other` measures something else, or return ""."""
        for key in {**self.settings, **other.settings}:
            ours, theirs = self.settings.get(key), other.settings.get(key)
            in_both = key in self.settings and key in other.settings
            if ours != theirs and (in_both or ours or theirs):  # an earlier release lacks what is now off
                return f"{key} is {ours!r} there, and {theirs!r} here"
        for name, digest in other.scenarios.items():
            if self.scenarios.get(name, digest) != digest:
                return f"the scenario '{name}' has changed"
        return ""

    def begin(self, folder: Path) -> None:
        """Record this sweep in the folder. Raise if that holds another sweep; shards may share one."""
        if (folder / _SWEEP).exists():
            earlier = _read(Sweep, folder / _SWEEP)
            listed = earlier.scenarios.keys() != self.scenarios.keys()
            other = f"it is of {', '.join(earlier.scenarios)}" if listed else earlier.difference(self)
            if other:
                raise RobomemError(f"{folder} holds another sweep: {other}; choose another --out")
        _write(folder / _SWEEP, self)

    def episode_folder(self, folder: Path, scenario: str, seed: int) -> Path:
        return folder / (name_of(scenario) if len(self.scenarios) > 1 else "") / f"seed-{seed}"


def name_of(scenario: str) -> str:
    return Path(scenario).stem


def save_result(place: Path, result: EpisodeResult) -> None:
    _write(place / _RESULT, result)


def load_result(place: Path) -> EpisodeResult | None:
    return _read(EpisodeResult, place / _RESULT) if (place / _RESULT).exists() else None


def merged(folders: Sequence[Path]) -> list[EpisodeResult]:
    """Return the results of one sweep's shards. An episode that several have is taken from the first."""
    results: dict[tuple[str, int], EpisodeResult] = {}
    sweeps: dict[Path, Sweep] = {}
    for folder in folders:
        if not (folder / _SWEEP).exists():
            raise RobomemError(f"{folder} holds no sweep; give the --out of `robomem eval`")
        sweep = _read(Sweep, folder / _SWEEP)
        for first, earlier in sweeps.items():
            if other := earlier.difference(sweep):
                raise RobomemError(f"{first} is of another sweep than {folder}: {other}; use --against")
        sweeps[folder] = sweep
        for path in sorted(folder.glob(f"{'*/' * (len(sweep.scenarios) > 1)}seed-*/{_RESULT}")):
            result = _read(EpisodeResult, path)
            results.setdefault((result.scenario, result.seed), result)
    return [results[key] for key in sorted(results)]


def _flattened(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in document.items():
        yield from (
            _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
        )


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""


def _read(kind: Any, path: Path) -> Any:
    try:
        return kind.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        raise RobomemError(f"{path} cannot be read; delete it to have that part run again") from error


def _write(path: Path, record: Record) -> None:
    with writing_to(path.parent):
        write_whole(path, record)
