"""Reads the files that users write, and says what is wrong in the user's own terms."""

import difflib
import os
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from robomem.errors import RobomemError

MAX_YAML_BYTES = 1_000_000
MAX_YAML_VALUES = 100_000  # after aliases are expanded
MAX_YAML_DEPTH = 50

ModelT = TypeVar("ModelT", bound=BaseModel)


class _StrictLoader(yaml.SafeLoader):
    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self._depth > MAX_YAML_DEPTH:
            problem = f"nested deeper than the limit of {MAX_YAML_DEPTH}"
            raise yaml.MarkedYAMLError(None, None, problem, self.get_mark())
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """PyYAML keeps the last of two equal keys, which would drop what the user wrote first."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"'{key.value}' is given twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def write_whole(path: Path, record: BaseModel) -> None:
    """As JSON. An interruption leaves the old file or the new one."""
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_text(record.model_dump_json(indent=2), encoding="utf-8")
    partial.replace(path)


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping at the top of a YAML file."""
    try:
        if path.stat().st_size > MAX_YAML_BYTES:
            raise RobomemError(f"{path}: larger than the limit of {MAX_YAML_BYTES:,} bytes")
        document = yaml.load(path.read_bytes(), _StrictLoader)
    except OSError as error:
        raise RobomemError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise RobomemError(f"{path}{line}: {error.problem}") from error
    except yaml.YAMLError as error:
        raise RobomemError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except RecursionError as error:
        raise RobomemError(f"{path}: its aliases and merges are chained too deeply") from error
    if not isinstance(document, dict):
        raise RobomemError(f"{path}: expected 'key: value' lines at the top level")
    values: list[Any] = [document]
    for value in values:
        if isinstance(value, dict | list):
            values.extend(value.values() if isinstance(value, dict) else value)
        if len(values) > MAX_YAML_VALUES:
            raise RobomemError(f"{path}: more than the limit of {MAX_YAML_VALUES:,} values")
    return document


def validate(model: type[ModelT], data: object, source: str) -> ModelT:
    """`data` as a `model`; `source` names the file or line in the error."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise RobomemError(f"{source}: {describe(model, error)}") from error


def describe(model: type[BaseModel], error: ValidationError) -> str:
    """The most telling fault in one line. A mistyped key comes first, as it causes the others."""
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
    if fault["type"] == "extra_forbidden":
        *parents, key = fault["loc"]
        return f"unknown key '{where}'; {suggest(str(key), _keys_at(model, parents))}"
    if fault["type"] == "missing":
        return f"'{where}' is missing"
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] != "value_error" and isinstance(fault["input"], str | int | float):
        message += f", not {str(fault['input'])[:60]!r}"
    return f"{where}: {message}" if where else message


def suggest(word: str, choices: Iterable[str]) -> str:
    """The nearest valid choice, or all of them if none is near."""
    known = list(choices)
    nearest = difflib.get_close_matches(word.lower(), known, n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(known)}"


def _keys_at(annotation: Any, path: list[str | int]) -> list[str]:
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return [key for inner in get_args(annotation) for key in _keys_at(inner, path)]
    fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
    for depth, part in enumerate(path):
        if part in fields:
            return _keys_at(fields[str(part)].annotation, path[depth + 1 :])
    return list(fields)
