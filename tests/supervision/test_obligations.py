"""A goal that is met by id may not be met by the thing that was meant."""

import pytest

from robomem.records import GOALS_SET, Delta, Entity, Event, Proposition, Scene, Sighting, Task
from robomem.supervision.obligations import mistakable

GOAL = Proposition.of("inside", "berry", "bowl")
BERRY = Entity(entity_id="berry", shape="object", color="red", size=(0.04, 0.04, 0.04))
PLANNED = Event.new("r", GOALS_SET, "")
APPEARED = Event.new(
    "r", "seen", "", predicate_deltas=[Delta(fact=Proposition.of("present", "new"), after="true")]
)


@pytest.mark.parametrize(
    ("differences", "place", "events", "is_doubted"),
    [
        ({}, ("on", "table"), [PLANNED, APPEARED], True),
        ({}, ("inside", "bowl"), [PLANNED, APPEARED], False),
        ({}, ("on", "table"), [APPEARED, PLANNED], False),
        ({"color": "blue"}, ("on", "table"), [PLANNED, APPEARED], False),
        ({"size": (0.07, 0.07, 0.07)}, ("on", "table"), [PLANNED, APPEARED], False),
    ],
)
def test_a_look_alike_that_turns_up_elsewhere_is_a_doubt(differences, place, events, is_doubted):
    sightings = [
        Sighting(relation=each, since_ns=0) for each in (GOAL, Proposition.of(place[0], "new", place[1]))
    ]
    entities = (BERRY, BERRY.but(entity_id="new", **differences))
    scene = Scene(stamp_ns=0, settled=True, entities=entities, sightings=sightings)
    assert bool(mistakable(Task(rollout_id="r", goals=[GOAL]), scene, events)) == is_doubted
