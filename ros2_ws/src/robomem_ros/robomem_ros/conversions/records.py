"""Converts records to ROS messages and back, matching their fields by name.

`x_ns` in a record is the Time `x`; None is an empty string or an empty `[<=1]` array; a dict is a KeyValue
array.
"""

import array
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Quaternion, Vector3
from rosidl_parser.definition import AbstractNestedType, BoundedSequence, NamespacedType

from robomem.records import SECOND_NS, Record

RecordT = TypeVar("RecordT", bound=Record)

_TUPLES = (Point, Vector3, Quaternion)
_NONE_IF_EMPTY = frozenset({"object_entity_id", "invalidated_by_fact_id", "invalidation_reason"})


def to_time(stamp_ns: int) -> Time:
    seconds, nanoseconds = divmod(stamp_ns, SECOND_NS)
    return Time(sec=seconds, nanosec=nanoseconds)


def from_time(stamp: Time) -> int:
    return int(stamp.sec * SECOND_NS + stamp.nanosec)


def to_message(kind: Any, record: Record | None = None, **fields: Any) -> Any:
    """Build a message of this class from a record and keywords. Other fields keep their defaults."""
    given = {**vars(record), **fields} if record else fields
    values: dict[str, Any] = {}
    for name, (element, form) in _layout(kind).items():
        value = given.get(f"{name}_ns" if element is Time else name)
        if value is None:
            continue
        if isinstance(value, bytes):
            values[name] = array.array("B", value)
        elif isinstance(value, dict):
            values[name] = [element(key=key, value=text) for key, text in value.items()]
        elif form == "many":
            values[name] = [_element(element, item) for item in value]
        else:
            values[name] = [_element(element, value)] if form == "optional" else _element(element, value)
    return kind(**values)


def from_message(kind: type[RecordT], message: Any, **fields: Any) -> RecordT:
    """Build a record of this class from a message. Keywords override the message's fields."""
    values = _plain(message) | fields
    return kind.model_validate({name: v for name, v in values.items() if name in kind.model_fields})


def _element(kind: Any, value: Any) -> Any:
    if kind is None:
        return value
    if kind is Time:
        return to_time(value)
    if kind in _TUPLES:
        return kind(**dict(zip("xyzw", map(float, value), strict=False)))
    return to_message(kind, value)


def _plain(message: Any) -> Any:
    kind: Any = type(message)
    if kind in _TUPLES:
        return [getattr(message, axis) for axis in _layout(kind)]
    values: dict[str, Any] = {}
    for name, (element, form) in _layout(kind).items():
        value = getattr(message, name)
        if element is Time and form == "one":
            values[f"{name}_ns"] = from_time(value)
        elif isinstance(value, array.array):
            values[name] = value.tobytes() if value.typecode == "B" else value.tolist()
        elif element is None:
            values[name] = value or None if name in _NONE_IF_EMPTY else value
        elif element.__name__ == "KeyValue":
            values[name] = {pair.key: pair.value for pair in value}
        elif form == "many":
            values[name] = [from_time(item) if element is Time else _plain(item) for item in value]
        elif form == "optional":
            values[name] = _plain(value[0]) if value else None
        else:
            values[name] = _plain(value)
    return values


@cache
def _layout(kind: Any) -> dict[str, tuple[Any, str]]:
    """Map each field to its message class (None for a plain value) and to one, many or optional."""
    layout = {}
    for name, slot in zip(kind.get_fields_and_field_types(), kind.SLOT_TYPES, strict=True):
        form = "one"
        if isinstance(slot, AbstractNestedType):
            form = "optional" if isinstance(slot, BoundedSequence) and slot.maximum_size == 1 else "many"
            slot = slot.value_type
        nested = isinstance(slot, NamespacedType)
        layout[name] = (
            getattr(import_module(".".join(slot.namespaces)), slot.name) if nested else None,
            form,
        )
    return layout
