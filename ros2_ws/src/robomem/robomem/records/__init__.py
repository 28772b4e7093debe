"""Plain, frozen values that every other part of the stack shares."""

from robomem.records.base import SECOND_NS, Confidence, Name, Pose, Record, Vector, new_id
from robomem.records.decisions import Decision, Situation, Usage
from robomem.records.entities import ARM, COLORS, CONTAINER, OBJECT, SHAPES, TABLE, Entity
from robomem.records.events import GOALS_SET, TASK_STARTED, Delta, Event, Proposition
from robomem.records.facts import GOAL_MET, Explanation, Fact
from robomem.records.frames import Frame, FrameSet
from robomem.records.predicates import PLACEMENTS, STATES
from robomem.records.proposals import (
    MIN_CONFIDENCE,
    MIN_SEPARATION_NS,
    OBJECTION,
    EvidenceFrame,
    Gate,
    Measurement,
    Observation,
    Proposal,
    Receipt,
    Rejection,
    Verdict,
)
from robomem.records.scenes import Grounding, Scene, Sighting
from robomem.records.skills import Attempt, Skill, SkillError, SkillResult, Target
from robomem.records.state import MemoryState
from robomem.records.tasks import AT_WORK, ENDED, Status, Subgoal, Task

__all__ = [
    "ARM",
    "AT_WORK",
    "COLORS",
    "CONTAINER",
    "ENDED",
    "GOALS_SET",
    "GOAL_MET",
    "MIN_CONFIDENCE",
    "MIN_SEPARATION_NS",
    "OBJECT",
    "OBJECTION",
    "PLACEMENTS",
    "SECOND_NS",
    "SHAPES",
    "STATES",
    "TABLE",
    "TASK_STARTED",
    "Attempt",
    "Confidence",
    "Decision",
    "Delta",
    "Entity",
    "Event",
    "EvidenceFrame",
    "Explanation",
    "Fact",
    "Frame",
    "FrameSet",
    "Gate",
    "Grounding",
    "Measurement",
    "MemoryState",
    "Name",
    "Observation",
    "Pose",
    "Proposal",
    "Proposition",
    "Receipt",
    "Record",
    "Rejection",
    "Scene",
    "Sighting",
    "Situation",
    "Skill",
    "SkillError",
    "SkillResult",
    "Status",
    "Subgoal",
    "Target",
    "Task",
    "Usage",
    "Vector",
    "Verdict",
    "new_id",
]
