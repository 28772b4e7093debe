"""A small memory to put questions to: a mug that was seen on the table, and then in a bowl."""

import time

from robomem.memory import Memory
from robomem.records import SECOND_NS, Delta, Entity, Event, EvidenceFrame, Observation, Proposal, Proposition

THINGS = (
    Entity(entity_id="object_1", shape="object", color="white", name="mug"),
    Entity(entity_id="bowl_1", shape="bowl", color="blue"),
)


def jpeg_of(frame_id):
    return b"\xff\xd8" + frame_id.encode()


def fill(db, *, wall_ns=None):
    with Memory(db) as memory:
        for second, event_id, relation in (
            (1, "bowl_seen", "on bowl_1 table"),
            (3, "mug_seen", "on object_1 table"),
            (5, "mug_moved", "inside object_1 bowl_1"),
        ):
            stamps = {f"front/{each}": each * SECOND_NS for each in (second, second + 1)}
            event = Event(
                event_id=event_id,
                trajectory_id=memory.state().task.rollout_id,
                timestamp_ns=0,
                event_type="observation",
                predicate_deltas=[Delta(fact=Proposition.of(*relation.split()), after="true")],
                evidence_refs=tuple(stamps),
            )
            proposal = Proposal(
                gate="scene_relation",
                event=event,
                observations=[
                    Observation(observation_id=name, stamp_ns=stamp, frame_ids=(name,))
                    for name, stamp in stamps.items()
                ],
                frames=[
                    EvidenceFrame(frame_id=name, camera="front", stamp_ns=stamp, jpeg=jpeg_of(name))
                    for name, stamp in stamps.items()
                ],
            )
            now = {"now_ns": max(stamps.values()), "wall_ns": wall_ns or time.time_ns()}
            receipt = memory.commit(entities=THINGS, proposal=proposal, **now).receipt
            assert receipt.outcome == "accepted", receipt
    return db
