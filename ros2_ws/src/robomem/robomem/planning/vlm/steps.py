"""From the model's skills to subgoals, which the supervisor can run, verify and repeat."""

import math
from collections.abc import Sequence

from scipy.spatial.transform import Rotation

from robomem.config import Config
from robomem.models import BadReplyError
from robomem.planning.rules.steps import Step
from robomem.planning.vlm import answer
from robomem.planning.vlm.aims import THE_TABLE, Aims
from robomem.planning.vlm.beliefs import believed
from robomem.planning.vlm.brief import has_policy
from robomem.planning.vlm.positions import Positions
from robomem.records import ARM, Entity, Pose, Proposition, Situation, Skill, Subgoal, Target
from robomem.records.decisions import ACTIONS
from robomem.records.predicates import PREDICATES
from robomem.robot.transforms import pointing_down


class Steps:
    """The arm draws back between subgoals. So one runs from a pick to its place, or over free motions."""

    def __init__(self, config: Config, situation: Situation, aims: Aims, positions: Positions) -> None:
        self._config, self._aims, self._positions = config, aims, positions
        self._hidden_by = {fact.object: fact.subject for fact in believed(situation, "covered_by")}
        self._held = next((aims.entities.get(fact.subject) for fact in believed(situation, "held_by")), None)
        self._subgoals: list[Subgoal] = []
        self._goals: set[int] = set()  # the subgoals that need no motion if they hold already
        self._open = False  # whether the last subgoal takes further skills

    def of(self, commands: Sequence[answer.Command]) -> tuple[Subgoal, ...]:
        for number, command in enumerate(commands, start=1):
            try:
                self._add(command)
            except BadReplyError as error:
                raise BadReplyError(f"skill {number} ({command.skill}): {error}") from error
        # What leaves nothing to check cannot be found to be done already, nor be repeated safely.
        return tuple(s.but(counted=s.counted or not s.postconditions) for s in self._subgoals)

    @property
    def memo(self) -> dict[str, str]:
        """Which subgoals are actions. What is in the hand already cannot be picked up again."""
        actions = [
            str(index)
            for index, subgoal in enumerate(self._subgoals)
            if index not in self._goals and subgoal.skills[-1].kind != "pick"
        ]
        return {ACTIONS: " ".join(actions)} if actions else {}

    def _add(self, command: answer.Command) -> None:
        aims = self._aims
        if self._held and command.skill in ("press", "push"):
            raise BadReplyError(f"the hand holds the {self._held.label}; place it first")
        match command:
            case answer.Pick() | answer.Place() | answer.Press() | answer.Push() if isinstance(
                command.target, answer.Pixel
            ) and aims.views.lacks_depth(command.target):
                self._blind(command)
            case answer.Pick():
                self._pick(aims.thing(command.target))
            case answer.Place():
                self._place(command)
            case answer.Put():
                self._pick(aims.thing(command.target))
                self._place(answer.Place(skill="place", target=command.to, expect=command.expect))
                self._goals.add(len(self._subgoals) - 1)
            case answer.PutBack() | answer.Swap() | answer.PutBeside():
                for step in self._positions.steps(command):
                    self._hidden_by.pop(step.thing.entity_id, None)
                    self._goals.add(len(self._subgoals))
                    self._subgoals.append(step.subgoal())
                self._held, self._open = None, False
            case answer.Press():
                button = aims.thing(command.target)
                skill = Skill.press(button.entity_id).but(target=self._target(button, command.target))
                self._begin(f"Press the {button.label}", skill, counted=True)
            case answer.Push():
                thing, end = aims.thing(command.target), aims.reachable(aims.position(command.to))
                skill = Skill(
                    kind="push",
                    target=Target(entity_id=thing.entity_id),
                    waypoints=(Pose(position=end),),
                    postconditions=self._expected(command.expect),
                )
                self._begin(f"Push the {thing.label}", skill)
                self._positions.follow(Step("move", thing, spot=end))
            case answer.Instruct():
                if not has_policy(self._config):
                    raise BadReplyError("this robot has no learned policy; use the other skills")
                expected = self._expected(command.expect)
                target = Target(entity_id=expected[0].subject if expected else "")
                skill = Skill(kind="instruct", text=command.text, target=target, postconditions=expected)
                self._begin(command.text, skill)
                self._positions.lose_track()
                self._held = next((aims.entities.get(p.subject) for p in expected if p.object == ARM), None)
            case answer.Move():
                waypoints = tuple(map(self._waypoint, command.waypoints))
                self._join("move the hand", Skill(kind="move", waypoints=waypoints))
            case answer.Gripper():
                if command.width_m > (widest_m := self._config.robot.gripper.open_width_m):
                    raise BadReplyError(f"the gripper opens to {widest_m:g} m at most")
                text = f"set the gripper to {command.width_m * 1000:.0f} mm"
                self._join(text, Skill(kind="gripper", width_m=command.width_m))
                if self._held and command.width_m > min(*self._held.size[:2], widest_m * 0.95):
                    self._held = None
            case answer.Wait():
                self._join(
                    f"wait {command.duration_s:g} s", Skill(kind="wait", duration_s=command.duration_s)
                )

    def _blind(self, command: answer.Pick | answer.Place | answer.Press | answer.Push) -> None:
        """Aimed at a spot on the table, where nothing can be tracked. Only the model can judge the result."""
        spots = [command.target, command.to] if isinstance(command, answer.Push) else [command.target]
        start, *ends = (Pose(position=self._aims.reachable(self._aims.position(spot))) for spot in spots)
        text = "{} at {:.2f} {:.2f} m".format(command.skill, *start.position[:2])
        self._join(text, Skill(kind=command.skill, target=Target(pose=start), waypoints=tuple(ends)))
        self._positions.lose_track()
        if command.skill == "place":
            self._held = None

    def _pick(self, thing: Entity) -> None:
        if self._held and self._held.entity_id != thing.entity_id:
            raise BadReplyError(f"the hand holds the {self._held.label}; place it first")
        reveals_id = self._hidden_by.pop(thing.entity_id, "")
        self._begin(f"Pick up the {thing.label}", Skill.pick(thing.entity_id), reveals_id=reveals_id)
        self._held, self._open = thing, True
        self._positions.follow(Step("pick", thing))

    def _place(self, command: answer.Place) -> None:
        if not (thing := self._held):
            raise BadReplyError("the hand holds nothing; pick first")
        place = self._aims.destination(command.target)
        if place.entity_id == thing.entity_id:
            raise BadReplyError(f"the target is the {thing.label} itself")
        if command.expect == "over" and place is not THE_TABLE:
            outcome = Proposition.of("covered_by", place.entity_id, thing.entity_id)
        else:
            outcome = _resting(thing, place)
        if not self._open or self._subgoals[-1].skills[0].kind != "pick":
            self._pick(thing)  # left out while the thing is in the hand, but a repair needs it
        skill = Skill.place(thing.entity_id, place.entity_id, outcome)
        self._positions.follow(Step("move", thing, place, covers=outcome.predicate == "covered_by"))
        last = self._subgoals[-1]
        self._subgoals[-1] = last.but(
            text=f"Put the {thing.label} {PREDICATES[outcome.predicate].placing} the {place.label}",
            skills=(*last.skills, skill.but(target=self._target(place, command.target))),
            counted=command.counted,
        )
        self._held, self._open = None, False

    def _begin(self, text: str, skill: Skill, *, counted: bool = False, reveals_id: str = "") -> None:
        self._subgoals.append(Subgoal(text=text, skills=(skill,), counted=counted, reveals_id=reveals_id))
        self._open = False

    def _join(self, text: str, skill: Skill) -> None:
        if self._open:
            last = self._subgoals[-1]
            self._subgoals[-1] = last.but(text=f"{last.text}, {text}", skills=(*last.skills, skill))
        else:
            self._begin(text.capitalize(), skill)
        self._open = True

    def _target(self, entity: Entity, aim: answer.Aim) -> Target:
        """On a wide, flat thing the very point matters. Elsewhere the observer finds a better one."""
        wide = entity is THE_TABLE or entity.shape == "tray" or (entity.pointed and not entity.is_container)
        pose = Pose(position=self._aims.position(aim)) if wide and not isinstance(aim, str) else None
        return Target(entity_id=entity.entity_id, pose=pose)

    def _expected(self, expectations: Sequence[answer.Expectation]) -> tuple[Proposition, ...]:
        return tuple(dict.fromkeys(map(self._relation, expectations)))

    def _relation(self, expected: answer.Expectation) -> Proposition:
        subject = self._aims.thing(expected.subject)
        if expected.relation == "pressed":
            return Proposition.of("pressed", subject.entity_id)
        if expected.relation == "held_by":
            return Proposition.of("held_by", subject.entity_id, ARM)
        other = self._aims.destination(expected.object) if expected.object else subject
        if other.entity_id == subject.entity_id:
            raise BadReplyError(f'"{expected.relation}" needs another thing as its object')
        if expected.relation == "covered_by":
            return Proposition.of("covered_by", subject.entity_id, other.entity_id)
        return _resting(subject, other)

    def _waypoint(self, waypoint: answer.Waypoint) -> Pose:
        x, y, z = self._aims.position(waypoint.above)
        position = self._aims.reachable((x, y, z + waypoint.height_m))
        down = Rotation.from_quat(pointing_down(position, math.radians(waypoint.yaw_deg)).orientation)
        tilted = down * Rotation.from_euler("y", waypoint.tilt_deg, degrees=True)
        return Pose(position=position, orientation=tilted.as_quat().tolist())


def _resting(thing: Entity, place: Entity) -> Proposition:
    """Words for it vary, as in "in the tray"; what the observer reports does not."""
    return Proposition.of("inside" if place.is_container else "on", thing.entity_id, place.entity_id)
