"""An example of each rule of projection."""

import inspect
import sys

import pytest

from memory_shorthand import delta, event, goals, phrase, phrases
from robomem.errors import RefusedError, RobomemError

LOADED = ["inside cube dish", "at dish mat"]
COVERED = ["covered_by cube cup", "at cup mat"]

# A history, one event an item with its deltas between commas, and the facts that are then active.
HISTORIES = {
    "a restatement supersedes": (["pressed bell", "not pressed bell"], ["not pressed bell"]),
    "unknown is unresolved": (["on cube mat", "maybe on cube mat"], ["maybe on cube mat"]),
    "any predicate is kept": (["likes cat fish", "likes cat milk"], ["likes cat fish", "likes cat milk"]),
    "a repeated delta makes one fact": (["on cube mat, on cube mat"], ["on cube mat"]),
    "contents are where their container is": (LOADED, [*LOADED, "at cube mat"]),
    "in either order": (LOADED[::-1], [*LOADED, "at cube mat"]),
    "or under a cover": (COVERED, [*COVERED, "at cube mat"]),
    "and through nesting": (
        ["inside cube dish", "at crate mat", "inside dish crate"],
        ["inside cube dish", "inside dish crate", "at crate mat", "at dish mat", "at cube mat"],
    ),
    "resting on a thing derives nothing": (["on cube dish", "at dish mat"], ["on cube dish", "at dish mat"]),
    "lost support names no new place": (
        [*LOADED, "not inside cube dish"],
        ["at dish mat", "not inside cube dish"],
    ),
    "a new place supersedes the old": (["on cube mat", "inside cube dish"], ["inside cube dish"]),
    "but not one with the same object": (
        ["at cube mat", "on cube mat, at cube mat"],
        ["on cube mat", "at cube mat"],
    ),
    "a move voids `at` of any value": (
        ["not at cube mat", "maybe at cube shelf", "not on cube mat", "held_by cube arm"],
        ["not on cube mat", "held_by cube arm"],
    ),
    "and that of the contents": (
        [*LOADED, "at cube mat", "at dish shelf"],
        ["inside cube dish", "at dish shelf", "at cube shelf"],
    ),
    "ending a belief is a move": (["on cube mat, at cube mat", "not on cube mat"], ["not on cube mat"]),
    "denying what was not believed is not": (
        ["at cube mat", "not inside cube dish"],
        ["at cube mat", "not inside cube dish"],
    ),
    "nor is confirming a derived belief": ([*LOADED, "at cube mat"], [*LOADED, "at cube mat"]),
    "a direct denial overrules": ([*LOADED, "not at cube mat"], [*LOADED, "not at cube mat"]),
    "but not one of another place": (
        [*LOADED, "not at cube shelf"],
        [*LOADED, "at cube mat", "not at cube shelf"],
    ),
    "nor does a doubt": ([*LOADED, "maybe at cube mat"], [*LOADED, "at cube mat", "maybe at cube mat"]),
    "a lifted cover leaves what it hid": ([*COVERED, "held_by cup arm"], ["held_by cup arm"]),
    "a lifted container keeps its contents": (
        [*LOADED, "held_by dish arm"],
        ["inside cube dish", "held_by dish arm"],
    ),
    "deltas apply together": (
        ["inside dish cup", "inside cup dish, not inside dish cup"],
        ["inside cup dish", "not inside dish cup"],
    ),
}


def play(memory, history):
    for step in history:
        memory.append(event(*step.split(", ")))


def only(memory, text):
    (found,) = (fact for fact in memory.facts(include_inactive=True) if phrase(fact) == text)
    return found


@pytest.mark.parametrize(("history", "active"), HISTORIES.values(), ids=HISTORIES)
def test_history(memory, history, active):
    play(memory, history)
    assert phrases(memory.facts()) == sorted(active)
    assert memory.check() == []


def test_derived_fact_names_its_parents_their_events_and_the_lower_confidence(memory):
    memory.append(event(delta("inside cube dish", 0.95), event_id="load"))
    memory.append(event(delta("at dish mat", 0.82), event_id="carry"))
    derived = only(memory, "at cube mat")
    assert (derived.fact_id, derived.depends_on_fact_ids) == ("f3", ("f1", "f2"))
    assert (derived.evidence_ids, derived.confidence) == (("load", "carry"), 0.82)


def test_all_that_falls_names_the_root_cause(memory):
    play(memory, LOADED)
    memory.append(goals("at cube mat"))
    memory.append(event("not inside cube dish", event_id="theft"))
    assert only(memory, "not inside cube dish").supersedes_fact_ids == ("f1",)
    fallen = [fact for fact in memory.facts(include_inactive=True) if fact.status != "active"]
    assert [(fact.fact_id, fact.status, fact.invalidated_by_fact_id) for fact in fallen] == [
        ("f1", "superseded", "f5"),
        ("f3", "invalidated", "f5"),
        ("f4", "invalidated", "f5"),
    ]
    why = memory.why("f4")
    assert [fact.fact_id for fact in why.support] == ["f3", "f1", "f2"]
    assert phrase(why.felled_by) == "not inside cube dish"
    assert [len(why.events), why.events[-1].event_id] == [3, "theft"]


def test_what_holds_again_is_a_new_record_and_what_still_holds_is_not(memory):
    play(memory, [*LOADED, "not on cube shelf"])
    assert only(memory, "at cube mat").status == "active"
    play(memory, ["not inside cube dish", "inside cube dish"])
    records = [fact for fact in memory.facts(include_inactive=True) if phrase(fact) == "at cube mat"]
    assert [fact.status for fact in records] == ["invalidated", "active"]


def test_a_goal_stays_met_when_its_support_changes_within_an_event(memory):
    memory.append(goals("at cube mat"))
    play(memory, [*LOADED, "not inside cube dish, on cube mat, at cube mat"])
    assert "met at cube mat" in phrases(memory.facts())


def test_a_dropped_goal_falls_and_a_kept_one_keeps_its_record(memory):
    play(memory, LOADED)
    memory.append(goals(*LOADED))
    memory.append(goals("at dish mat", "on cup mat", event_id="replan"))
    assert only(memory, "met at dish mat").status == "active"
    why = memory.why(only(memory, "met inside cube dish").fact_id)
    assert (why.fact.status, why.felled_by, why.events[-1].event_id) == ("invalidated", None, "replan")


def test_rollouts_share_no_facts_and_no_clock(memory):
    memory.append(event("inside cube dish", trajectory_id="one", timestamp_ns=9))
    memory.append(event("at dish mat", trajectory_id="two", timestamp_ns=1))
    assert memory.rollouts() == ["one", "two"]
    assert [fact.fact_id for fact in memory.facts()] == ["f1", "f2"]
    assert phrases(memory.facts("two")) == ["at dish mat"]


def test_as_of_shows_the_facts_as_they_stood(memory):
    stood = {}
    for text in [*LOADED, "held_by cube arm", "on cube mat"]:
        memory.append(event(text, event_id=text))
        stood[text] = memory.facts(), memory.facts(include_inactive=True)
    for name, then in stood.items():
        assert (memory.facts(as_of=name), memory.facts(as_of=name, include_inactive=True)) == then
    assert [e.event_id for e in memory.events(after="at dish mat")] == ["held_by cube arm", "on cube mat"]


@pytest.mark.parametrize(
    ("deltas", "fields", "message"),
    [
        (["on cube mat"], {"event_id": "first"}, "another payload"),
        (["on cube mat"], {"timestamp_ns": 4}, "out of order"),
        (["on cube mat", "maybe on cube mat"], {}, "conflicting"),
        (["on cube mat", "on cube shelf"], {}, "conflicting"),
        (["on dish cube"], {}, "cycle"),
        (["inside cup cup"], {}, "cycle"),
        (["inside cup box", "on box cup"], {}, "cycle"),
    ],
)
def test_a_refusal_changes_nothing(memory, deltas, fields, message):
    first = event("inside cube dish", event_id="first", timestamp_ns=5)
    memory.append(first)
    with pytest.raises(RefusedError, match=message):
        memory.append(event(*deltas, **{"timestamp_ns": 5} | fields))
    assert memory.events() == [first]
    assert memory.append(event("at dish mat", timestamp_ns=5))
    assert [fact.fact_id for fact in memory.facts()] == ["f1", "f2", "f3"]


def test_the_same_event_again_is_a_no_op_however_old(memory):
    first = event("on cube mat")
    memory.append(first)
    memory.append(event("held_by cube arm", timestamp_ns=7))
    assert not memory.append(first)
    assert phrases(memory.facts()) == ["held_by cube arm"]


@pytest.mark.parametrize("query", ["facts", "events", "task", "rejections", "why", "frame"])
def test_an_unknown_id_is_named(memory, query):
    with pytest.raises(RobomemError, match="'f99999999999999999999'"):
        getattr(memory, query)("f99999999999999999999")


def test_nesting_deeper_than_the_recursion_limit(memory):
    depth, usual_limit = 400, sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + depth // 2)
    try:
        memory.append(event(*(f"inside box{n} box{n + 1}" for n in range(depth)), f"at box{depth} mat"))
        innermost = only(memory, "at box0 mat")
        assert len(memory.why(innermost.fact_id).support) == 2 * depth
        with pytest.raises(RefusedError, match="cycle"):
            memory.append(event(f"inside box{depth} box0"))
        memory.append(event(f"held_by box{depth} arm"))
    finally:
        sys.setrecursionlimit(usual_limit)
    assert len(memory.facts()) == depth + 1


@pytest.mark.parametrize("missing", [0, 250, 500])
def test_the_link_that_nests_containers_too_deep_is_refused_wherever_it_is(memory, missing):
    links = [f"{'inside' if n % 2 else 'covered_by'} box{n} box{n + 1}" for n in range(501)]
    with pytest.raises(RefusedError, match="limit of 500"):
        memory.append(event(*links))
    last = links.pop(missing)
    memory.append(event(*links))
    with pytest.raises(RefusedError, match="limit of 500"):
        memory.append(event(last))
    assert len(memory.facts()) == 500
    assert memory.check() == []


def test_a_ledger_that_nests_deeper_than_the_limit_stays_whole(memory, monkeypatch):
    memory.append(event("inside pear dish", "inside dish box", "at box mat"))
    monkeypatch.setattr("robomem.memory.nesting.MAX_DEPTH", 1)
    memory.append(event("at box shelf"))
    assert memory.check() == []
    assert only(memory, "at pear shelf").value == "true"
