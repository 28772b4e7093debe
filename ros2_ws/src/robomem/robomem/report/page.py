"""One HTML page for a memory database. It needs no server."""

import json
import os
from base64 import b64encode
from collections.abc import Mapping, Sequence
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template

from robomem.errors import RobomemError
from robomem.files import replace_file
from robomem.memory import MemoryReader
from robomem.memory.history import History
from robomem.report.labels import FILE, SCORES, Label, read_labels
from robomem.report.outline import outline
from robomem.report.pictures import pictures
from robomem.report.videos import videos

MAX_EVENTS, MAX_ROLLOUTS = 5000, 20
_SAMPLES_AN_EVENT, _FEWEST_SAMPLES = 4, 2000  # bound the tracks
_SCRIPTS = ("dom", "run", "outlines", "pictures", "video", "ledger", "beliefs", "details", "header", "main")

Labels = Mapping[str, Mapping[str, Label]]  # by who gave them, and by rollout


def write_report(
    database: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    rollout_ids: Sequence[str] = (),
    max_events: int = MAX_EVENTS,
) -> None:
    """Write the page for those rollouts, or else for the latest and for any whose claim is disputed.

    Videos, a model's pictures and the verdicts are taken from the database's folder.
    """
    folder, out = Path(database).parent, Path(out)
    if out.suffix.lower() not in (".html", ".htm"):
        raise RobomemError(f"{out}: a report is a web page; end its name in .html")
    labels = {"scorer": read_labels(folder, SCORES), "operator": read_labels(folder, FILE)}
    with MemoryReader(database) as memory:
        every_id = memory.rollouts()
        wanted = list(dict.fromkeys(rollout_ids)) or _most_telling(memory, every_id, labels)
        histories = _histories(memory, wanted, max_events)
        histories.sort(key=lambda history: every_id.index(history.task.rollout_id))
        rollouts = [_outline(memory, history, labels) for history in histories]
        images = pictures(memory, histories, folder)
    if not rollouts:
        raise RobomemError(f"{database} holds no events yet; run a task first")
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    page = Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        report=_inert({"rollouts": rollouts, "rolloutCount": len(every_id)}),
        pictures=_inert(images),
        videos=_inert(videos(folder, {history.task.rollout_id for history in histories}, out)),
    )
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        replace_file(out, page.encode())
    except OSError as error:
        raise RobomemError(f"cannot write {out}: {error.strerror}") from error


def _most_telling(memory: MemoryReader, rollout_ids: Sequence[str], labels: Labels) -> list[str]:
    """Return the latest disputed rollouts, and as many of the latest others as there is room for."""

    def is_disputed(name: str) -> bool:
        return any(given[name].contradicts(memory.task(name)) for given in labels.values() if name in given)

    return sorted(rollout_ids, key=is_disputed)[-MAX_ROLLOUTS:]


def _histories(memory: MemoryReader, rollout_ids: Sequence[str], max_events: int) -> list[History]:
    """Share the events out, so that a long rollout crowds out no other."""
    histories = []
    for index, rollout_id in enumerate(sorted(rollout_ids, key=memory.count_events)):
        history = memory.history(rollout_id, last=max(max_events // (len(rollout_ids) - index), 1))
        max_events -= len(history.events)
        if history.events or history.rejections:
            histories.append(history)
    return histories


def _outline(memory: MemoryReader, history: History, labels: Labels) -> object:
    name = history.task.rollout_id
    tracks = memory.tracks(name, last=max(len(history.events) * _SAMPLES_AN_EVENT, _FEWEST_SAMPLES))
    verdicts = {judge: given[name] for judge, given in labels.items() if name in given}
    return outline(history, tracks, verdicts, memory.count_events(name))


def _asset(name: str) -> str:
    return files("robomem.report").joinpath("assets", name).read_text(encoding="utf-8")


def _inert(data: object) -> str:
    """Return JSON that cannot end the element it stands in."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
