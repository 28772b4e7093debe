"""Facts and their explanations as plain lines of text."""

from collections.abc import Iterator

from robomem.cli.text import printable
from robomem.records import SECOND_NS, Event, Explanation, Fact


def fact_lines(facts: list[Fact]) -> Iterator[str]:
    """One aligned row a fact, under a heading for each rollout."""
    by_rollout: dict[str, list[Fact]] = {}
    for fact in facts:
        by_rollout.setdefault(fact.trajectory_id, []).append(fact)
    for rollout_id, own in by_rollout.items():
        yield printable(f"rollout {rollout_id}")
        yield from _rows(own)


def explanation_lines(explanation: Explanation) -> Iterator[str]:
    fact = explanation.fact
    yield printable(f"rollout {fact.trajectory_id}")
    yield from _rows([fact])
    if explanation.support:
        yield "rests on"
        yield from _rows(list(explanation.support))
    if fact.invalidation_reason:
        yield printable(f"fell ({fact.invalidation_reason})")
    if explanation.felled_by:
        yield "felled by"
        yield from _rows([explanation.felled_by])
    yield "events"
    for event in explanation.events:
        yield from map(printable, _event_lines(event))


def _rows(facts: list[Fact]) -> Iterator[str]:
    rows = [[printable(cell) for cell in _cells(fact)] for fact in facts]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _cells(fact: Fact) -> tuple[str, ...]:
    statement = f"goal met: {fact.goal}" if fact.goal else str(fact.proposition)
    basis = ", ".join(fact.depends_on_fact_ids or fact.evidence_ids)
    status = f"{fact.status} by {fact.invalidated_by_fact_id}" if fact.invalidated_by_fact_id else fact.status
    return fact.fact_id, statement, fact.value, f"{fact.confidence:.2f}", status, f"from {basis}"


def _event_lines(event: Event) -> Iterator[str]:
    kind = " ".join(filter(None, (event.event_type, event.action_type)))
    origin = ", ".join(filter(None, (event.actor, event.source)))
    when = f"{event.timestamp_ns / SECOND_NS:.2f} s"
    yield f"  {event.event_id} at {when}: {kind}" + (f" ({origin})" if origin else "")
    if event.summary:
        yield f"    {event.summary}"
    yield f"    frames: {', '.join(event.evidence_refs) or 'none'}"
