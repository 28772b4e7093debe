"""One self-contained HTML page for a memory database."""

import json
import os
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template

from robomem.errors import RobomemError
from robomem.files import replace_file
from robomem.memory import MemoryReader
from robomem.report.labels import read_labels
from robomem.report.outline import outline
from robomem.report.pictures import pictures


def write_report(database: str | os.PathLike[str], out: str | os.PathLike[str]) -> None:
    """A model's pictures and an operator's labels are taken from the database's folder."""
    folder, out = Path(database).parent, Path(out)
    if out.suffix.lower() not in (".html", ".htm"):
        raise RobomemError(f"{out}: a report is a web page; end its name in .html")
    with MemoryReader(database) as memory:
        histories = [memory.history(rollout_id) for rollout_id in memory.rollouts()]
        images = pictures(memory, histories, folder)
    labels = read_labels(folder)
    rollouts = [outline(h, labels.get(h.task.rollout_id)) for h in histories if h.events or h.rejections]
    if not rollouts:
        raise RobomemError(f"{database} holds no events yet; run a task first")
    script = _asset("page.js")
    page = Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        rollouts=_inert(rollouts),
        pictures=_inert(images),
    )
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        replace_file(out, page.encode())
    except OSError as error:
        raise RobomemError(f"cannot write {out}: {error.strerror}") from error


def _asset(name: str) -> str:
    return files("robomem.report").joinpath(name).read_text(encoding="utf-8")


def _inert(data: object) -> str:
    """JSON that cannot end the element it stands in."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
