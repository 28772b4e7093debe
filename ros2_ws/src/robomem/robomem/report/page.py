"""One HTML page for a memory database. It needs no server."""

import json
import os
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template

from robomem.errors import RobomemError
from robomem.files import replace_file
from robomem.memory import MemoryReader
from robomem.report.page_data import page_data
from robomem.report.pictures import pictures
from robomem.report.rollouts import MAX_EVENTS, read_rollouts
from robomem.report.videos import videos

_SCRIPTS = ("dom", "run", "outlines", "pictures", "video", "ledger", "beliefs", "details", "header", "main")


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
    with MemoryReader(database) as memory:
        rollouts = read_rollouts(memory, Path(database), rollout_ids, max_events)
        histories, count = [rollout.history for rollout in rollouts], len(memory.rollouts())
        images = pictures(memory, histories, folder)
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    page = Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        report=_inert({"rollouts": list(map(page_data, rollouts)), "rolloutCount": count}),
        pictures=_inert(images),
        videos=_inert(videos(folder, {history.task.rollout_id for history in histories}, out)),
    )
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        replace_file(out, page.encode())
    except OSError as error:
        raise RobomemError(f"cannot write {out}: {error.strerror}") from error


def _asset(name: str) -> str:
    return files("robomem.report").joinpath("assets", name).read_text(encoding="utf-8")


def _inert(data: object) -> str:
    """Return JSON that cannot end the element it stands in."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
