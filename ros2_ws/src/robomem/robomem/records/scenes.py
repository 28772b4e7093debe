"""What the observer tells the supervisor."""

from robomem.records.base import Record
from robomem.records.entities import Entity
from robomem.records.events import Proposition
from robomem.records.proposals import EvidenceFrame
from robomem.records.skills import Skill


class Sighting(Record):
    """A relation that every frame since `since_ns` has shown."""

    relation: Proposition
    since_ns: int


class Scene(Record):
    """The observer's picture of the table at one time: its entities and the relations in sight."""

    stamp_ns: int
    settled: bool  # nothing is moving, and no change waits to be proposed
    entities: tuple[Entity, ...] = ()
    sightings: tuple[Sighting, ...] = ()
    frames: tuple[EvidenceFrame, ...] = ()


class Grounding(Record):
    """The result of grounding a skill: the skill with its poses and the frames from before it, or why not."""

    skill: Skill | None = None
    reason: str = ""
    stamp_ns: int = 0
    frames: tuple[EvidenceFrame, ...] = ()
