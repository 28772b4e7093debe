"""Reports a press that no skill accounts for, as in a demonstration."""

from collections.abc import Iterable

from robomem.perception.claims import SOURCE, proposal
from robomem.perception.tracking.track import Track
from robomem.records import MIN_SEPARATION_NS, Delta, Event, FrameSet, Proposal, Proposition

_RECENT_NS = 4 * MIN_SEPARATION_NS


def propose(tracks: Iterable[Track], frames: FrameSet, rollout_id: str) -> Proposal | None:
    """Once the fingers have left the thing. Each press is proposed once."""
    for track in tracks:
        if not track.pressed:
            continue
        if MIN_SEPARATION_NS <= frames.stamp_ns - track.pressed.frames.stamp_ns < _RECENT_NS:
            looks, track.pressed = [track.pressed.frames, frames], None
            pressed = Proposition.of("pressed", track.id)
            event = Event.new(
                rollout_id,
                "arm_moved",
                f"The arm has pressed the {track.entity.label}",
                action_type="press",
                actor="robot",
                source=SOURCE,
                predicate_deltas=(Delta(fact=pressed, after="true", confidence=round(track.confidence, 2)),),
            )
            return proposal("scene_relation", event, looks)
    return None
