"""The table of predicates. The memory, the observer, the planners and the supervisor all read it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple


class Predicate(NamedTuple):
    """One row of the table: a predicate's arity, how it is measured and worded, and what it implies."""

    arity: int
    measured_by: Literal["support", "cover", "hand", "carrier", "presence", "skill", "brightness"]
    wording: str  # of the state: "the block is under the cup"
    placing: str = ""  # of the move that brings it about: "put the cup over the block"
    is_placement: bool = False  # a thing has one place, so a new one excludes those before it
    passes_on: str = ""  # the predicate that its subject derives from its object


PREDICATES: Mapping[str, Predicate] = {
    "inside": Predicate(2, "support", "in", "in", is_placement=True, passes_on="at"),
    "on": Predicate(2, "support", "on", "on", is_placement=True),
    "covered_by": Predicate(2, "cover", "under", "over", is_placement=True, passes_on="at"),
    "held_by": Predicate(2, "hand", "held by", is_placement=True),
    "at": Predicate(2, "carrier", "at", is_placement=True),
    "present": Predicate(1, "presence", "present"),
    "pressed": Predicate(1, "skill", "pressed"),
    "open": Predicate(1, "skill", "open"),
    "closed": Predicate(1, "skill", "closed"),
    "highlighted": Predicate(1, "brightness", "highlighted"),
}

PLACEMENTS = frozenset(name for name, row in PREDICATES.items() if row.is_placement)
STATES = frozenset(name for name, row in PREDICATES.items() if row.arity == 1)
ENCLOSURES = tuple(name for name, row in PREDICATES.items() if row.passes_on)
SUPPORTS = frozenset(name for name, row in PREDICATES.items() if row.measured_by == "support")
# The placements that are read from the thing itself, and not from what carries it.
OWN_PLACEMENTS = frozenset(name for name in PLACEMENTS if PREDICATES[name].measured_by != "carrier")
