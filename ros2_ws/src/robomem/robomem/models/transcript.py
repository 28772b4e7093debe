"""Every request and reply as files in the run's folder, and a model that plays them back."""

import hashlib
import threading
from collections import deque
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from robomem.errors import RobomemError
from robomem.files import replace_file, write_whole
from robomem.models.model import Model, Picture, Reply, Request
from robomem.records import Record

FOLDER = "model"
SHOWN = "shown_pictures"  # in the metadata of a model's note: its pictures' files, one a line
CAPTIONS = "shown_captions"  # likewise, the words that introduced each
Role = Literal["planner", "verifier", "questions"]
_CALLS = "[0-9]*.json"


class StoredPicture(Record):
    picture: str  # a file under `model/`


class Call(Record):
    system: str
    parts: tuple[str | StoredPicture, ...]
    reply_schema: dict[str, Any] | None = None
    reply: Reply | None = None  # None while the call is under way, or if it never ended


class RecordedModel:
    """A `Model` that stores each call of another, as `model/planner/00001.json` and so on."""

    def __init__(self, model: Model, run_folder: Path, role: Role) -> None:
        self._model, self._folder = model, run_folder / FOLDER / role
        self._count = max(map(_number, self._folder.glob(_CALLS)), default=0)
        self._lock = threading.Lock()

    def ask(self, request: Request) -> Reply:
        reply = Reply()
        try:
            with self._lock:
                self._folder.mkdir(parents=True, exist_ok=True)
                (self._folder.parent / "pictures").mkdir(exist_ok=True)
                parts = tuple(part if isinstance(part, str) else self._keep(part) for part in request.parts)
                self._count += 1
                path = self._folder / f"{self._count:05}.json"
                call = Call(system=request.system, parts=parts, reply_schema=request.schema)
                write_whole(path, call)
            reply = self._model.ask(request)
            write_whole(path, call.but(reply=reply))
        except OSError as error:
            return reply.but(fault=f"cannot write to {self._folder}: {error.strerror}", lasting=True)
        return reply

    def _keep(self, picture: Picture) -> StoredPicture:
        name = _file_of(picture)
        replace_file(self._folder.parent / name, picture.jpeg)
        return StoredPicture(picture=name)


class ReplayedModel:
    """Gives an earlier run's replies in their order, with the usage that they had then."""

    def __init__(self, run_folder: Path, role: Role) -> None:
        self._calls = deque(call for call in read_calls(run_folder, role) if call.reply)
        if not self._calls:
            raise RobomemError(f"{run_folder} holds no {role}'s replies; give the folder of a `vlm` run")

    def ask(self, request: Request) -> Reply:
        if not self._calls:
            return Reply(fault="the replay has no more replies", lasting=True)
        call = self._calls.popleft()
        assert call.reply
        if call.parts[:1] != request.parts[:1]:
            return Reply(fault="the replay is of another task", lasting=True)
        return call.reply.but(retry_after_s=0.0, outage=False)


def shown_in(request: Request) -> dict[str, str]:
    """Return the files and captions of a request's pictures, as metadata for the event that it leads to."""
    shown = [(before, part) for before, part in pairwise(("", *request.parts)) if isinstance(part, Picture)]
    captions = (before.strip().rpartition("\n")[2] if isinstance(before, str) else "" for before, _ in shown)
    return {SHOWN: "\n".join(_file_of(picture) for _, picture in shown), CAPTIONS: "\n".join(captions)}


def _file_of(picture: Picture) -> str:
    return f"pictures/{hashlib.sha256(picture.jpeg).hexdigest()[:16]}.jpg"


def read_calls(run_folder: Path, role: Role = "planner") -> list[Call]:
    calls = []
    for path in sorted((run_folder / FOLDER / role).glob(_CALLS), key=_number):
        try:
            calls.append(Call.model_validate_json(path.read_bytes()))
        except (OSError, ValidationError) as error:
            raise RobomemError(f"{path} cannot be read as a stored model call") from error
    return calls


def _number(path: Path) -> int:
    return int(path.stem) if path.stem.isdecimal() else 0
