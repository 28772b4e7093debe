"""Random histories, held against a naive recomputation and against a simulated world."""

import random
from collections import Counter
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory_shorthand import event, goals, phrases
from robomem.errors import RefusedError

PREFIXES = {"true": "", "false": "not ", "unknown": "maybe "}
ENCLOSING = ("inside", "covered_by")


def spell(triple, value):
    return PREFIXES[value] + " ".join(triple)


def true_ones(direct):
    return {triple for triple, value in direct.items() if value == "true"}


def beliefs(direct):
    """All that is true, by trying the rule on every pair until nothing is added."""
    believed = true_ones(direct)
    located = {x for predicate, x, _ in believed if predicate == "at"}
    while True:
        more = {
            ("at", x, place)
            for link, x, outer in believed
            for predicate, carrier, place in believed
            if link in ENCLOSING and predicate == "at" and carrier == outer
            if x not in located and direct.get(("at", x, place)) != "false"
        }
        if more <= believed:
            return believed
        believed |= more


def closure(pairs):
    while more := {(a, d) for a, b in pairs for c, d in pairs if b == c} - pairs:
        pairs = pairs | more
    return pairs


def naive_step(direct, deltas):
    """The direct facts after an event, or None if it is to be refused."""
    stated = dict(deltas)
    places = Counter(triple[:2] for triple in true_ones(stated))
    if len(set(deltas)) > len(stated) or any(times > 1 for times in places.values()):
        return None
    believed = beliefs(direct)
    within = closure({(x, outer) for link, x, outer in true_ones(direct) if link in ENCLOSING})
    starts = {triple for triple in true_ones(stated) if triple not in believed}
    ends = {triple for triple in stated if stated[triple] != "true" and triple in believed}
    moved = {subject for _, subject, _ in starts | ends}
    moved |= {x for x, outer in within if outer in moved}

    def survives(triple):
        predicate, subject, place = triple
        left = any(x == subject and other != place for _, x, other in starts)
        uncovered = predicate == "covered_by" and any(start[:2] == ("held_by", place) for start in starts)
        return not (predicate == "at" and subject in moved) and not (
            direct[triple] == "true" and (left or uncovered)
        )

    after = {triple: value for triple, value in direct.items() if survives(triple)} | stated
    return None if any(a == b for a, b in closure({triple[1:] for triple in true_ones(after)})) else after


# Most placements point down the alphabet, or cycles would cut most histories short.
PAIRS = ["ab", "bc", "cp", "cq", "bp", "ac", "ap", "bq", "ab", "bc", "cp", "ba", "ca"]
triples = st.builds(
    lambda predicate, pair: (predicate, *pair),
    st.sampled_from(["inside", "at", "covered_by", "at", "inside", "on", "held_by"]),
    st.sampled_from(PAIRS),
)
deltas = st.tuples(triples, st.sampled_from(["true", "true", "true", "false", "unknown"]))
# Chance alone seldom builds a nest that has a place, and that is where most rules meet.
NEST = [(("covered_by", "a", "b"), "true"), (("inside", "b", "c"), "true"), (("at", "c", "p"), "true")]
steps = st.lists(deltas, min_size=1, max_size=3) | st.just(NEST)
rollout_numbers = count()


@settings(
    max_examples=120,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(st.lists(steps, min_size=8, max_size=16), st.sets(triples, max_size=6))
def test_the_projector_agrees_with_a_naive_recomputation(memory, history, wanted):
    rollout_id, direct = f"run{next(rollout_numbers)}", {}
    with memory.transaction():
        memory.append(goals(*map(" ".join, sorted(wanted)), trajectory_id=rollout_id))
        for stated in history:
            proposed = event(*(spell(*one) for one in stated), trajectory_id=rollout_id)
            after = naive_step(direct, stated)
            if after is None:
                with pytest.raises(RefusedError):
                    memory.append(proposed)
                continue
            memory.append(proposed)
            direct, believed = after, beliefs(after)
            expected = [spell(*one) for one in direct.items()]
            expected += [spell(triple, "true") for triple in believed - true_ones(direct)]
            expected += ["met " + " ".join(goal) for goal in wanted & believed]
            active = memory.facts(rollout_id)
            assert phrases(active) == sorted(expected)
            assert {name for f in active for name in f.depends_on_fact_ids} <= {f.fact_id for f in active}


class World:
    """Blocks, bowls that nest and cups that cover, on three mats. Each thing has one support."""

    BLOCKS, BOWLS, CUPS = ("red", "blue"), ("small", "medium", "large"), ("cup", "mug")
    MATS = ("left", "middle", "right")

    def __init__(self, rng):
        self.rng = rng
        self.support = {
            thing: ("on", rng.choice(self.MATS)) for thing in self.BLOCKS + self.BOWLS + self.CUPS
        }

    def chain(self, thing):
        while thing in self.support:
            yield thing
            thing = self.support[thing][1]
        yield thing

    def holds(self, predicate, thing, other):
        if predicate == "at":
            return list(self.chain(thing))[-1] == other
        return self.support[thing] == (predicate, other)

    def sight(self, thing):
        predicate, other = self.support[thing]
        return [f"{predicate} {thing} {other}", *([f"at {thing} {other}"] if predicate == "on" else [])]

    def move(self, thing, predicate, other):
        old = self.support[thing]
        self.support[thing] = (predicate, other)
        return self.sight(thing) + ([f"not {old[0]} {thing} {old[1]}"] if old != (predicate, other) else [])

    def step(self):
        """Changes the world, or only looks at it, and says truthfully what happened."""
        rng = self.rng
        thing, mat = rng.choice(list(self.support)), rng.choice(self.MATS)
        hidden = [block for block in self.BLOCKS if self.support[block] == ("covered_by", thing)]
        action = rng.choice(["look", "look", "lift", "put", "enclose", "enclose"])
        if action == "look":
            predicate, other = rng.choice(
                [("at", mat), self.support[thing], ("inside", rng.choice(self.BOWLS))]
            )
            return [
                spell((predicate, thing, other), "true" if self.holds(predicate, thing, other) else "false")
            ]
        if action == "lift":
            uncovered = [text for block in hidden for text in self.move(block, *self.support[thing])]
            return self.move(thing, "held_by", "arm") + uncovered
        if action == "enclose" and thing not in self.CUPS:
            bowl, cup = rng.choice(self.BOWLS), rng.choice(self.CUPS)
            if thing in self.BLOCKS and self.support[cup][0] == "on" and rng.random() < 0.5:
                return self.move(thing, "covered_by", cup)
            if thing not in self.chain(bowl):
                return self.move(thing, "inside", bowl)
        return self.move(thing, "on", mat)


@pytest.mark.parametrize("seed", range(8))
def test_given_truthful_events_no_active_fact_is_false(memory, seed):
    world = World(random.Random(seed))
    derived = set()
    with memory.transaction():
        memory.append(event(*(text for thing in world.support for text in world.sight(thing))))
        for _ in range(150):
            memory.append(event(*world.step()))
            for fact in memory.facts():
                truth = world.holds(fact.predicate, fact.subject_entity_id, fact.object_entity_id)
                assert truth == (fact.value == "true"), fact
                derived |= set() if fact.is_direct else {fact.fact_id}
    assert len(derived) > 20, "a memory that concludes nothing is never wrong"
    assert memory.check() == []
