"""Builds the parts that the observer's proposals share: deltas, wording and evidence."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal

from robomem.perception.tracking.track import GONE, Track
from robomem.recording.evidence import as_evidence
from robomem.records import Delta, Event, FrameSet, Gate, Observation, Proposal, Proposition, Sighting
from robomem.records.past import positions_metadata
from robomem.records.predicates import ENCLOSURES, OWN_PLACEMENTS, PREDICATES

SOURCE = "visual_observer"


def believed_placements(entity_id: str, beliefs: Collection[Proposition]) -> list[Proposition]:
    return [
        belief for belief in beliefs if belief.subject == entity_id and belief.predicate in OWN_PLACEMENTS
    ]


def deltas_for(track: Track, beliefs: Collection[Proposition]) -> list[Delta]:
    """Return the deltas that make the beliefs agree with the track's reading."""
    reading = track.reading
    if reading is None:
        return []
    present = Proposition.of("present", track.id)
    placed = believed_placements(track.id, beliefs)
    changes: dict[Proposition, Literal["true", "false"]] = {
        ended: "false" for ended in placed if ended != reading
    }
    if reading.predicate == GONE:
        if placed or present in beliefs:
            changes[present] = "false"
    else:
        if reading not in beliefs:
            changes[reading] = "true"
        if reading.predicate == "on" and (changes or reading.but(predicate="at") not in beliefs):
            changes[reading.but(predicate="at")] = "true"
        if track.appeared and present not in beliefs:
            changes[present] = "true"
    if reading.predicate == "covered_by":  # it still rests where it did, and the move supersedes that belief
        changes = {fact: after for fact, after in changes.items() if fact.predicate != "on"}
    confidence = round(track.confidence, 2)
    return [
        Delta(fact=fact, before="true" if fact in beliefs else "unknown", after=after, confidence=confidence)
        for fact, after in changes.items()
    ]


def carriers(track: Track, tracks: Mapping[str, Track]) -> list[Track]:
    """Return the track, and then each container or cover that encloses it, from the inside out."""
    chain = [track]
    while (reading := chain[-1].reading) and reading.predicate in ENCLOSURES:
        if (outer := tracks[reading.arguments[1]]) in chain:
            break
        chain.append(outer)
    return chain


def sightings(tracks: Mapping[str, Track], now_ns: int) -> Iterator[Sighting]:
    """Yield each track's current reading, and the `at` relation that follows from it."""
    for track in tracks.values():
        if track.reading and track.reading.predicate != GONE and track.read_at(now_ns):
            yield Sighting(relation=track.reading, since_ns=track.since_ns)
            chain = carriers(track, tracks)
            if (rest := chain[-1].reading) and rest.predicate == "on" and chain[-1].read_at(now_ns):
                at = Proposition.of("at", track.id, rest.arguments[1])
                yield Sighting(relation=at, since_ns=max(link.since_ns for link in chain))


def phrase(relation: Proposition, tracks: Mapping[str, Track]) -> str:
    """Return a relation in words, such as 'in the white bowl'."""
    other = relation.object or ""
    word = PREDICATES[relation.predicate].wording
    return f"{word} the {tracks[other].entity.label if other in tracks else other}"


def with_positions(claim: Proposal, tracks: Mapping[str, Track], *also: str) -> Proposal:
    """Return the proposal with the measured positions of its things in the event's metadata."""
    event = claim.event
    names = (*(delta.fact.subject for delta in event.predicate_deltas), *also)
    measured = positions_metadata({name: tracks[name].entity.position for name in names if name in tracks})
    return claim.but(event=event.but(metadata=event.metadata | measured))


def proposal(gate: Gate, event: Event, evidence: Sequence[FrameSet]) -> Proposal:
    """Return a proposal of the event that cites these sets of frames, each as one observation."""
    frames = as_evidence(evidence)
    deltas = event.predicate_deltas
    event = event.but(
        entity_ids=tuple(dict.fromkeys(name for delta in deltas for name in delta.fact.arguments)),
        evidence_refs=(*event.evidence_refs, *(frame.frame_id for frame in frames)),
        confidence=min((delta.confidence for delta in deltas), default=0.0),
        memory_training_eligible=True,
    )
    observations = tuple(
        Observation(
            observation_id=frame_set.frames[0].frame_id,
            stamp_ns=frame_set.stamp_ns,
            frame_ids=tuple(frame.frame_id for frame in frame_set.frames),
        )
        for frame_set in evidence
    )
    return Proposal(gate=gate, event=event, observations=observations, frames=frames)
