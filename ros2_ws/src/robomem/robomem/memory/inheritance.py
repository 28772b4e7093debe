"""The event with which a rollout takes over the beliefs of the one before."""

import json
from uuid import uuid4

from robomem.memory.ledger import Ledger
from robomem.records import Delta, Event, Fact, MemoryState
from robomem.records.past import BELIEFS_INHERITED, positions_metadata

_ORIGINS = "origins"  # in its metadata: an event id for each delta, as JSON


def inheritance(ledger: Ledger, source: MemoryState, rollout_id: str, now_ns: int) -> Event | None:
    """Return an event that restates each direct fact about the things still tracked, if there is any."""
    retired = set(source.retired_ids)
    kept = [f for f in source.facts if f.is_direct and retired.isdisjoint(f.proposition.arguments)]
    if not kept:
        return None
    origins = [_origin(ledger, fact) for fact in kept]
    sources = map(ledger.find, dict.fromkeys(origins))
    measured = {e.entity_id: e.position for e in source.entities if e.state == "visible" and any(e.size)}
    source_id = source.task.rollout_id
    return Event(
        event_id=f"inherited_{uuid4().hex}",
        trajectory_id=rollout_id,
        timestamp_ns=now_ns,
        event_type=BELIEFS_INHERITED,
        actor="memory",
        source="memory",
        entity_ids=tuple(dict.fromkeys(name for fact in kept for name in fact.proposition.arguments)),
        predicate_deltas=tuple(
            Delta(
                fact=fact.proposition,
                after="unknown" if fact.value == "unresolved" else fact.value,
                confidence=fact.confidence,
            )
            for fact in kept
        ),
        evidence_refs=tuple(dict.fromkeys(name for e in sources if e for name in e.evidence_refs)),
        confidence=min(fact.confidence for fact in kept),
        summary=f"Remembered from rollout {source_id}",
        metadata={"source_rollout": source_id, _ORIGINS: json.dumps(origins), **positions_metadata(measured)},
    )


def _origin(ledger: Ledger, fact: Fact) -> str:
    """Return the event that first stated a fact. Citing a restatement would pile up frames over tasks."""
    (event_id,) = fact.evidence_ids
    event = ledger.find(event_id)
    if not event or event.event_type != BELIEFS_INHERITED or _ORIGINS not in event.metadata:
        return event_id
    stated = [delta.fact for delta in event.predicate_deltas]
    return json.loads(event.metadata[_ORIGINS])[stated.index(fact.proposition)]
