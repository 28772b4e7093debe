"""Turns a model's skills and goals into subgoals, which the supervisor can run, verify and repeat."""

from collections.abc import Sequence

from robomem.config import Config
from robomem.files import suggest
from robomem.models import BadReplyError
from robomem.planning.rules.beliefs import THE_TABLE
from robomem.planning.rules.steps import Step
from robomem.planning.vlm import goals
from robomem.planning.vlm.aims import AimResolver
from robomem.planning.vlm.beliefs import believed
from robomem.planning.vlm.positions import PositionGoals
from robomem.records import (
    ARM,
    SECOND_NS,
    TABLE,
    Entity,
    Pose,
    Proposition,
    Situation,
    Skill,
    Subgoal,
    Target,
    Vector,
)
from robomem.records.decisions import ACTIONS
from robomem.skills.definition import GroundingError
from robomem.skills.kinds.pick import Pick, PickParameters
from robomem.skills.kinds.place import Place, PlaceParameters
from robomem.skills.parameters import Aim, Expectation, Parameters, Pixel, Targeted, relations
from robomem.skills.registry import by_predicate, definitions


class PlanBuilder:
    """Collects a reply's skills into subgoals. It is the `Plan` to which each skill adds itself.

    The arm draws back between subgoals. So one runs from a pick to its place, or over free motions.
    """

    def __init__(
        self, config: Config, situation: Situation, aims: AimResolver, positions: PositionGoals
    ) -> None:
        self.config, self._aims, self._positions = config, aims, positions
        self.destination, self.position, self.reachable = aims.destination, aims.position, aims.reachable
        self.thing, self.lose_track = aims.thing, positions.lose_track
        self.elapsed_s = (aims.views.frames.stamp_ns - situation.events[0].timestamp_ns) / SECOND_NS
        self.held = next((aims.entities.get(fact.subject) for fact in believed(situation, "held_by")), None)
        self._hidden_by = {fact.object: fact.subject for fact in believed(situation, "covered_by")}
        self._beliefs = {fact.proposition for fact in situation.facts if fact.value == "true"}
        self._subgoals: list[Subgoal] = []
        self._goals: set[int] = set()  # the subgoals that need no motion if they hold already
        self._open = False  # whether the last subgoal takes further skills

    def of(self, commands: Sequence[Parameters]) -> tuple[Subgoal, ...]:
        for number, command in enumerate(commands, start=1):
            try:
                self._take(command)
            except (BadReplyError, GroundingError) as error:
                raise BadReplyError(f"skill {number} ({command.skill}): {error}") from error
        # What leaves nothing to check cannot be found to be done already, nor be repeated safely.
        return tuple(s.but(counted=s.counted or not s.postconditions) for s in self._subgoals)

    @property
    def memo(self) -> dict[str, str]:
        """The decision's memo, which lists the subgoals that must run even if their outcome holds already."""
        actions = [
            str(index)
            for index, subgoal in enumerate(self._subgoals)
            if index not in self._goals and subgoal.skills[-1].kind != Pick.kind
        ]
        return {ACTIONS: " ".join(actions)} if actions else {}

    def add(self, text: str, skill: Skill, *, counted: bool = False) -> None:
        if skill.carried_id:
            self._put_down(text, skill, counted=counted)
        elif skill.is_checkable or skill.text == text:  # words for a policy are a step of their own
            self._begin(text, skill, counted=counted)
        elif self._open:
            last = self._subgoals[-1]
            self._subgoals[-1] = last.but(text=f"{last.text}, {text}", skills=(*last.skills, skill))
        else:
            self._begin(text.capitalize(), skill, counted=counted)
            self._open = True

    def target(self, entity: Entity, aim: Aim) -> Target:
        """Return an entity as a target. It keeps the model's exact point only on a wide, flat thing."""
        wide = entity is THE_TABLE or entity.shape == "tray" or (entity.pointed and not entity.is_container)
        pose = Pose(position=self.position(aim)) if wide and not isinstance(aim, str) else None
        return Target(entity_id=entity.entity_id, pose=pose)

    def expected(self, expectations: Sequence[Expectation]) -> tuple[Proposition, ...]:
        return tuple(dict.fromkeys(map(self._relation, expectations)))

    def require_empty_hand(self) -> None:
        if self.held:
            raise BadReplyError(f"the hand holds the {self.held.label}; place it first")

    def moves(self, thing: Entity, spot: Vector) -> None:
        self._positions.follow(Step("move", thing, spot=spot))

    def _take(self, command: Parameters) -> None:
        match command:
            case goals.Put():
                Pick().add_to(self, PickParameters(skill=Pick.kind, target=command.target))
                Place().add_to(
                    self, PlaceParameters(skill=Place.kind, target=command.to, expect=command.expect)
                )
                self._check_not_lifting_a_cover(self._subgoals[-1])
                self._goals.add(len(self._subgoals) - 1)
            case goals.PutBack() | goals.Swap() | goals.PutBeside():
                for step in self._positions.steps(command):
                    self._hidden_by.pop(step.thing.entity_id, None)
                    self._goals.add(len(self._subgoals))
                    self._subgoals.append(step.subgoal())
                self.held, self._open = None, False
            case Targeted(target=Pixel() as point) if not self.held and self._aims.is_blind(point):
                self._add_blind(command)
            case _:
                definitions()[command.skill].add_to(self, command)

    def _check_not_lifting_a_cover(self, goal: Subgoal) -> None:
        """Refuse a goal that holds already, but may be meant to uncover something."""
        (outcome,) = goal.postconditions
        if goal.reveals_id and outcome.predicate != "covered_by" and outcome in self._beliefs:
            raise BadReplyError(
                f"it is there already, over {goal.reveals_id}; to lift it off, use pick and place"
            )

    def _add_blind(self, command: Targeted) -> None:
        """Add a skill that is aimed at bare positions, where a view with no depth shows no known thing.

        Only the model can judge it.
        """
        start, *ends = (Pose(position=self.reachable(self.position(aim))) for aim in command.aims)
        text = "{} at {:.2f} {:.2f} m".format(command.skill, *start.position[:2])
        self.add(text, Skill(kind=command.skill, target=Target(pose=start), waypoints=tuple(ends)))
        self.lose_track()
        if command.skill == Place.kind:
            self.held = None

    def _begin(self, text: str, skill: Skill, *, counted: bool = False) -> None:
        self._open, reveals_id = skill.kind == Pick.kind, ""
        if lifted_id := next((p.subject for p in skill.postconditions if p.object == ARM), ""):
            self.held, reveals_id = self._aims.entities[lifted_id], self._hidden_by.pop(lifted_id, "")
            self._positions.follow(Step("pick", self.held))
        self._subgoals.append(Subgoal(text=text, skills=(skill,), counted=counted, reveals_id=reveals_id))

    def _put_down(self, text: str, skill: Skill, *, counted: bool) -> None:
        thing = self._aims.entities[skill.carried_id]
        if not self._open or self._subgoals[-1].skills[0].kind != Pick.kind:
            self._begin(text, Skill.pick(thing.entity_id))  # left out while it is held, but a repair needs it
        last = self._subgoals[-1]
        self._subgoals[-1] = last.but(text=text, skills=(*last.skills, skill), counted=counted)
        base = THE_TABLE if skill.target.entity_id == TABLE else self._aims.entities[skill.target.entity_id]
        covers = any(outcome.predicate == "covered_by" for outcome in skill.postconditions)
        self._positions.follow(Step("move", thing, base, covers=covers))
        self.held, self._open = None, False

    def _relation(self, expected: Expectation) -> Proposition:
        relation, subject = expected.relation, self.thing(expected.subject).entity_id
        if relation not in relations():
            raise BadReplyError(f"there is no relation '{relation:.40}'; {suggest(relation, relations())}")
        if relation in by_predicate():
            return Proposition.of(relation, subject)
        if relation == "held_by":
            return Proposition.of(relation, subject, ARM)
        other = self.destination(expected.object) if expected.object else None
        if not other or other.entity_id == subject:
            raise BadReplyError(f'"{relation}" needs another thing as its object')
        if relation != "covered_by":  # words for it vary; what the observer reports does not
            relation = "inside" if other.is_container else "on"
        return Proposition.of(relation, subject, other.entity_id)
