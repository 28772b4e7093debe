"""The memory with no ROS: a belief is derived, and falls with its support."""

import sys

from robomem.memory import Memory
from robomem.records import Delta, Event, Proposition

in_dish, on_mat = Proposition.of("inside", "pear", "dish"), Proposition.of("at", "dish", "mat")
served = [Delta(fact=in_dish, after="true"), Delta(fact=on_mat, after="true")]
taken = [Delta(fact=in_dish, after="false")]

with Memory(sys.argv[1]) as memory:
    memory.append(Event.new("lunch", "seen", "Lunch is served", predicate_deltas=served))
    derived = next(fact for fact in memory.facts("lunch") if not fact.is_direct)
    memory.append(Event.new("lunch", "seen", "The pear is taken", predicate_deltas=taken))
    why = memory.why(derived.fact_id)
    print(f"{derived.proposition} is {why.fact.status}: {why.events[-1].summary}")
