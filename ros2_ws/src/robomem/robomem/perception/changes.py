"""Proposes an event wherever the frames have come to disagree with the memory."""

import math
from collections.abc import Collection, Mapping, Sequence

from robomem.perception.claims import SOURCE, believed_placements, deltas_for, phrase, proposal
from robomem.perception.relations import covers
from robomem.perception.tracking.track import GONE, Track
from robomem.records import (
    MIN_SEPARATION_NS,
    TABLE,
    Delta,
    Event,
    FrameSet,
    Measurement,
    Proposal,
    Proposition,
)
from robomem.records.predicates import SUPPORTS

_SHIFTED_M = 0.03


def propose(
    changed: Sequence[Track],
    tracks: Mapping[str, Track],
    beliefs: Collection[Proposition],
    rollout_id: str,
    *,
    commanded: bool,
) -> Proposal | None:
    """Propose the first change that has enough evidence. Things seen for the first time share one event.

    What the arm does counts as unexpected only while it is `commanded` by a task.
    """
    for track in changed:
        evidence, reading = track.evidence(), track.reading
        if not evidence or not reading:
            continue
        if _is_first_sight(track, beliefs):
            group = [t for t in changed if _is_first_sight(t, beliefs) and t.evidence() == evidence]
            summary = "Sees " + ", ".join(f"the {t.entity.label}" for t in group)
            if len(group) == 1:
                summary += f" {phrase(reading, tracks)}"
            deltas = tuple(delta for member in group for delta in deltas_for(member, beliefs))
            event = Event.new(rollout_id, "observation", summary, source=SOURCE, predicate_deltas=deltas)
            return proposal("scene_relation", event, evidence)
        event = _disturbance(track, reading, tracks, beliefs, rollout_id)
        by_arm = track.handled or (reading.predicate == "covered_by" and tracks[reading.arguments[1]].handled)
        if by_arm or event.actor == "robot":
            foreseen = (
                not commanded or not believed_placements(track.id, beliefs) or _was_covered(track, beliefs)
            )
            event_type = "arm_moved" if foreseen else "unexpected_outcome"
            event = event.but(event_type=event_type, actor="robot", expected=foreseen)
        if reading.predicate != "covered_by":
            return proposal("scene_relation", event, evidence)
        return proposal("geometric", event, evidence).but(
            measurements=_cover_fit(track, tracks[reading.arguments[1]])
        )
    return None


def is_shifted(track: Track, beliefs: Collection[Proposition]) -> bool:
    """Return whether the thing has moved across the table since it was last reported."""
    on_table = track.reading is not None and track.reading.object == TABLE and track.reading in beliefs
    return (
        on_table and math.dist(track.reported_at or track.entity.position, track.entity.position) > _SHIFTED_M
    )


def propose_shift(track: Track, rollout_id: str) -> Proposal | None:
    """Propose a move across the table. It restates the placement, with the frames of the new place."""
    evidence, reading = track.evidence(track.restless_until_ns - MIN_SEPARATION_NS), track.reading
    if not (evidence and reading and track.reported_at):
        return None
    moved_cm = math.dist(track.reported_at, track.entity.position) * 100
    event = Event.new(
        rollout_id,
        "external_disturbance",
        f"The {track.entity.label} has moved {moved_cm:.0f} cm across the table",
        action_type="shift",
        actor="external",
        source=SOURCE,
        expected=False,
        predicate_deltas=tuple(
            Delta(fact=fact, before="true", after="true", confidence=round(track.confidence, 2))
            for fact in (reading, reading.but(predicate="at"))
        ),
    )
    return proposal("scene_relation", event, evidence)


def propose_lost(
    track: Track,
    tracks: Mapping[str, Track],
    beliefs: Collection[Proposition],
    rollout_id: str,
    frames: FrameSet,
) -> Proposal | None:
    """Propose to withdraw the belief about which cover hides a thing, if its track is unresolved."""
    doubted = [
        belief for belief in believed_placements(track.id, beliefs) if belief.predicate == "covered_by"
    ]
    if track.entity.state != "unresolved" or not doubted:
        return None
    deltas = tuple(Delta(fact=belief, before="true", after="unknown") for belief in doubted)
    summary = (
        f"Lost track of which {tracks[doubted[0].arguments[1]].entity.label} hides the {track.entity.label}"
    )
    event = Event.new(
        rollout_id, "identity_lost", summary, source=SOURCE, expected=False, predicate_deltas=deltas
    )
    return proposal("lost_track", event, [frames])


def _was_covered(track: Track, beliefs: Collection[Proposition]) -> bool:
    return any(belief.predicate == "covered_by" for belief in believed_placements(track.id, beliefs))


def _is_first_sight(track: Track, beliefs: Collection[Proposition]) -> bool:
    rests = track.reading is not None and track.reading.predicate in SUPPORTS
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


def _cover_fit(track: Track, cover: Track) -> tuple[Measurement, ...]:
    room_m = (min(cover.entity.size[:2]) - min(track.entity.size[:2])) / 2
    return (
        Measurement(name="room_m", value=room_m, low=0.0, high=cover.entity.radius_m),
        Measurement(
            name="gap_m", value=covers.gap_m(track, cover), low=-covers.COVER_GAP_M, high=covers.COVER_GAP_M
        ),
    )
