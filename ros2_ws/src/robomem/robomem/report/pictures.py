"""The pictures that a page carries: all that are cited, or the most telling if they are too many."""

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from robomem.errors import RobomemError
from robomem.memory import MemoryReader
from robomem.memory.history import RolloutHistory
from robomem.models import transcript
from robomem.recording.evidence import calibration_of
from robomem.records import Event, EvidenceFrame

MAX_BYTES = 30_000_000
_STORED_PICTURE = re.compile(r"pictures/[0-9a-f]+\.jpg")  # a ledger may come from anyone


def pictures(memory: MemoryReader, histories: Sequence[RolloutHistory], folder: Path) -> dict[str, Any]:
    """Return each cited JPEG in base 64, by frame id or file name, with how it was taken."""
    return {name: _entry(picture) for name, picture in cited_pictures(memory, histories, folder)}


def cited_pictures(
    memory: MemoryReader, histories: Sequence[RolloutHistory], folder: Path
) -> Iterator[tuple[str, EvidenceFrame | bytes]]:
    """Yield evidence frames, and the JPEGs that a model was shown, with their names, up to MAX_BYTES."""
    room = MAX_BYTES
    for name in dict.fromkeys(_cited(histories)):
        picture: EvidenceFrame | bytes
        try:
            is_file = _STORED_PICTURE.fullmatch(name)
            picture = (folder / transcript.FOLDER / name).read_bytes() if is_file else memory.frame(name)
        except (RobomemError, OSError):  # an imported event's frames are not stored
            continue
        if (room := room - len(picture if isinstance(picture, bytes) else picture.jpeg)) < 0:
            return
        yield name, picture


def _entry(picture: EvidenceFrame | bytes) -> dict[str, Any]:
    if isinstance(picture, bytes):
        return {"jpeg": b64encode(picture).decode()}
    calibration = calibration_of(picture.jpeg)
    return _entry(picture.jpeg) | {
        "camera": picture.camera,
        "stampMs": picture.stamp_ns // 1_000_000,
        "calibration": calibration and calibration.model_dump(),
    }


def _cited(histories: Sequence[RolloutHistory]) -> Iterator[str]:
    """Yield the cited pictures' names by priority: endings, surprises and decisions, rejections, the rest."""
    events = [event for history in histories for event in history.events][::-1]
    rejected = [rejection.event for history in histories for rejection in history.rejections][::-1]
    endings = [event for event in events if event.event_type.startswith("task_")]
    telling = [event for event in events if not event.expected or transcript.SHOWN in event.metadata]
    for event in (*endings, *telling, *rejected, *events):
        yield from _names(event)


def _names(event: Event) -> tuple[str, ...]:
    return (*event.evidence_refs, *event.metadata.get(transcript.SHOWN, "").splitlines())
