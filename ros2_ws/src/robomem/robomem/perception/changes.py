"""Proposes an event wherever the frames have come to disagree with the memory."""

from collections.abc import Collection, Mapping, Sequence

from robomem.perception import covers
from robomem.perception.claims import SOURCE, believed_placements, deltas_for, phrase, proposal
from robomem.perception.track import GONE, Track
from robomem.records import Delta, Event, FrameSet, Measurement, Proposal, Proposition


def propose(
    changed: Sequence[Track],
    tracks: Mapping[str, Track],
    beliefs: Collection[Proposition],
    rollout_id: str,
    *,
    commanded: bool,
) -> Proposal | None:
    """The first change that has its evidence. Entities seen for the first time share one event.

    Unless the arm is `commanded` by a task, nothing is expected of it, and what it does is no surprise.
    """
    for track in changed:
        looks, reading = track.evidence(), track.reading
        if not looks or not reading:
            continue
        if _is_first_sight(track, beliefs):
            group = [t for t in changed if _is_first_sight(t, beliefs) and t.evidence() == looks]
            summary = "Sees " + ", ".join(f"the {t.entity.label}" for t in group)
            if len(group) == 1:
                summary += f" {phrase(reading, tracks)}"
            deltas = tuple(delta for member in group for delta in deltas_for(member, beliefs))
            event = Event.new(rollout_id, "observation", summary, source=SOURCE, predicate_deltas=deltas)
            return proposal("scene_relation", event, looks)
        event = _disturbance(track, reading, tracks, beliefs, rollout_id)
        by_arm = track.handled or (reading.predicate == "covered_by" and tracks[reading.arguments[1]].handled)
        if not commanded and (by_arm or event.actor == "robot"):
            event = event.but(event_type="arm_moved", actor="robot", expected=True)
        if reading.predicate != "covered_by":
            return proposal("scene_relation", event, looks)
        return proposal("geometric", event, looks).but(
            measurements=_cover_fit(track, tracks[reading.arguments[1]])
        )
    return None


def propose_lost(
    track: Track, beliefs: Collection[Proposition], rollout_id: str, frames: FrameSet
) -> Proposal | None:
    """Withdraws the belief about which cover hides an entity."""
    doubted = [
        belief for belief in believed_placements(track.id, beliefs) if belief.predicate == "covered_by"
    ]
    if track.entity.state != "unresolved" or not doubted:
        return None
    deltas = tuple(Delta(fact=belief, before="true", after="unknown") for belief in doubted)
    summary = f"Lost track of which cup hides the {track.entity.label}"
    event = Event.new(
        rollout_id, "identity_lost", summary, source=SOURCE, expected=False, predicate_deltas=deltas
    )
    return proposal("lost_track", event, [frames])


def _is_first_sight(track: Track, beliefs: Collection[Proposition]) -> bool:
    rests = track.reading is not None and track.reading.predicate in ("inside", "on")
    others = [belief for belief in believed_placements(track.id, beliefs) if belief != track.reading]
    return rests and not track.appeared and not others


def _disturbance(
    track: Track,
    reading: Proposition,
    tracks: Mapping[str, Track],
    beliefs: Collection[Proposition],
    rollout_id: str,
) -> Event:
    ended = next((belief for belief in believed_placements(track.id, beliefs) if belief != reading), None)
    name = f"The {track.entity.label}"
    if reading.predicate == GONE:
        action, summary = "vanish", f"{name} is gone"
    elif ended is None:
        action, summary = "appear", f"{name} has appeared {phrase(reading, tracks)}"
    else:
        action, summary = "move", f"{name} is {phrase(reading, tracks)}"
    if reading.predicate == "covered_by":
        action = "cover"
    elif (ended and ended.predicate != "on") or (ended and reading.predicate != GONE):
        action = "remove_from_container" if ended.predicate == "inside" else action
        summary += f", no longer {phrase(ended, tracks)}"
    by_robot = "held_by" in (reading.predicate, ended and ended.predicate)
    return Event.new(
        rollout_id,
        "unexpected_outcome" if by_robot else "external_disturbance",
        summary,
        action_type=action,
        actor="robot" if by_robot else "external",
        source=SOURCE,
        expected=False,
        predicate_deltas=tuple(deltas_for(track, beliefs)),
    )


def _cover_fit(track: Track, cup: Track) -> tuple[Measurement, ...]:
    room_m = cup.entity.radius_m - track.entity.radius_m
    return (
        Measurement(name="room_m", value=room_m, low=0.0, high=cup.entity.radius_m),
        Measurement(
            name="gap_m", value=covers.gap_m(track, cup), low=-covers.COVER_GAP_M, high=covers.COVER_GAP_M
        ),
    )
