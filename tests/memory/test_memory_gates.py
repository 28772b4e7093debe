"""Each check of each gate, and what a commit keeps."""

import pytest

from memory_shorthand import ENTITIES, delta, frame, look, ns, phrases, sighting
from robomem.memory import Memory
from robomem.records import Attempt, Entity, Measurement, Skill, Verdict

BLURRED = Entity(entity_id="blurred", shape="cup", state="unresolved")
NEAR = Measurement(name="offset_m", value=0.01, low=0, high=0.02)
FAR = NEAR.but(value=0.05)
OPERATOR = {"gate": "operator", "at": (), "actor": "operator", "source": "operator"}
SUCCESS = Verdict(
    outcome="success",
    target_visible=True,
    attempt_id="try_1",
    subgoal_id="goal_1",
    instruction="Lift the cube",
    before_frame_ids=("front_0.5",),
)


def begin_attempt(memory):
    attempt = Attempt(
        attempt_id="try_1",
        subgoal_id="goal_1",
        skill=Skill.pick("cube"),
        started_ns=ns(0.5),
        before_frame_ids=("front_0.5",),
    )
    task = memory.state().task.but(status="running", instruction="Lift the cube", epoch=2, attempt=attempt)
    command = sighting(memory, gate="record", at=(0.5,))
    memory.commit(now_ns=ns(0.5), entities=[*ENTITIES, BLURRED], proposal=command, task=task)
    return task


@pytest.fixture
def task(memory):
    return begin_attempt(memory)


def completion(memory, text="held_by cube arm", at=(1, 1.25), **changes):
    return sighting(memory, text, gate="skill_completion", at=at).but(verdict=SUCCESS.but(**changes))


def seen_through(memory, *observations):
    return sighting(memory, "on cube mat").but(observations=observations)


ACCEPTED = {
    "scene": lambda m: sighting(m, delta("on cube table", 0.8), "at cube table", "not held_by cube arm"),
    "a denial about an unresolved entity": lambda m: sighting(m, "not on blurred mat"),
    "geometric": lambda m: sighting(m, "covered_by cube cup", gate="geometric").but(measurements=(NEAR,)),
    "lost track": lambda m: sighting(m, "maybe covered_by cube blurred", gate="lost_track", at=()),
    "skill": completion,
    "operator": lambda m: sighting(m, "covered_by cube blurred", **OPERATOR),
    "record that cites a stored frame": lambda m: sighting(m, gate="record", at=(0.5,)).but(frames=()),
}

REJECTED = [
    ("rollout", lambda m: sighting(m, gate="record", trajectory_id="another")),
    ("frames", lambda m: sighting(m, gate="record", evidence_refs=("front_9",))),
    ("frames", lambda m: seen_through(m, look(1), look(9))),
    ("grounded", lambda m: sighting(m, "on cube ghost")),
    ("grounded", lambda m: sighting(m, "on ghost mat", **OPERATOR)),
    ("resolved", lambda m: sighting(m, "inside cube blurred")),
    ("allowed", lambda m: sighting(m, "near cube mat")),
    ("allowed", lambda m: sighting(m, "on cube")),
    ("allowed", lambda m: sighting(m, "pressed cube mat", **OPERATOR)),
    ("noncontradictory", lambda m: sighting(m, "held_by cube arm", "on cube mat")),
    ("noncontradictory", lambda m: sighting(m, "on cube mat", "on cube table")),
    ("noncontradictory", lambda m: sighting(m, "on cube mat", "not present cube")),
    ("noncontradictory", lambda m: sighting(m, "on cube cube")),
    ("confidence", lambda m: sighting(m, delta("on cube mat", 0.79))),
    ("confidence", lambda m: sighting(m, "on cube mat", confidence=0.79)),
    ("visual_evidence", lambda m: seen_through(m, look(1), look(2).but(frame_ids=()))),
    ("distinct_observations", lambda m: seen_through(m, look(1), look(1.25).but(observation_id="look_1"))),
    ("distinct_observations", lambda m: seen_through(m, look(1), look(2).but(frame_ids=("front_1",)))),
    ("ordered_observations", lambda m: sighting(m, "on cube mat", at=(1, 3, 2))),
    ("agreement", lambda m: seen_through(m, look(1), look(1.25).but(agrees=False))),
    ("separation", lambda m: sighting(m, "on cube mat", at=(1,))),
    ("separation", lambda m: sighting(m, "on cube mat", at=(1, 1.24))),
    ("separation", lambda m: completion(m, at=(1, 1.1))),
    ("measured", lambda m: sighting(m, "covered_by cube cup", gate="geometric")),
    ("measurements", lambda m: sighting(m, "on cube mat", gate="geometric").but(measurements=(NEAR, FAR))),
    ("measurements", lambda m: completion(m).but(measurements=(FAR,))),
    ("only_unknown", lambda m: sighting(m, "not inside cube dish", gate="lost_track")),
    ("ownership", lambda m: completion(m).but(verdict=None)),
    ("ownership", lambda m: completion(m, attempt_id="try_0")),
    ("ownership", lambda m: completion(m, subgoal_id="goal_0")),
    ("ownership", lambda m: completion(m, instruction="Wave")),
    ("failure", lambda m: completion(m, outcome="failure")),
    ("ambiguous", lambda m: completion(m, outcome="ambiguous")),
    ("target_visible", lambda m: completion(m, target_visible=False)),
    ("before_frames", lambda m: completion(m, before_frame_ids=("front_1",))),
    ("after_start", lambda m: completion(m, at=(0.5, 1))),
    ("postconditions", lambda m: completion(m, "not held_by cube arm")),
    ("provenance", lambda m: sighting(m, "on cube mat", **OPERATOR | {"source": "camera"})),
    ("no_deltas", lambda m: sighting(m, "on cube mat", gate="record")),
    ("ledger", lambda m: sighting(m, "inside cup dish", "inside dish cup")),
    ("ledger", lambda m: sighting(m, "on cube mat", event_id=m.events()[0].event_id)),
]


@pytest.mark.parametrize("build", ACCEPTED.values(), ids=ACCEPTED)
def test_accepted(memory, task, build):
    proposal = build(memory)
    receipt, events, rejection = memory.commit(now_ns=ns(2), proposal=proposal, task=task.but(attempt=None))
    assert (receipt.outcome, rejection) == ("accepted", None)
    assert events == (proposal.event.but(timestamp_ns=ns(2)),) == tuple(memory.events()[1:])
    assert memory.task(task.rollout_id).attempt is None
    assert memory.check() == []


@pytest.mark.parametrize(("check", "build"), REJECTED, ids=[check for check, _ in REJECTED])
def test_rejected(memory, task, check, build):
    proposal, before = build(memory), memory.state()
    receipt, events, rejection = memory.commit(now_ns=ns(2), proposal=proposal, task=task.but(attempt=None))
    assert (receipt.outcome, events, rejection.check) == ("rejected", (), check)
    assert memory.rejections(task.rollout_id) == [rejection]
    assert memory.state() == before
    assert tuple(memory.frame(one.frame_id) for one in proposal.frames) == proposal.frames


def test_a_failed_verdict_gives_its_own_reason(memory, task):
    result = memory.commit(now_ns=0, proposal=completion(memory, outcome="failure", reason="it slipped"))
    assert result.receipt.reason == result.rejection.reason == "it slipped"


def test_a_verdict_needs_an_open_attempt_whose_views_are_stored(memory, task):
    unstored = task.attempt.but(before_frame_ids=("front_0",))
    for attempt, check in [(None, "ownership"), (unstored, "before_frames")]:
        memory.commit(now_ns=0, task=task.but(attempt=attempt))
        proposal = completion(memory, before_frame_ids=("front_0",))
        assert memory.commit(now_ns=0, proposal=proposal).rejection.check == check


def test_an_event_is_never_stamped_backwards(memory, task):
    (stamped,) = memory.commit(now_ns=ns(0.1), proposal=sighting(memory, "on cube mat")).events
    assert stamped.timestamp_ns == ns(0.5)


def test_a_retried_verdict_is_a_duplicate_and_its_task_is_saved(memory, task):
    proposal = completion(memory)
    memory.commit(now_ns=ns(2), proposal=proposal, task=task.but(attempt=None))
    again = memory.commit(now_ns=ns(3), proposal=proposal, task=task.but(attempt=None, status="succeeded"))
    assert (again.receipt.outcome, again.events) == ("duplicate", ())
    assert memory.state().task.status == "succeeded"


@pytest.mark.parametrize("changes", [{"epoch": 1}, {"rollout_id": "another"}])
def test_an_outdated_task_is_rejected_with_its_proposal(memory, task, changes):
    assert memory.commit(now_ns=0, task=task.but(**changes)).receipt.outcome == "rejected"
    assert (
        memory.commit(now_ns=0, proposal=completion(memory), task=task.but(**changes)).rejection.check
        == "task"
    )
    assert (memory.state().task, memory.facts()) == (task, [])


def test_a_stale_verdict_records_only_that_the_skill_ran(memory, task):
    memory.commit(now_ns=ns(3), proposal=sighting(memory, "on cube mat", at=(2, 3)))
    late = completion(memory)
    result = memory.commit(now_ns=ns(4), proposal=late, task=task.but(attempt=None))
    assert (result.receipt.outcome, result.events[0].predicate_deltas) == ("stale", ())
    assert (phrases(memory.facts()), memory.state().task.attempt) == (["on cube mat"], None)
    assert memory.commit(now_ns=ns(5), proposal=late).receipt.outcome == "duplicate"


def test_staleness_is_by_subject_and_outlives_a_restart_but_not_a_clock_jump(db):
    with Memory(db) as memory:
        memory.commit(now_ns=ns(9), entities=ENTITIES, proposal=sighting(memory, "on cube mat", at=(8, 9)))
    with Memory(db) as memory:
        assert memory.commit(now_ns=ns(9), proposal=sighting(memory, "on cup mat")).rejection is None
        old = sighting(memory, "inside cube dish")
        assert memory.commit(now_ns=ns(9), proposal=old).rejection.check == "stale"
        memory.clock_jumped_back()
    with Memory(db) as memory:
        assert memory.commit(now_ns=ns(2), proposal=old).receipt.outcome == "accepted"


def test_an_older_sighting_does_not_undo_what_the_operator_said(memory, task):
    memory.commit(now_ns=ns(5), proposal=sighting(memory, "inside cube dish", **OPERATOR))
    assert memory.commit(now_ns=ns(6), proposal=sighting(memory, "on cube mat")).rejection.check == "stale"


def test_a_stored_frame_is_never_replaced(memory, task):
    forged = sighting(memory, gate="record", at=(0.5,)).but(frames=(frame(0.5).but(jpeg=b"other"),))
    memory.commit(now_ns=0, proposal=forged)
    assert memory.frame("front_0.5") == frame(0.5)


def test_pruning_deletes_only_the_frames_of_rejections(memory):
    memory.commit(now_ns=ns(2), entities=ENTITIES, proposal=(seen := sighting(memory, "on cube mat")))
    blurred = sighting(memory, delta("on cube table", 0.1), at=(3, 3.5))
    assert memory.commit(now_ns=ns(4), proposal=blurred).rejection
    assert (memory.prune(), memory.prune()) == (2, 0)
    assert [memory.frame(kept.frame_id) for kept in seen.frames] == list(seen.frames)
    assert (len(memory.rejections()), memory.check()) == (1, [])
