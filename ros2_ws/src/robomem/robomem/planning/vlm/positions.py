"""A model's goals that put things at measured positions. The rules planner finds and checks the spots."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from robomem.models import BadReplyError
from robomem.planning.rules import RulesPlanner, final_check
from robomem.planning.rules.arranging import Destination, arrange, remembered_place
from robomem.planning.rules.beliefs import Beliefs
from robomem.planning.rules.errors import CannotError, UnsureError
from robomem.planning.rules.returns import swapped_places, with_covers
from robomem.planning.rules.spot_goals import SpotGoal, steps_beside, steps_left
from robomem.planning.rules.steps import Step, move
from robomem.planning.vlm.aims import AimResolver
from robomem.planning.vlm.goals import PutBack, PutBeside, Return, Swap
from robomem.planning.vlm.past import AT, PastView
from robomem.records import Decision, Entity, Event, Situation
from robomem.records.decisions import FINAL_CHECK, PLAN_DROPPED, reopens_plan
from robomem.skills.parameters import Aim

_GOALS = TypeAdapter(list[SpotGoal])
_LINKS = {
    "next_to": "beside",
    "left_of": "leftof",
    "right_of": "rightof",
    "in_front_of": "ahead",
    "behind": "behind",
}


class PositionGoals:
    """Follows where one reply's skills leave things, and which positions must then hold at the end."""

    def __init__(self, situation: Situation, aims: AimResolver) -> None:
        self._situation, self._aims = situation, aims
        self._beliefs = Beliefs(situation, remember=True)
        self._goals, is_overtaken = _last_goals(situation.events)
        if is_overtaken:  # what was achieved must last, and the model decides the rest anew
            self._goals = [goal for goal in self._goals if self._holds(goal)]

    @property
    def memo(self) -> dict[str, str]:
        """The decision's memo, with all goals in force. They replace earlier ones, even if there are none."""
        needed = self._goals or final_check.is_due(self._situation.events)
        return {FINAL_CHECK: _GOALS.dump_json(self._goals).decode()} if needed else {}

    def steps(self, command: PutBack | Swap | PutBeside) -> list[Step]:
        """Return a goal's steps.

        There is at least one, so that the cameras check what seems to be so already.
        """
        try:
            match command:
                case PutBack():
                    wanted = dict(map(self._remembered, command.moves))
                    if len(wanted) < len(command.moves):
                        raise BadReplyError("it takes each thing once, with the place where that is to end")
                    return self._arrange(with_covers(wanted, self._beliefs))
                case Swap():
                    things = [self._listed(command.target), self._listed(command.other)]
                    return self._arrange(swapped_places(list(dict.fromkeys(things)), "swap", self._beliefs))
                case PutBeside():
                    return self._beside(command)
        except (CannotError, UnsureError) as error:
            raise BadReplyError(str(error).rstrip(".")) from error

    def follow(self, step: Step) -> None:
        """Take in a step of another skill. It ends the goals about the thing that it moves."""
        if thing := self._beliefs.by_id(step.thing.entity_id):
            replace(step, thing=thing).take(self._beliefs)
        self._end_goals([step.thing.entity_id])

    def lose_track(self) -> None:
        """End all goals, after a skill that may move anything."""
        self._goals = []

    def _arrange(self, wanted: Mapping[Entity, Destination]) -> list[Step]:
        steps = arrange(wanted, self._beliefs) or [
            Step("move", thing, to.holder, to.covers, where=to.where) for thing, to in wanted.items()
        ]
        return self._take(steps, [SpotGoal.at(thing, to) for thing, to in wanted.items()])

    def _beside(self, command: PutBeside) -> list[Step]:
        thing, beliefs = self._listed(command.target), self._beliefs
        goal = SpotGoal.beside(thing, _LINKS[command.side], self._listed(command.other), None)
        steps = steps_beside(goal, beliefs, near=True) or [
            replace(move(thing, "on", beliefs.holder(thing), beliefs), where=goal.where)
        ]
        return self._take(steps, [goal])

    def _take(self, steps: list[Step], goals: list[SpotGoal]) -> list[Step]:
        for step in steps:
            if step.spot or not self._beliefs.holds(step.outcome):
                self.follow(step)
        self._goals += goals
        return steps

    def _holds(self, goal: SpotGoal) -> bool:
        try:
            return not steps_left([goal], self._beliefs.copy())
        except (CannotError, UnsureError):
            return False

    def _end_goals(self, entity_ids: Collection[str]) -> None:
        self._goals = [goal for goal in self._goals if not goal.is_about(entity_ids)]

    def _remembered(self, asked: Return) -> tuple[Entity, Destination]:
        thing, place = self._listed(asked.target), PastView(self._situation).place(asked.to)
        former = self._aims.entities.get(asked.to.partition(AT)[0])
        is_own = place.entity_id == thing.entity_id
        where = "back where it was" if is_own else f"where the {former.label if former else 'other'} was"
        return thing, remembered_place(thing, place, where, self._beliefs)

    def _listed(self, aim: Aim) -> Entity:
        if not (thing := self._beliefs.by_id(self._aims.thing(aim).entity_id)):
            raise BadReplyError("it takes only things that are listed")
        return thing


def checked_end(situation: Situation) -> Decision | None:
    """Return the check of the final scene if only that is asked for, and else None. It needs no model."""
    events = situation.events
    last = next(
        (e for e in reversed(events) if e.event_type in ("note", "planner_asked") or reopens_plan(e)), None
    )
    if not (last and last.metadata.get("outcome") == "done" and final_check.is_due(events)):
        return None
    # The check adds up the goals of all events, so it is shown only those in force.
    bare = [event.but(metadata={}) for event in events]
    goals = {FINAL_CHECK: _GOALS.dump_json(_last_goals(events)[0]).decode()}
    return RulesPlanner().decide(situation.but(events=(*bare[:-1], bare[-1].but(metadata=goals))))


def _last_goals(events: Sequence[Event]) -> tuple[list[SpotGoal], bool]:
    """Return the last decision's goals, and whether its plan has been dropped or amended since."""
    is_overtaken = False
    for event in reversed(events):
        if FINAL_CHECK in event.metadata:
            return _GOALS.validate_json(event.metadata[FINAL_CHECK]), is_overtaken
        is_overtaken |= event.event_type == PLAN_DROPPED or event.action_type == "amend"
    return [], is_overtaken
