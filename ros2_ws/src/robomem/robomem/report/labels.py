"""An operator's or a scorer's verdicts on tasks. They lie beside the database, apart from its claims."""

import errno
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from robomem.errors import RobomemError
from robomem.files import describe
from robomem.records import Record, Task

FILE, SCORES = "labels.jsonl", "scores.jsonl"  # of an operator, and of a simulated world's scorer
LabelVerdict = Literal["success", "partial", "failure", "unscorable"]


class Label(Record):
    """An operator's or a scorer's verdict on one rollout."""

    rollout_id: str
    verdict: LabelVerdict | None = None
    assisted: bool | None = None
    note: str = ""

    def contradicts(self, task: Task) -> bool:
        """Whether this verdict disagrees with the stack's own claim of success or failure."""
        if task.status == "succeeded":
            return self.verdict in ("partial", "failure")
        return self.verdict == "success" and task.status in ("failed", "review")

    def __str__(self) -> str:
        assistance = {True: "assisted", False: "unassisted", None: ""}[self.assisted]
        return ", ".join(filter(None, (self.verdict, assistance, self.note)))


def read_labels(folder: Path, name: str = FILE) -> dict[str, Label]:
    """Read a folder's labels, by rollout. A later line overrides the fields that it gives."""
    path, labels = folder / name, dict[str, Label]()
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n") if path.exists() else []
    except (OSError, UnicodeError) as error:
        raise RobomemError(f"{path}: cannot be read as UTF-8 text") from error
    for number, line in enumerate(lines, start=1):
        if line.strip():
            try:
                label = Label.model_validate_json(line)
            except ValidationError as error:
                raise RobomemError(f"{path}, line {number}: {describe(Label, error)}") from error
            labels[label.rollout_id] = labels.get(label.rollout_id, label).but(
                **label.model_dump(exclude_unset=True)
            )
    return labels


def add_label(folder: Path, label: Label, name: str = FILE) -> None:
    read_labels(folder, name)  # nothing is added to a file that cannot be read back
    try:
        with (folder / name).open("a+b", buffering=0) as file:
            end = file.tell()
            file.seek(max(end - 1, 0), os.SEEK_SET)
            gap = b"" if file.read(1) in (b"", b"\n") else b"\n"
            line = gap + label.model_dump_json(exclude_defaults=True).encode() + b"\n"
            if file.write(line) != len(line):  # half a line would make the whole file unreadable
                file.truncate(end)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    except OSError as error:
        raise RobomemError(f"cannot write to {folder / name}: {error.strerror}") from error


def summarise(trials: Iterable[tuple[Task, Label | None]]) -> dict[str, Any]:
    """Count the claims and verdicts, and work out rates. Each rate uses only the trials labelled for it."""
    pairs = [(task, label or Label(rollout_id=task.rollout_id)) for task, label in trials]
    scored = [(task, label) for task, label in pairs if label.verdict not in (None, "unscorable")]
    return {
        "trials": len(pairs),
        "claims": dict(Counter(task.status for task, _ in pairs)),
        "verdicts": dict(Counter(label.verdict or "blank" for _, label in pairs)),
        "rates": {
            "success": _rate(label.verdict == "success" for _, label in scored),
            "success_or_partial": _rate(label.verdict != "failure" for _, label in scored),
            "unassisted_success": _rate(
                label.verdict == "success" and not label.assisted
                for _, label in scored
                if label.assisted is not None
            ),
            "assisted": _rate(label.assisted for _, label in pairs if label.assisted is not None),
            "false_success": _rate(
                label.verdict != "success" for task, label in scored if task.status == "succeeded"
            ),
        },
    }


def _rate(outcomes: Iterable[bool]) -> dict[str, int]:
    counted = list(outcomes)
    return {"count": sum(counted), "of": len(counted)}
