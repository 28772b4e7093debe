"""`robomem name`: tells a running stack what a thing is called."""

import re
from typing import Annotated

import typer

from robomem.cli.text import printable
from robomem.errors import RobomemError
from robomem.names import checked_name
from robomem.records import ARM, TABLE, Entity
from robomem_cli import options
from robomem_ros.client import Client
from robomem_ros.launching.graph import NAMESPACE

_PIXEL = re.compile(r"(\d{1,5}(?:\.\d+)?), ?(\d{1,5}(?:\.\d+)?)")
_ID = re.compile(r"[^\W\d][\w-]*")


def name(
    thing: Annotated[
        str | None,
        typer.Argument(metavar="ID|X,Y", help="An id, or a pixel that shows it. None lists the things."),
    ] = None,
    words: Annotated[list[str] | None, typer.Argument(metavar="NAME", help="Such as: cereal box")] = None,
    camera: Annotated[
        str, typer.Option(help="The pixel's camera. [default: the config's first]", show_default=False)
    ] = "",
    namespace: options.Namespace = NAMESPACE,
) -> None:
    """Name a thing on a running stack, so that instructions can use the name."""
    target = None if thing is None else _id_or_pixel(thing)
    if camera and not isinstance(target, tuple):
        raise RobomemError("--camera needs a pixel, such as 320,240")
    if target and not words:
        raise RobomemError(f"the name is missing; say, for example, `robomem name {thing} cereal box`")
    new_name = checked_name(" ".join(words)) if words else ""
    with Client(namespace) as stack:
        if target:
            entity = stack.name(target, new_name, camera=camera)
            lines = [f"{entity.entity_id} is now the {entity.name}."]
        else:
            things = [e for e in stack.entities() if e.state != "gone" and e.entity_id not in (TABLE, ARM)]
            lines = list(map(_row, things)) or ["The stack knows no things yet."]
    typer.echo("\n".join(map(printable, lines)))


def _id_or_pixel(text: str) -> str | tuple[float, float]:
    if pixel := _PIXEL.fullmatch(text):
        return float(pixel[1]), float(pixel[2])
    if _ID.fullmatch(text):
        return text
    raise RobomemError(f"'{text[:40]}' is neither an id, such as object_3, nor a pixel, such as 320,240")


def _row(entity: Entity) -> str:
    size = " × ".join(f"{side_m * 100:.0f}" for side_m in entity.size)
    return f"{entity.entity_id:<13} {entity.state:<11} {size + ' cm':<16} {entity.label}"
