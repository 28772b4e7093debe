"""`robomem ask`: a question to a database or the running stack."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from robomem.cli import sources
from robomem.cli.text import printable
from robomem.config import Config, PlannerConfig
from robomem.errors import PeerLostError, RobomemError
from robomem.files import read_yaml, replace_file, suggest, validate
from robomem.memory import questions

if TYPE_CHECKING:
    from robomem.models import Model

_MAX_EVENTS_SHOWN = 8


def ask(
    context: typer.Context,
    question: Annotated[str, typer.Argument(help='Such as "who moved the mug?"')],
    db: sources.Database = None,
    frames: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the frames that the answer cites in this folder.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(help="A YAML file whose `planner.model` may read the question's wording.")
    ] = None,
    namespace: sources.Namespace = None,
    as_json: sources.Json = False,
) -> None:
    """Answer a question about the table or the past. It never moves the arm.

    Exit 1 if the memory cannot tell.
    """
    model = _model_in(config) if config else None
    with sources.open_source(context, db, namespace) as source:
        result = questions.ask(question, source.query, model) if model else source.ask(question)
        saved = list(_save(source, result.frame_ids, frames)) if frames else []
    if as_json:
        typer.echo(json.dumps(result.model_dump(mode="json") | {"frame_files": list(map(str, saved))}))
    else:
        lines = result.answer.split("\n")
        if shown := result.event_ids[:_MAX_EVENTS_SHOWN]:
            more = len(result.event_ids) - len(shown)
            lines.append(f"Events: {', '.join(shown)}" + (f" and {more:,} more" if more else ""))
        if frames:
            lines += [f"Saved {path}" for path in saved] or ["The answer cites no frame that is stored."]
        typer.echo("\n".join(map(printable, lines)))
    raise typer.Exit(0 if result.known else 1)


def _model_in(config: Path) -> "Model":
    """Return the planner's model. The file needs no other section, so robomem-core needs no robot."""
    from robomem.models import open_model  # loads OpenCV

    document = read_yaml(config)
    for key in document.keys() - Config.model_fields.keys():
        raise RobomemError(f"{config}: unknown key '{key}'; {suggest(str(key), Config.model_fields)}")
    return open_model(validate(PlannerConfig, document.get("planner", {}), f"{config}: planner").model)


def _save(source: sources.MemorySource, frame_ids: Sequence[str], folder: Path) -> Iterator[Path]:
    for frame_id in frame_ids:
        try:
            jpeg = source.frame(frame_id).jpeg
        except PeerLostError:
            raise
        except RobomemError as error:  # the frame was dropped, or its event was imported
            typer.echo(printable(f"robomem: {error}"), err=True)
            continue
        path = folder / f"{quote(frame_id, safe='')}.jpg"  # an id may hold a slash
        try:
            folder.mkdir(parents=True, exist_ok=True)
            replace_file(path, jpeg)
        except OSError as error:
            raise RobomemError(f"cannot write {path}: {error.strerror}; choose another --frames") from error
        yield path
