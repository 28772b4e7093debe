"""What defines a skill: how a model asks for it, and how it is grounded, scripted and verified."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from robomem.config import Config, GripperConfig, RobotConfig
from robomem.config.executor import POLICIES
from robomem.records import Entity, FrameSet, Measurement, Pose, Proposition, Skill, Target, Vector
from robomem.robot.body import Posture
from robomem.skills.depth_view import DepthView
from robomem.skills.grasp_scene import GraspScene, GroundingError
from robomem.skills.parameters import Aim, Expectation, Parameters, Targeted

__all__ = [
    "GIVE_M",
    "Aftermath",
    "GraspScene",
    "GroundingError",
    "Judgement",
    "Plan",
    "Script",
    "SkillDefinition",
    "Verb",
]

Outcome = Literal["success", "failure", "ambiguous"]
REACHED_M = 0.004
GIVE_M = 0.012  # how far short of its target the tool may be stopped by what it meets


class Plan(Protocol):
    """The plan that is being built from a model's reply. A method raises to reject the reply."""

    config: Config
    held: Entity | None  # once the skills so far have run
    elapsed_s: float  # since the task began, as of the views that the model was shown

    def add(self, text: str, skill: Skill, *, counted: bool = False) -> None:
        """Append a skill, with what it does in words. `counted`: doing it twice is an error."""

    def thing(self, aim: Aim) -> Entity:
        """Return the thing that is meant, which is never the table."""

    def destination(self, aim: Aim) -> Entity:
        """Return the thing that is meant, or the table."""

    def target(self, entity: Entity, aim: Aim) -> Target:
        """Return the entity as a target, with the very point if the entity is wide and flat."""

    def position(self, aim: Aim) -> Vector:
        """Return the surface at a point, or the middle of a thing's top, in the robot's base frame."""

    def reachable(self, position: Vector) -> Vector:
        """Return the position, if it is in the workspace."""

    def expected(self, expectations: Sequence[Expectation]) -> tuple[Proposition, ...]:
        """Return a model's expectations as the postconditions of a skill."""

    def require_empty_hand(self) -> None:
        """Reject the reply if the hand holds something at this point of the plan."""

    def moves(self, thing: Entity, spot: Vector) -> None:
        """Note that the thing ends at this spot of the table, for the skills that follow."""

    def lose_track(self) -> None:
        """Note that anything may have moved."""


class Script(Protocol):
    """The steps that a skill's script is made of. Each passes the guard, and ends the skill if it fails."""

    def reach(self, waypoints: Sequence[Pose], line: Sequence[Pose], width_m: float | None = None) -> None:
        """Go freely through the waypoints while the fingers take their width, then straight along `line`."""

    def move(self, poses: Sequence[Pose], *, touching: bool = False, at_least_s: float = 0.0) -> None:
        """Go through the poses in straight lines, each of which takes `at_least_s`.

        `touching`: the hand is meant to be in contact.
        """

    def shift_to(self, position: Vector) -> None:
        """Move the tool straight to a position, keeping its orientation. It may lean in order to rise."""

    def settle(self, pose: Pose, within_m: float) -> None:
        """Wait until the tool is this near to the pose."""

    def grip(self, width_m: float) -> None: ...

    def hold(self, duration_s: float) -> None: ...

    def retract(self) -> None:
        """Rise clear of the table, and go to the home pose."""


class Monitor(Protocol):
    """Watches a skill while it runs, to measure an effect that leaves no trace, such as a button's travel."""

    def update(
        self, entities: Sequence[Entity], posture: Posture, views: Sequence[DepthView]
    ) -> Mapping[str, tuple[Measurement, ...]]:
        """Return, by id, what these views measure of each thing that the hand is acting on."""


class Contact(NamedTuple):
    """The last frames in which a monitor saw the hand act on a thing, and what it measured."""

    frames: FrameSet
    measurements: tuple[Measurement, ...]


class Aftermath(NamedTuple):
    """What a skill is judged from: its target as the cameras show it after the attempt."""

    skill: Skill  # as it was grounded
    entity: Entity
    contact: Contact | None  # during the attempt
    watched_throughout: bool
    gripper: GripperConfig | None = None


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    reason: str = ""
    measurements: tuple[Measurement, ...] = ()


class Verb(NamedTuple):
    """The words by which a person orders a skill, besides its `kind`.

    Only a skill with a predicate has any.
    """

    wordings: str = ""  # with commas between; `|` gives a choice of one word, and `?` makes a word optional
    acts_on: str = ""  # the only kind of thing that it is for, such as "button"


class SkillDefinition:
    """One kind of skill. A plugin's entry point in `robomem.skills` names a subclass."""

    kind: ClassVar[str]
    past_tense: ClassVar[str] = ""  # as in "pressed the button"
    predicate: ClassVar[str] = ""  # its own, which it makes true of its target, such as "pressed"
    verb: ClassVar[Verb] = Verb()  # for the `rules` planner
    is_aimed: ClassVar[bool] = True  # it has a target, for which `ground` finds the poses
    is_counted: ClassVar[bool] = False  # doing it twice is an error, so it is never repeated in doubt
    is_observed: ClassVar[bool] = False  # its predicate is believed whenever it `holds`, whoever did the work
    description: ClassVar[str] = ""  # one line for a model, in which T is the target
    parameters: ClassVar[type[Parameters]] = Targeted

    @property
    def has_script(self) -> bool:
        return type(self).script is not SkillDefinition.script

    def describe(self, config: Config) -> str:
        """Return what a model is told of the skill. If that is nothing, the model cannot ask for it."""
        runs = self.has_script or config.executor.back_end_for(self.kind) in POLICIES
        return self.description if runs else ""

    def add_to(self, plan: Plan, given: Any) -> None:
        """Add the skill to a plan, given a model's `parameters`, or raise `GroundingError`."""
        plan.require_empty_hand()
        thing = plan.thing(given.target)
        skill = self.on(thing.entity_id).but(target=plan.target(thing, given.target))
        plan.add(f"{self.kind.capitalize()} the {thing.label}", skill, counted=self.is_counted)

    def on(self, entity_id: str) -> Skill:
        """Return this skill, aimed at a thing."""
        outcomes = (Proposition.of(self.predicate, entity_id),) if self.predicate else ()
        return Skill(kind=self.kind, target=Target(entity_id=entity_id), postconditions=outcomes)

    def ground(self, scene: GraspScene, skill: Skill) -> Skill:
        """Return the skill with the tool's poses, or raise `GroundingError`."""
        return skill

    def has_poses(self, skill: Skill) -> bool:
        """Whether the skill has all the poses that `script` needs."""
        return not self.is_aimed or bool(skill.waypoints and skill.target.pose)

    def script(self, arm: Script, skill: Skill) -> None:
        """Carry the grounded skill out. One that only a learned policy can do leaves this out."""
        raise NotImplementedError

    def policy_stop(self, skill: Skill) -> Callable[[Vector], bool] | None:
        """Return a test of each position that a policy asks of the tool: true where it must be stopped."""
        return None

    def holds(self, entity: Entity) -> bool | None:
        """Whether the predicate is true of a thing that is seen at rest; None if that does not show.

        A belief in it falls as soon as this is false.
        """
        return None

    def monitor(self, robot: RobotConfig) -> Monitor | None:
        return None

    def judge(self, seen: Aftermath) -> Judgement:
        """Say whether the skill did its work: by default, whether its predicate now holds."""
        if (holds := self.holds(seen.entity)) is None:
            return Judgement("ambiguous", f"the cameras cannot tell whether it has {self.past_tense} it")
        if holds:
            return Judgement("success")
        return Judgement("failure", f"the {seen.entity.label} is not {self.predicate}")
