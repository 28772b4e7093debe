"""Reads what users write, says what is wrong in their own terms, and replaces files in one step."""

import difflib
import os
import re
import shutil
import threading
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from robomem.errors import RobomemError

MAX_YAML_BYTES = 1_000_000
MAX_YAML_VALUES = 100_000  # after aliases are expanded
MAX_YAML_DEPTH = 50
_MAX_NUMBER_CHARACTERS = 100
_TOO_DEEP = f"nested deeper than the limit of {MAX_YAML_DEPTH}"
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # Python reads a byte that is not UTF-8 as a surrogate

ModelT = TypeVar("ModelT", bound=BaseModel)


class _StrictLoader(yaml.SafeLoader):
    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self._depth > MAX_YAML_DEPTH:
            raise yaml.MarkedYAMLError(None, None, _TOO_DEEP, self.get_mark())
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """Build a value, and report a scalar that does not fit its type as a YAML error with its line."""
        if not isinstance(node, yaml.ScalarNode):
            return super().construct_object(node, deep)
        kind = node.tag.rpartition(":")[2]
        if kind == "timestamp":  # no setting is a date, so one that is written without quotes is text
            node.tag = self.DEFAULT_SCALAR_TAG
        problem = _text_fault(node.value)
        if kind in ("int", "float") and len(node.value) > _MAX_NUMBER_CHARACTERS:
            problem = f"is longer than the limit of {_MAX_NUMBER_CHARACTERS} characters for a number"
        try:
            if not problem:
                return super().construct_object(node, deep)
        except (ValueError, LookupError):
            problem = f"is no valid {kind}; put text in quotes"
        raise yaml.MarkedYAMLError(None, None, f"{node.value[:60]!r} {problem}", node.start_mark)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """Build a mapping, and refuse a key that is given twice. PyYAML would silently keep the last."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"'{key.value}' is given twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def replace_file(path: Path, content: bytes) -> None:
    """Write a file so that an interruption or a full disk leaves the old one or the new one."""
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must never be replaced
        path.write_bytes(content)
        return
    with replacing(path) as partial:
        partial.write_bytes(content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to. That file replaces `path` when the block ends without an error."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{os.getpid()}-{threading.get_ident()}.partial")
    try:
        yield partial
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, record: BaseModel) -> None:
    """Replace a file with the record as JSON."""
    replace_file(path, record.model_dump_json(indent=2).encode())


def checked_text(text: str, what: str) -> str:
    """Return the text, or raise if a message or a database could not carry it whole."""
    if fault := _text_fault(text):
        raise RobomemError(f"{what} {fault}")
    return text


def _text_fault(text: str) -> str:
    if not (found := _NOT_TEXT.search(text)):
        return ""
    if found[0] == "\0":
        return f"holds a NUL at character {found.end()}; remove it"
    return f"is not UTF-8 at character {found.end()}; write it in UTF-8"


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a YAML file whose top level is a mapping, or raise `RobomemError` with the line at fault."""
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
        raise RobomemError(
            f"{path}: not UTF-8 text, or it holds a control character; save it as UTF-8"
        ) from error
    except (ValueError, OverflowError) as error:  # the scanner's, for an escape beyond Unicode
        raise RobomemError(f"{path}: not valid YAML ({error}); put a backslash in single quotes") from error
    except RecursionError as error:
        raise RobomemError(f"{path}: its aliases and merges are chained too deeply") from error
    if not isinstance(document, dict):
        raise RobomemError(f"{path}: expected 'key: value' lines at the top level")
    check_size(document, str(path))
    return document


def check_size(document: object, source: str) -> None:
    """Raise if the document is past a YAML file's limits, counting a shared part each time it is used."""
    values: list[tuple[Any, int]] = [(document, 0)]
    characters = 0
    for value, depth in values:
        if isinstance(value, dict):
            characters += sum(len(str(key)) for key in value)
            values.extend((inner, depth + 1) for inner in value.values())
        elif isinstance(value, list | tuple | set):
            values.extend((inner, depth + 1) for inner in value)
        elif isinstance(value, str | bytes):
            characters += len(value)
        if len(values) > MAX_YAML_VALUES:
            raise RobomemError(f"{source}: more than the limit of {MAX_YAML_VALUES:,} values")
        if depth > MAX_YAML_DEPTH:
            raise RobomemError(f"{source}: {_TOO_DEEP}")
        if characters > MAX_YAML_BYTES:
            raise RobomemError(f"{source}: expands to more than the limit of {MAX_YAML_BYTES:,} characters")


def validate(model: type[ModelT], data: object, source: str) -> ModelT:
    """Parse `data` as a `model`, or raise `RobomemError` in one line that starts with `source`."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise RobomemError(f"{source}: {describe(model, error)}") from error


def describe(model: type[BaseModel], error: ValidationError) -> str:
    """Put the most useful of pydantic's errors in one line.

    A mistyped key comes first, as it causes others.
    """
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
    """Return a hint for a mistyped word: the nearest valid choice, or all of them if none is near."""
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
