"""What the observer tells the supervisor."""

from robomem.records.base import Record
from robomem.records.entities import Entity
from robomem.records.events import Proposition
from robomem.records.proposals import EvidenceFrame
from robomem.records.skills import Skill


class Sighting(Record):
    """A relation that every frame since `since_ns` has borne out."""

    relation: Proposition
    since_ns: int


class Scene(Record):
    stamp_ns: int
    settled: bool  # nothing is moving, and no change waits to be proposed
    entities: tuple[Entity, ...] = ()
    sightings: tuple[Sighting, ...] = ()
    frames: tuple[EvidenceFrame, ...] = ()


class Grounding(Record):
    """A skill with its poses and the views from before it, or the reason that there is none."""

    skill: Skill | None = None
    reason: str = ""
    stamp_ns: int = 0
    frames: tuple[EvidenceFrame, ...] = ()
