"""Proposes the changes in the skills' own predicates that no attempt accounts for."""

from collections.abc import Collection, Iterable, Mapping

from robomem.perception.claims import SOURCE, proposal
from robomem.perception.tracking.track import Track
from robomem.records import MIN_SEPARATION_NS, Delta, Event, FrameSet, Proposal, Proposition
from robomem.skills.registry import by_predicate, definitions

_RECENT_NS = 4 * MIN_SEPARATION_NS


def propose_contact(tracks: Iterable[Track], frames: FrameSet, rollout_id: str) -> Proposal | None:
    """Report what a monitor saw the hand do, as in a demonstration, once the fingers have left the thing."""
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


def undone(tracks: Mapping[str, Track], beliefs: Collection[Proposition]) -> list[Proposition]:
    """Return the beliefs in a skill's predicate that the things no longer bear out."""
    owners = by_predicate()
    return sorted(
        (
            belief
            for belief in beliefs
            if belief.predicate in owners
            and belief.subject in tracks
            and owners[belief.predicate].holds(tracks[belief.subject].entity) is False
        ),
        key=str,
    )


def propose_undone(belief: Proposition, track: Track, rollout_id: str) -> Proposal | None:
    if not (looks := track.evidence(track.restless_until_ns - MIN_SEPARATION_NS)):
        return None
    fallen = Delta(fact=belief, before="true", after="false", confidence=round(track.confidence, 2))
    event = Event.new(
        rollout_id,
        "arm_moved" if track.handled else "external_disturbance",
        f"The {track.entity.label} is no longer {belief.predicate}",
        actor="robot" if track.handled else "external",
        source=SOURCE,
        expected=track.handled,
        predicate_deltas=(fallen,),
    )
    return proposal("scene_relation", event, looks)
