"""What the memory knows of times before the present task: places, moves, tasks and standing rules."""

import json
from collections.abc import Mapping
from typing import Literal

from robomem.records.base import Record, Vector

POSITIONS = "positions"  # in an event's metadata: where things were measured, as JSON {id: [x, y, z]}
# Events of these types state and withdraw a rule. Their metadata has `text` or `rule_id`, and `author`.
RULE_STATED, RULE_WITHDRAWN = "rule_stated", "rule_withdrawn"
# The first of `entity_ids` is no longer tracked. In a merge, it has turned out to be the second.
THING_RETIRED, THINGS_MERGED = "thing_retired", "things_merged"
FILES_DROPPED = "files_dropped"  # for the disk budget; its metadata has `frames` or `videos`, one a line
BELIEFS_INHERITED = "beliefs_inherited"  # a rollout begins with the beliefs of the one before
GONE, UNKNOWN = "gone", "unknown"  # the predicates of a thing that has no place

Mover = Literal["robot", "other", "unknown"]


def positions_metadata(positions: Mapping[str, Vector]) -> dict[str, str]:
    """Return the metadata that tells where things were measured, to the millimetre."""
    rounded = {name: [round(float(value), 3) for value in xyz] for name, xyz in positions.items()}
    return {POSITIONS: json.dumps(rounded)} if rounded else {}


class PastPlace(Record):
    """Where a thing was from one event on."""

    entity_id: str
    predicate: str  # a placement, or else `gone` or `unknown`
    object_id: str = ""
    position: Vector | None = None  # of its underside, in metres, if it was measured
    event_id: str = ""
    wall_ns: int | None = None  # Unix time


class PastMove(Record):
    """A thing's move from one resting place to the next. It ends in `held_by` while the arm has the thing."""

    origin: PastPlace | None  # None if it was brought to the table
    destination: PastPlace
    mover: Mover
    rollout_id: str = ""


class PastTask(Record):
    rollout_id: str
    instruction: str
    status: str
    reason: str = ""  # why it ended as it did
    wall_ns: int | None = None  # of its start


class Rule(Record):
    """A standing rule: what someone has told the robot to keep in mind, in their own words."""

    rule_id: str  # such as rule_3
    text: str
    author: str
    event_id: str
    wall_ns: int | None = None


class Past(Record):
    """What a planner is told of the past. Each list is oldest first."""

    tasks: tuple[PastTask, ...] = ()  # the latest, without the present one
    moves: tuple[PastMove, ...] = ()  # the latest, with those of the present task
    has_all_moves: bool = True
    first_places: tuple[PastPlace, ...] = ()  # of each thing that is still tracked
    rules: tuple[Rule, ...] = ()  # in force
