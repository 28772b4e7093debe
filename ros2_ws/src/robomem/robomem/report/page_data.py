"""A rollout as the plain data that the page's script draws. Times are seconds from the task's start."""

from bisect import bisect_right
from typing import Any

from robomem.memory.history import FactLifetime
from robomem.models import transcript
from robomem.records import SECOND_NS, TASK_STARTED, Entity, Event, Task, Usage
from robomem.records.decisions import FACTS_USED
from robomem.records.predicates import OWN_PLACEMENTS, PREDICATES
from robomem.report.labels import Label
from robomem.report.rollouts import Rollout, changes_of, summary_of

_MILLISECOND_NS = 1_000_000


def page_data(rollout: Rollout) -> dict[str, Any]:
    history = rollout.history
    task, events = history.task, history.events
    stamps_ns = [event.timestamp_ns for event in events]
    # What was seen while the stack stood idle comes before zero.
    start_ns = next(
        (e.timestamp_ns for e in events if e.event_type == TASK_STARTED), min(stamps_ns, default=0)
    )
    steps = {event.event_id: step for step, event in enumerate(events)}
    return {
        "id": task.rollout_id,
        "instruction": task.instruction,
        "status": task.status,
        "reason": task.reason,
        "verdicts": [_verdict(judge, label, task) for judge, label in rollout.verdicts.items()],
        "usage": Usage.of(events).model_dump(),
        "startMs": start_ns // _MILLISECOND_NS,
        "eventsLeftOut": rollout.events_left_out,
        "things": [{"id": e.entity_id, "label": e.label, "name": name} for e, name in rollout.things()],
        "tracks": [_sample(entity, stamp_ns - start_ns) for stamp_ns, entity in rollout.tracks],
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


def _verdict(judge: str, label: Label, task: Task) -> dict[str, Any]:
    return {"judge": judge, "text": str(label), "disagrees": label.contradicts(task)}


def _sample(entity: Entity, elapsed_ns: int) -> dict[str, Any]:
    return {
        "time": round(elapsed_ns / SECOND_NS, 3),
        "id": entity.entity_id,
        "state": entity.state,
        "position": [round(value, 3) for value in entity.position],
        "size": [round(value, 3) for value in entity.size],
        "yaw": round(entity.yaw, 2),
        "round": entity.circular,
    }


def _event(event: Event, elapsed_ns: int) -> dict[str, Any]:
    metadata = dict(event.metadata)
    shown, captions = (metadata.pop(key, "").split("\n") for key in (transcript.SHOWN, transcript.CAPTIONS))
    changed = (name for delta in event.predicate_deltas for name in delta.fact.arguments)
    return {
        "id": event.event_id,
        "type": event.event_type,
        "time": round(elapsed_ns / SECOND_NS, 3),
        "summary": summary_of(event),
        "source": event.source,
        "expected": event.expected,
        "confidence": event.confidence,
        "deltas": changes_of(event),
        "things": list(dict.fromkeys((*event.entity_ids, *changed))),
        "factsUsed": metadata.pop(FACTS_USED, "").split(),
        "frames": event.evidence_refs,
        "shown": [name for name in shown if name],
        "captions": captions,
        "usage": Usage.of([event]).model_dump() if "model_calls" in metadata else None,
        "metadata": {key: text for key, text in metadata.items() if text and key not in Usage.model_fields},
    }


def _fact(life: FactLifetime, steps: dict[str, int]) -> dict[str, Any]:
    fact = life.fact
    claim = fact.goal or fact.proposition
    is_place = fact.is_direct and fact.predicate in OWN_PLACEMENTS
    return {
        "id": fact.fact_id,
        "predicate": claim.predicate,
        "arguments": claim.arguments,
        "place": PREDICATES[fact.predicate].wording if is_place else "",
        "goal": fact.goal is not None,
        "value": fact.value,
        "confidence": fact.confidence,
        "made": life.made,
        "ended": life.ended,
        "status": fact.status,
        "parents": fact.depends_on_fact_ids,
        "evidence": [steps[name] for name in fact.evidence_ids if name in steps],
        "reason": fact.invalidation_reason,
    }
