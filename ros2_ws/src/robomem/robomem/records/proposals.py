"""Proposals: events that have yet to pass a gate, with their evidence."""

from typing import Literal

from robomem.records.base import Record
from robomem.records.events import Event

MIN_CONFIDENCE = 0.8
MIN_SEPARATION_NS = 250_000_000
LOOK_AT = "look_at"  # in a verdict's metadata: the container that a closer look into would settle it
OBJECTION = "objection"  # in a verdict's metadata: why a model disputes what the geometry calls a success

Gate = Literal["scene_relation", "geometric", "lost_track", "skill_completion", "operator", "record"]


class EvidenceFrame(Record):
    frame_id: str
    camera: str
    stamp_ns: int
    jpeg: bytes


class Observation(Record):
    """One look at the scene, through one or more cameras."""

    observation_id: str
    stamp_ns: int
    frame_ids: tuple[str, ...]
    agrees: bool = True  # with the proposed deltas


class Measurement(Record):
    """A measured quantity, and the range in which it supports the proposal."""

    name: str  # ends in its unit
    value: float
    low: float
    high: float

    @property
    def passes(self) -> bool:
        return self.low <= self.value <= self.high


class Verdict(Record):
    """What a verifier made of one attempt at a skill."""

    outcome: Literal["success", "failure", "ambiguous"]
    reason: str = ""
    target_visible: bool
    attempt_id: str
    subgoal_id: str
    instruction: str
    before_frame_ids: tuple[str, ...]


class Proposal(Record):
    """An event that is offered to the memory, with the evidence that its gate checks."""

    gate: Gate
    event: Event  # memory sets the timestamp when it accepts
    observations: tuple[Observation, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    frames: tuple[EvidenceFrame, ...] = ()
    verdict: Verdict | None = None


class Rejection(Record):
    """A proposed event that failed its gate, and why."""

    stamp_ns: int
    gate: str
    check: str  # the short name of the check that failed
    reason: str
    event: Event


class Receipt(Record):
    """The memory's reply to a proposal.

    `stale` means that a verdict was recorded without its deltas, as there is newer evidence.
    """

    outcome: Literal["accepted", "duplicate", "stale", "rejected"]
    reason: str = ""
