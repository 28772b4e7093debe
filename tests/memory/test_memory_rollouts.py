"""The current rollout, across tasks and restarts."""

import pytest

from memory_shorthand import ENTITIES, goals, ns, phrases, sighting
from robomem.errors import RefusedError
from robomem.memory import Memory
from robomem.records import Delta, Event, Proposition


def finish_task(memory):
    """Hides the cube, and returns the rollout's id."""
    task = memory.state().task.but(status="succeeded")
    seen = sighting(memory, "covered_by cube cup", "at cup mat", "maybe on dish mat", "pressed dish")
    memory.commit(now_ns=ns(2), entities=ENTITIES, proposal=seen, task=task)
    memory.append(goals("at cube mat", "on dish table", trajectory_id=task.rollout_id, timestamp_ns=ns(2)))
    return task.rollout_id


def test_an_idle_rollout_is_kept_for_the_first_task(memory):
    memory.commit(now_ns=0, entities=ENTITIES, proposal=sighting(memory, "on cube mat"))
    before = memory.state()
    assert memory.open_rollout("first", remember=False, now_ns=0) == ()
    assert memory.state() == before


def test_a_new_rollout_keeps_the_entities_and_forgets_the_rest(memory):
    finish_task(memory)
    assert memory.open_rollout("second", remember=False, now_ns=ns(3)) == ()
    state = memory.state()
    assert (state.task.rollout_id, state.task.status, state.facts) == ("second", "idle", ())
    assert set(state.entities) == set(ENTITIES)


def test_remembering_restates_every_direct_fact_with_their_frames(memory):
    source_id = finish_task(memory)
    (inherited,) = memory.open_rollout("second", remember=True, now_ns=ns(3))
    assert memory.events("second") == [inherited]
    assert (inherited.evidence_refs, inherited.metadata["source_rollout"]) == (
        ("front_1", "front_1.25"),
        source_id,
    )
    assert phrases(memory.state().facts) == [
        "at cube mat",
        "at cup mat",
        "covered_by cube cup",
        "maybe on dish mat",
        "pressed dish",
    ]
    assert memory.check() == []


def test_frames_of_beliefs_that_have_fallen_are_not_handed_on(memory):
    finish_task(memory)
    for number in range(5):
        (inherited,) = memory.open_rollout(f"task {number}", remember=True, now_ns=ns(3))
        moved = Delta(fact=Proposition.of("on", "pear", f"plate_{number}"), after="true")
        seen = Event.new(
            f"task {number}", "seen", "", predicate_deltas=(moved,), evidence_refs=(f"f{number}",)
        )
        memory.append(seen.but(timestamp_ns=ns(3)))
        memory.commit(now_ns=ns(3), task=memory.state().task.but(status="succeeded"))
    assert inherited.evidence_refs == ("front_1", "front_1.25", "f3")


def test_opening_twice_opens_once_and_a_past_rollout_stays_closed(memory):
    first_id = finish_task(memory)
    memory.open_rollout("second", remember=True, now_ns=ns(3))
    memory.commit(now_ns=ns(3), task=memory.state().task.but(status="running"))
    assert memory.open_rollout("second", remember=True, now_ns=ns(4)) == ()
    with pytest.raises(RefusedError, match="exists already"):
        memory.open_rollout(first_id, remember=False, now_ns=ns(4))
    assert memory.rollouts() == [first_id, "second"]


def test_a_restart_finds_the_same_state_and_the_same_goals(db):
    with Memory(db) as memory:
        finish_task(memory)
        memory.open_rollout("a_second", remember=True, now_ns=ns(3))
        running = memory.state().task.but(status="running")
        memory.commit(now_ns=ns(3), task=running)
        memory.append(goals("on dish table", trajectory_id="a_second", timestamp_ns=ns(3)))
        before = memory.state()
    with Memory(db) as memory:
        assert memory.state() == before
        memory.commit(now_ns=ns(5), proposal=sighting(memory, "on dish table", at=(4, 5)))
        assert "met on dish table" in phrases(memory.state().facts)


def test_the_revision_grows_with_each_change_and_only_then(memory):
    task = memory.state().task.but(status="running")
    for change in ({"entities": ENTITIES}, {"task": task}, {"proposal": sighting(memory, "on cube mat")}):
        before = memory.state().revision
        memory.commit(now_ns=0, **change)
        changed = memory.state().revision
        memory.commit(now_ns=0, **change)
        assert before < changed == memory.state().revision
