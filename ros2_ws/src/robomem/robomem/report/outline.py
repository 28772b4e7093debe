"""A rollout as the plain data that the page's script draws."""

from bisect import bisect_right
from typing import Any

from robomem.memory.history import History, Life
from robomem.models import transcript
from robomem.records import SECOND_NS, Event, Usage
from robomem.report.labels import Label


def outline(history: History, label: Label | None) -> dict[str, Any]:
    task, events = history.task, history.events
    stamps_ns = [event.timestamp_ns for event in events]
    # What was seen while the stack stood idle comes before zero.
    start_ns = next(
        (e.timestamp_ns for e in events if e.event_type == "task_started"), min(stamps_ns, default=0)
    )
    steps = {event.event_id: step for step, event in enumerate(events)}
    return {
        "id": task.rollout_id,
        "instruction": task.instruction,
        "status": task.status,
        "reason": task.reason,
        "label": label and str(label),
        "usage": Usage.of(events).model_dump(),
        "things": {e.entity_id: e.label for e in history.entities if e.label != e.entity_id},
        "events": [_event(event, event.timestamp_ns - start_ns) for event in events],
        "facts": [_fact(life, steps) for life in history.lives],
        "queues": [
            {
                "step": step,
                "status": queue.status,
                "subgoals": [
                    s.model_dump(include={"text", "status", "origin", "failures"}) for s in queue.subgoals
                ],
            }
            for step, queue in history.queues
        ],
        "rejections": [
            {
                **rejection.model_dump(include={"gate", "check", "reason"}),
                "step": bisect_right(stamps_ns, rejection.stamp_ns) - 1,
                "event": _event(rejection.event, rejection.stamp_ns - start_ns),
            }
            for rejection in history.rejections
        ],
    }


def _event(event: Event, elapsed_ns: int) -> dict[str, Any]:
    metadata = dict(event.metadata)
    shown = metadata.pop(transcript.SHOWN, "").splitlines()
    deltas = [f"{delta.fact} is {delta.after}" for delta in event.predicate_deltas]
    return {
        "id": event.event_id,
        "type": event.event_type,
        "time": round(elapsed_ns / SECOND_NS, 2),
        "summary": event.summary or ", ".join(deltas) or event.event_type,
        "source": event.source,
        "expected": event.expected,
        "confidence": event.confidence,
        "deltas": deltas,
        "frames": event.evidence_refs,
        "shown": shown,
        "usage": Usage.of([event]).model_dump() if "model_calls" in metadata else None,
        "metadata": {key: text for key, text in metadata.items() if text and key not in Usage.model_fields},
    }


def _fact(life: Life, steps: dict[str, int]) -> dict[str, Any]:
    fact = life.fact
    return {
        "id": fact.fact_id,
        "text": str(fact.goal or fact.proposition),
        "goal": fact.goal is not None,
        "value": fact.value,
        "confidence": fact.confidence,
        "made": life.made,
        "ended": life.ended,
        "status": fact.status,
        "parents": fact.depends_on_fact_ids,
        "evidence": [steps[name] for name in fact.evidence_ids if name in steps],
        "felledBy": fact.invalidated_by_fact_id,
        "reason": fact.invalidation_reason,
    }
