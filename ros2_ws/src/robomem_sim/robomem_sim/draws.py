"""Settles what a scenario file leaves to the seed: `vary` variables and `one_of` nodes."""

import re
from random import Random
from typing import Annotated, Any

from pydantic import Field

from robomem.errors import RobomemError
from robomem.files import MAX_YAML_BYTES, check_size, suggest, validate
from robomem.records import Record

_NAME = r"[A-Za-z_]\w*"
_USE = re.compile(rf"\$(\$|{_NAME})")


class _Draw(Record):
    names: Annotated[list[Annotated[str, Field(pattern=f"^{_NAME}$")]], Field(min_length=1)]
    values: Annotated[list[Any], Field(alias="from", min_length=1)]
    repeats: Annotated[int, Field(ge=1, le=100)] = 1


class _Vary(Record):
    vary: list[_Draw]


def settle(document: dict[str, Any], rng: Random, source: str) -> object:
    """The document with every choice made and every variable filled in."""
    variables: dict[str, object] = {}
    filled_characters = 0

    def look_up(name: str, where: str) -> object:
        nonlocal filled_characters
        if name == "$":
            return name
        if name not in variables:
            mend = f"{suggest(name, variables)} (write $$ for a dollar sign)"
            raise RobomemError(f"{source}: {where}: '${name}' is not named under 'vary'; {mend}")
        filled_characters += len(str(variables[name]))
        if filled_characters > MAX_YAML_BYTES:
            raise RobomemError(
                f"{source}: {where}: the variables fill in more than the limit of {MAX_YAML_BYTES:,} "
                f"characters; shorten '${name}', or use it less often"
            )
        return variables[name]

    def fill(node: object, where: str) -> object:
        if isinstance(node, list):
            return [fill(item, f"{where}[{index}]") for index, item in enumerate(node)]
        if isinstance(node, dict):
            if "one_of" not in node:
                return {key: fill(value, f"{where}.{key}".lstrip(".")) for key, value in node.items()}
            if len(node) > 1 or not isinstance(node["one_of"], list) or not node["one_of"]:
                raise RobomemError(f"{source}: {where}: 'one_of' stands alone and takes a list of choices")
            return fill(rng.choice(node["one_of"]), where)
        if not isinstance(node, str) or not variables:
            return node
        if whole := _USE.fullmatch(node):
            return look_up(whole[1], where)
        return _USE.sub(lambda use: str(look_up(use[1], where)), node)

    for index, draw in enumerate(validate(_Vary, {"vary": document.get("vary") or []}, source).vary):
        pool = draw.values * draw.repeats
        if len(pool) < len(draw.names):
            raise RobomemError(
                f"{source}: vary[{index}]: {len(draw.names)} names but only {len(pool)} values to draw; "
                "add to 'from' or raise 'repeats'"
            )
        for name, value in zip(draw.names, rng.sample(pool, len(draw.names)), strict=True):
            if name in variables:
                raise RobomemError(f"{source}: vary[{index}]: '{name}' is named twice; rename one")
            variables[name] = fill(value, f"vary[{index}].from")
            check_size(variables[name], f"{source}: vary[{index}]")
    return fill({key: value for key, value in document.items() if key != "vary"}, "")
