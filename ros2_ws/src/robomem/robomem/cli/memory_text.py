"""Facts and their explanations as plain lines of text."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from textwrap import indent

from robomem.cli.text import aligned, printable
from robomem.records import SECOND_NS, Event, Explanation, Fact

Labels = Mapping[str, str]  # what each id's thing is called

_FACTS_AT_ONCE = 2000


def fact_lines(facts: Iterable[Fact], labels: Labels) -> Iterator[str]:
    """Yield one aligned row a fact, under a heading for each rollout. A long list goes out in parts."""
    remaining, heading = iter(facts), ""
    while part := list(islice(remaining, _FACTS_AT_ONCE)):
        by_rollout: dict[str, list[Fact]] = {}
        for fact in part:
            by_rollout.setdefault(fact.trajectory_id, []).append(fact)
        for rollout_id, own in by_rollout.items():
            if rollout_id != heading:
                yield printable(f"rollout {(heading := rollout_id)}")
            yield from _rows(own, labels)


def json_lines(facts: Iterable[Fact]) -> Iterator[str]:
    """Yield one JSON array of the facts, a fact at a time."""
    items = (indent(json.dumps(fact.model_dump(mode="json"), indent=2), "  ") for fact in facts)
    if (last := next(items, None)) is None:
        yield "[]"
        return
    yield "["
    for item in items:
        yield f"{last},"
        last = item
    yield from (last, "]")


def explanation_lines(
    explanation: Explanation, labels: Labels, dropped_frame_ids: Collection[str] = ()
) -> Iterator[str]:
    fact = explanation.fact
    yield printable(f"rollout {fact.trajectory_id}")
    yield from _rows([fact], labels)
    if explanation.support:
        yield "rests on"
        yield from _rows(explanation.support, labels)
    if fact.invalidation_reason:
        yield printable(f"fell ({fact.invalidation_reason})")
    if explanation.felled_by:
        yield "felled by"
        yield from _rows([explanation.felled_by], labels)
    yield "events"
    for event in explanation.events:
        yield from map(printable, _event_lines(event, dropped_frame_ids))


def cited_frame_ids(explanation: Explanation) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for event in explanation.events for name in event.evidence_refs))


def _rows(facts: Sequence[Fact], labels: Labels) -> Iterator[str]:
    return (f"  {row}" for row in aligned(_cells(fact, labels) for fact in facts))


def _cells(fact: Fact, labels: Labels) -> tuple[str, ...]:
    statement = f"goal met: {fact.goal}" if fact.goal else str(fact.proposition)
    ids = fact.proposition.arguments
    called = tuple(labels.get(name, name) for name in ids)
    names = "" if called == ids else ", ".join(called)
    basis = ", ".join(fact.depends_on_fact_ids or fact.evidence_ids)
    status = f"{fact.status} by {fact.invalidated_by_fact_id}" if fact.invalidated_by_fact_id else fact.status
    return fact.fact_id, statement, names, fact.value, f"{fact.confidence:.2f}", status, f"from {basis}"


def _event_lines(event: Event, dropped_frame_ids: Collection[str]) -> Iterator[str]:
    kind = " ".join(filter(None, (event.event_type, event.action_type)))
    origin = ", ".join(filter(None, (event.actor, event.source)))
    when = f"{event.timestamp_ns / SECOND_NS:.2f} s"
    yield f"  {event.event_id} at {when}: {kind}" + (f" ({origin})" if origin else "")
    if event.summary:
        yield f"    {event.summary}"
    frames = (
        f"{name} (dropped to save disk space)" if name in dropped_frame_ids else name
        for name in event.evidence_refs
    )
    yield f"    frames: {', '.join(frames) or 'none'}"
