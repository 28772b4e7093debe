"""Skills: what the arm is asked to do, and what was measured when it did."""

from enum import IntEnum

from robomem.records.base import Pose, Record
from robomem.records.entities import ARM
from robomem.records.events import Proposition

LOOK = "look"  # grounding turns this skill into a `move` that shows its target, or what is yet unseen
# As the `text` of a `wait`: its duration counts from the task's start. A wait with a target ends as soon as
# the picture changes there, and fails if it does not.
SINCE_START = "since the task began"
AT_SPOT_M = 0.025  # a thing whose middle is measured this near to a spot is there


class Target(Record):
    """What a skill is aimed at: an entity, a pixel of a named frame, or a pose.

    Grounding fills in the pose.
    """

    entity_id: str = ""
    frame_id: str = ""
    pixel: tuple[float, ...] = ()  # column, row
    pose: Pose | None = None  # of the tool, in the robot's base frame


class Skill(Record):
    """One thing for the arm to do, such as a pick, and the relations that should hold afterwards."""

    kind: str  # such as pick or place; each has a module in `robomem.skills.kinds`, or is a plugin's
    arm: str = ARM
    target: Target = Target()  # what to pick or press, or where to place
    carried_id: str = ""  # what a place puts down
    waypoints: tuple[Pose, ...] = ()  # of the tool, on the way to the target
    width_m: float = 0.0  # the gripper's opening around the target
    duration_s: float = 0.0
    text: str = ""
    postconditions: tuple[Proposition, ...] = ()

    @classmethod
    def pick(cls, entity_id: str) -> "Skill":
        held = Proposition.of("held_by", entity_id, ARM)
        return cls(kind="pick", target=Target(entity_id=entity_id), postconditions=(held,))

    @classmethod
    def place(cls, entity_id: str, destination_id: str, outcome: Proposition) -> "Skill":
        target = Target(entity_id=destination_id)
        return cls(kind="place", target=target, carried_id=entity_id, postconditions=(outcome,))

    @classmethod
    def press(cls, entity_id: str) -> "Skill":
        pressed = Proposition.of("pressed", entity_id)
        return cls(kind="press", target=Target(entity_id=entity_id), postconditions=(pressed,))

    @property
    def subject_id(self) -> str:
        """The entity that the skill acts on."""
        return self.carried_id or self.target.entity_id

    @property
    def is_checkable(self) -> bool:
        """Whether the cameras can verify the skill: it has postconditions, or pushes an entity somewhere."""
        return bool(self.postconditions or (self.kind == "push" and self.target.entity_id))


class Attempt(Record):
    """One run of one grounded skill. It is committed before the arm moves."""

    attempt_id: str
    subgoal_id: str = ""
    skill: Skill
    started_ns: int = 0
    before_frame_ids: tuple[str, ...] = ()


class SkillError(IntEnum):
    NONE = 0
    UNSUPPORTED = 1
    UNREACHABLE = 2
    SAFETY_VIOLATION = 3
    STOPPED = 4
    CANCELLED = 5
    STALE_DATA = 6
    OLD_EPOCH = 7
    NOT_REACHED = 8
    PEER_LOST = 9
    BACK_END_FAILED = 10  # a controller, MoveIt or a policy's server
    DRY_RUN = 11


class SkillResult(Record):
    """How the executor's run of a skill ended, and the arm's measured state at that time."""

    error_code: SkillError = SkillError.NONE
    message: str = ""
    stamp_ns: int = 0  # of the joint state that the rest was measured from
    tool_pose: Pose | None = None
    gripper_width_m: float = 0.0
    chunks: int = 0  # asked of a learned policy
