"""Refuses values that are of the wrong type, or so large that they must be in another unit."""

import math
from collections.abc import Collection, Iterator
from typing import Any, get_args

from pydantic import AfterValidator, BaseModel

_OTHER_UNITS = {
    "m": "metres, not millimetres or centimetres",
    "m/s": "metres a second, not millimetres or centimetres a second",
    "rad": "radians, not degrees",
    "rad/s²": "radians, not degrees",
    "s": "seconds, not milliseconds",
}
TURN_RAD = 2 * math.pi


def check_magnitude(values: float | Collection[float], limit: float, unit: str, mend: str = "") -> None:
    """Raise ValueError if a value is further than `limit` from zero."""
    largest = max(values, key=abs, default=0.0) if isinstance(values, Collection) else values
    if abs(largest) > limit:
        given, most = (f"{value:g} {unit}".strip() for value in (largest, round(limit, 2)))
        raise ValueError(f"{given} is beyond the limit of {most}; give {mend or _OTHER_UNITS[unit]}")


def at_most(limit: float, unit: str, mend: str = "") -> AfterValidator:
    """Make the validator of a number or of a tuple of numbers. Each limit is well above any real set-up."""

    def check(value: Any) -> Any:
        check_magnitude(value, limit, unit, mend)
        return value

    return AfterValidator(check)


def refuse_stray_booleans(data: object, annotation: Any, key: str = "") -> None:
    """Raise ValueError for a boolean where none belongs, which pydantic would take as the number 1 or 0."""
    types = list(_types_in(annotation))
    if isinstance(data, bool) and bool not in types:
        mend = "give a number" if int in types or float in types else "put text in quotes"
        raise ValueError(
            f"{key}: yes, no, on, off, true and false are for switches, and this is none; {mend}"
        )
    if isinstance(data, list | tuple):
        for index, item in enumerate(data):
            refuse_stray_booleans(item, annotation, f"{key}[{index}]")
    elif isinstance(data, dict):
        section = next((t for t in types if isinstance(t, type) and issubclass(t, BaseModel)), None)
        for name, value in data.items():
            if section is None or name in section.model_fields:
                inner = section.model_fields[name].annotation if section else annotation
                refuse_stray_booleans(value, inner, f"{key}.{name}".lstrip("."))


def _types_in(annotation: Any) -> Iterator[Any]:
    if not (arguments := get_args(annotation)):
        yield annotation
    for argument in arguments:
        yield from _types_in(argument)
