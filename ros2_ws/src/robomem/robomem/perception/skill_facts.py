"""Proposes changes in the predicates that skills define, such as `pressed`, that no attempt explains."""

from collections.abc import Collection, Iterable
from itertools import product

from robomem.perception.claims import SOURCE, proposal
from robomem.perception.tracking.track import Track
from robomem.records import (
    MIN_SEPARATION_NS,
    Delta,
    Event,
    FrameSet,
    MemoryState,
    Proposal,
    Proposition,
    Sighting,
)
from robomem.skills.registry import by_predicate, definitions

_RECENT_NS = 4 * MIN_SEPARATION_NS


def propose_contact(tracks: Iterable[Track], frames: FrameSet, rollout_id: str) -> Proposal | None:
    """Propose a contact that a skill's monitor measured, such as a press, once the fingers have left."""
    for track in tracks:
        for kind, contact in track.contacts.items():
            if not MIN_SEPARATION_NS <= frames.stamp_ns - contact.frames.stamp_ns < _RECENT_NS:
                continue
            del track.contacts[kind]
            definition = definitions()[kind]
            fact = Proposition.of(definition.predicate, track.id)
            event = Event.new(
                rollout_id,
                "arm_moved",
                f"The arm has {definition.past_tense} the {track.entity.label}",
                action_type=kind,
                actor="robot",
                source=SOURCE,
                predicate_deltas=(Delta(fact=fact, after="true", confidence=round(track.confidence, 2)),),
            )
            return proposal("scene_relation", event, [contact.frames, frames])
    return None


def state_changes(track: Track, beliefs: Collection[Proposition]) -> list[Delta]:
    """Return the deltas that make the beliefs in the skills' predicates agree with the thing's state."""
    deltas, confidence = [], round(track.confidence, 2)
    for predicate, owner in by_predicate().items():
        fact, holds = Proposition.of(predicate, track.id), owner.holds(track.entity)
        if holds is False and fact in beliefs:
            deltas.append(Delta(fact=fact, before="true", after="false", confidence=confidence))
        elif holds and owner.is_observed and fact not in beliefs:
            deltas.append(Delta(fact=fact, after="true", confidence=confidence))
    return deltas


def state_sightings(tracks: Iterable[Track], now_ns: int) -> list[Sighting]:
    return [
        Sighting(relation=Proposition.of(predicate, track.id), since_ns=track.since_ns)
        for track, (predicate, owner) in product(tracks, by_predicate().items())
        if owner.is_observed and track.read_at(now_ns) and owner.holds(track.entity)
    ]


def propose_states(track: Track, memory: MemoryState) -> Proposal | None:
    """Propose the event that a thing's state has changed, or return None while evidence is lacking."""
    if not (evidence := track.evidence(track.restless_until_ns - MIN_SEPARATION_NS)):
        return None
    deltas = state_changes(track, memory.beliefs)
    told = max(deltas, key=lambda delta: delta.after == "true")
    is_news = any(
        fact.subject_entity_id == track.id and fact.predicate in by_predicate() for fact in memory.facts
    )
    event = Event.new(
        memory.task.rollout_id,
        "observation",
        f"The {track.entity.label} is {'' if told.after == 'true' else 'no longer '}{told.fact.predicate}",
        source=SOURCE,
        predicate_deltas=tuple(deltas),
    )
    if track.handled:
        event = event.but(event_type="arm_moved", actor="robot")
    elif is_news:
        event = event.but(event_type="external_disturbance", actor="external", expected=False)
    return proposal("scene_relation", event, evidence)
