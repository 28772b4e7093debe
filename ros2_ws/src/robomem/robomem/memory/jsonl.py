"""Events as JSON Lines."""

import unicodedata
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from robomem.errors import RobomemError
from robomem.files import describe
from robomem.records import Event

MAX_LINE_BYTES = 1_000_000

_OMITTED_IF_EMPTY = ("summary", "goals", "metadata")  # what REMM's own records do not have


def read_events(path: Path) -> Iterator[tuple[str, Event]]:
    """Yield each event of a file, after its path and line number for use in messages."""
    spellings: dict[str, str] = {}
    try:
        with path.open("rb") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), b""), start=1):
                where = f"{path}, line {number}"
                if event := _parse(line, where):
                    _check_spelling(event, spellings, where)
                    yield where, event
    except OSError as error:
        raise RobomemError(f"{path}: {error.strerror}") from error


def to_line(event: Event) -> str:
    return event.model_dump_json(exclude={name for name in _OMITTED_IF_EMPTY if not getattr(event, name)})


def _check_spelling(event: Event, spellings: dict[str, str], where: str) -> None:
    """Refuse a name that differs from an earlier one only invisibly, as they would count as two things."""
    for fact in (delta.fact for delta in event.predicate_deltas):
        for name in (event.trajectory_id, fact.predicate, *fact.arguments):
            if (first := spellings.setdefault(unicodedata.normalize("NFC", name).strip(), name)) != name:
                raise RobomemError(
                    f"{where}: {name!a} differs from the earlier {first!a} only in spaces or in how an "
                    "accent is encoded; spell them alike"
                )


def _parse(line: bytes, where: str) -> Event | None:
    if len(line) > MAX_LINE_BYTES:
        raise RobomemError(f"{where}: longer than the limit of {MAX_LINE_BYTES:,} bytes")
    try:
        text = line.decode("utf-8-sig").strip()
        return Event.model_validate_json(text) if text else None
    except UnicodeDecodeError as error:
        raise RobomemError(f"{where}: not UTF-8 text; save the file as UTF-8") from error
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "json_invalid":
            detail = fault["ctx"]["error"].replace("line 1 ", "")
            raise RobomemError(f"{where}: not JSON ({detail}); write one whole event a line") from error
        raise RobomemError(f"{where}: {describe(Event, error)}") from error
