"""How deep containers may nest: the cost of a chain grows with the square of its length."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from robomem.errors import RefusedError
from robomem.memory.graph import FactGraph
from robomem.records import Event
from robomem.records.predicates import ENCLOSURES

MAX_DEPTH = 500


def refuse_deep_nesting(graph: FactGraph, event: Event) -> None:
    """Raise `RefusedError` if a new event nests containers too deeply.

    A replay does not check this, so an older ledger that is deeper stays readable.
    """
    outer: dict[str, list[str]] = {}
    inner = defaultdict(list)
    for delta in event.predicate_deltas:
        if delta.after == "true" and delta.fact.predicate in ENCLOSURES and (container := delta.fact.object):
            outer.setdefault(delta.fact.subject, []).append(container)
            inner[container].append(delta.fact.subject)

    def around(name: str) -> list[str]:
        return outer.get(name) or graph.containers(name)

    def within(name: str) -> list[str]:
        return [*inner[name], *(thing for thing in graph.contents(name) if thing not in outer)]

    for name in outer:
        seen = {name}  # shared, so that a cycle is counted once
        if _levels(name, around, seen) + _levels(name, within, seen) > MAX_DEPTH:
            raise RefusedError(
                f"event '{event.event_id}' nests containers deeper than the limit of {MAX_DEPTH}, at '{name}'"
            )


def _levels(start: str, step: Callable[[str], Iterable[str]], seen: set[str]) -> int:
    level, count = {start}, 0
    while count <= MAX_DEPTH and (level := {other for name in level for other in step(name)} - seen):
        seen |= level
        count += 1
    return count
