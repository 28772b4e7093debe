"""The steps that each verb takes, once its things and their destination are known."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

from robomem.language.spelling import plural
from robomem.language.vocabulary import BEARINGS, RETURNS, THROWING
from robomem.planning.rules import towers
from robomem.planning.rules.affordances import has_room, is_surface, is_too_flat
from robomem.planning.rules.arranging import Destination, arrange
from robomem.planning.rules.beliefs import THE_TABLE
from robomem.planning.rules.commands import Command
from robomem.planning.rules.errors import CannotError
from robomem.planning.rules.readings import Reading
from robomem.planning.rules.references import References
from robomem.planning.rules.returns import former_places, swapped_places
from robomem.planning.rules.scopes import subject_scopes
from robomem.planning.rules.skill_verbs import is_target
from robomem.planning.rules.spot_goals import SpotGoal, steps_beside
from robomem.planning.rules.steps import Step, move
from robomem.records import Entity


class Actions:
    """Turns each command into steps.

    Make it before the first step is taken, as it notes the initial beliefs.
    """

    def __init__(self, references: References) -> None:
        self._references, self._context = references, references.context
        self._beliefs, self._start = references.beliefs, references.beliefs.copy()
        self._moved: set[Entity] = set()  # by the steps so far
        self._new_goals: list[SpotGoal] = []  # of the present command
        self._postponed = ""  # a move that waits for the final scene, in words
        self.spot_goals: list[SpotGoal] = []
        self.remarks: list[str] = []  # why a command needs no step

    def steps_for(self, command: Command, reading: Reading) -> list[Step]:
        postponed = self._postponed
        return self._note(self._steps_for(command, reading), postponed)

    def arrange(self, wanted: Mapping[Entity, Destination]) -> list[Step]:
        return self._note(self._arrange(wanted), self._postponed)

    def _note(self, steps: list[Step], postponed: str) -> list[Step]:
        """Keep the goals that these steps bring, and drop those that they undo."""
        if steps and postponed:
            raise CannotError(f'I cannot plan beyond "{postponed}"; give the rest as a second task.')
        moved = [step.thing for step in steps if not step.skill]
        ids = [*(thing.entity_id for thing in moved), *(goal.thing_id for goal in self._new_goals)]
        self.spot_goals = [*(goal for goal in self.spot_goals if not goal.is_about(ids)), *self._new_goals]
        self._moved.update(moved)
        self._new_goals = []
        return steps

    def _steps_for(self, command: Command, reading: Reading) -> list[Step]:
        verb, particles, things = command.verb, command.particles, reading.things
        if verb == "find" and not command.tail:
            return []
        if command.verb_typed in THROWING and verb == "put" and any(thing.is_container for thing in things):
            raise CannotError(f'I cannot pour or throw, so not "{command.text}"; say "empty" or "put".')
        if skill := command.skill:
            if not all(is_target(skill, thing) for thing in things):
                kinds = plural(command.acts_on or "thing")
                raise CannotError(f'I can {skill.kind} only {kinds}, so I cannot do "{command.text}".')
            if command.tail or particles & {"out", "adjacent", *RETURNS}:
                raise CannotError(f'I cannot follow "{command.text}"; say only what to {skill.kind}.')
            return [Step("perform", thing, skill=skill) for thing in things]
        if reading.pairs and (verb == "swap" or "adjacent" in particles):
            raise CannotError(f'I cannot follow "{command.text}"; say one thing at a time.')
        if verb == "swap":
            return self._arrange(swapped_places(things, command.text, self._beliefs))
        if verb == "stack" and (
            not reading.pairs or not reading.pairs[0][1].is_container or reading.link in BEARINGS
        ):
            return self._stack(command, reading)
        if "adjacent" in particles and len(things) > 1:
            return self._beside("beside", [(thing, anchor) for anchor, thing in pairwise(things)])
        if reading.pairs:
            return self._put(command, reading)
        if particles & RETURNS and not ("out" in particles and self._are_as_at_start(things)):
            return self._arrange(self._former_places(command, self._with_surfaces(command, things)))
        if verb == "unstack":
            return self._unstack(things)
        if (
            verb in ("lift", "uncover")
            and "out" in particles
            and not any(p.relations for p in command.things)
        ):
            verb = "take"
        if verb in ("lift", "uncover") or (verb == "take" and "out" not in particles):
            return [replace(self._move(thing), kind="pick", passing=True, lifted=True) for thing in things]
        covers = {self._beliefs.cover(entity) for entity in self._beliefs.entities}
        if verb in ("remove", "take") or "out" in particles:
            steps = [self._move(thing) for thing in things]
            return [replace(s, passing=True, lifted=bool(s.reveals_id) or s.thing in covers) for s in steps]
        if verb == "drop" or "down" in particles:
            is_aside = "side" in command.text and set(things) <= covers
            if "up" not in particles and not (is_aside or any(map(self._is_aloft, things))):
                raise CannotError(f"I am not holding the {things[0].label}; say where it is to go.")
            return [replace(self._move(thing), lifted="up" in particles) for thing in things]
        raise CannotError(f'"{command.text}" does not say where the {things[0].label} is to go.')

    def _put(self, command: Command, reading: Reading) -> list[Step]:
        pairs, link, particles = reading.pairs, reading.link, command.particles
        if link in BEARINGS:
            if "side" in particles and is_surface(anchor := pairs[0][1]):
                raise CannotError(
                    f'I cannot choose a part of the {anchor.label}; say "on" or "to the left of" it.'
                )
            return self._beside(link, pairs, reading.holder)
        if link == "formerly":
            if len(pairs) > 1:
                raise CannotError(f'"{command.text}" names one spot for several things.')
            ((thing, other),) = pairs
            (to,) = self._former_places(replace(command, things=[]), [other]).values()
            return self._arrange({thing: replace(to, where=f"where the {other.label} was")})
        if particles & {"home", "origin"}:
            wanted = self._former_places(command, reading.things)
            if any(thing not in wanted or wanted[thing].holder != place for thing, place in pairs):
                raise CannotError(f'That is not where I remember it, so I cannot follow "{command.text}".')
            return self._arrange(wanted)
        for _, place in pairs:
            if not has_room(place, [thing for thing, other in pairs if other == place]):
                raise CannotError(f'Only one thing fits on the {place.label}; say "stack" for a tower.')
        if command.verb == "leave":
            pairs = [(thing, place) for thing, place in pairs if self._beliefs.holder(thing) != place] or [
                pair for pair in pairs if pair[0] not in self._context.spared
            ]
        steps = [self._move(thing, link, place) for thing, place in pairs]
        says_on = link == "on" and all(relation.phrase.pronoun != "there" for relation in reading.tail)
        return [_on_top(step) if says_on and step.place.drawer else step for step in steps]

    def _former_places(self, command: Command, things: list[Entity]) -> dict[Entity, Destination]:
        older = set(self._context.earlier) - set(self._context.earlier_mentioned)
        return former_places(command, things, self._moved, older, self._start)

    def _beside(
        self, link: str, pairs: list[tuple[Entity, Entity]], holder: Entity | None = None
    ) -> list[Step]:
        """Return the steps that put things beside their anchors.

        A move waits for the final scene if only that can show where an earlier step leaves its anchor.
        """
        beliefs, steps = self._beliefs.copy(), []
        for thing, anchor in pairs:
            goal = SpotGoal.beside(thing, link, anchor, holder)
            self._new_goals.append(goal)
            if anchor in self._moved - {beliefs.held} and not beliefs.located(anchor):
                move(thing, "on", THE_TABLE, beliefs)  # it refuses what cannot be moved
                self._postponed = f"put the {thing.label} {goal.where}"
                self.remarks.append(f"Last of all I will {self._postponed}")
            elif moves := steps_beside(goal, beliefs, near=True):
                moves[0].take(beliefs)
                steps += moves
            else:
                self.remarks.append(f"The {thing.label} is {goal.where} already")
        return steps

    def _arrange(self, wanted: Mapping[Entity, Destination]) -> list[Step]:
        steps = arrange(wanted, self._beliefs)
        self._new_goals += [SpotGoal.at(thing, to) for thing, to in wanted.items() if not to.covers]
        if not steps:
            labels = [thing.label for thing in wanted]
            self.remarks.append(
                f"{f'The {labels[0]}' if len(labels) == 1 else 'Each thing'} is there already"
            )
        return steps

    def _stack(self, command: Command, reading: Reading) -> list[Step]:
        things, link = reading.things, reading.link or "on"
        if not reading.pairs and len(things) < 2:
            raise CannotError(f'"{command.text}" does not say what to stack it on.')
        levels = [
            (phrase, thing)
            for phrase in command.things
            if phrase.level
            for thing in self._references.find(phrase, subject_scopes(phrase, self._beliefs))
        ]
        things = towers.in_order(things, levels, command.text)
        if reading.pairs:
            base = [(things[0], reading.pairs[0][1])]
            first = self._put(command, replace(reading, things=things[:1], pairs=base))
        else:
            is_on_others = set(self._beliefs.below(things[0])) & set(things)
            first = [self._move(things[0])] if is_on_others or things[0] == self._beliefs.held else []
        if self._postponed:
            raise CannotError(f'I cannot plan beyond "{self._postponed}"; give the rest as a second task.')
        return first + [
            self._move(top, "on" if link in BEARINGS else link, base) for base, top in pairwise(things)
        ]

    def _unstack(self, things: list[Entity]) -> list[Step]:
        """Return the steps that take a thing off its stack.

        Given the base or several things, all come off.
        """
        is_whole = len(things) > 1 or not self._beliefs.is_stacked(things[0])
        stacks = [tower for tower in self._beliefs.towers() if set(tower) & set(things)]
        upper = dict.fromkeys(
            thing for tower in stacks for thing in tower[:-1] if is_whole or thing in things
        )
        if not upper:
            raise CannotError(f"The {things[0].label} is in no stack.")
        return [replace(self._move(thing), passing=True) for thing in upper]

    def _is_aloft(self, thing: Entity) -> bool:
        return thing in (*self._moved, self._beliefs.held) or self._beliefs.is_stacked(thing)

    def _are_as_at_start(self, things: list[Entity]) -> bool:
        """Whether the things are still in or on what the task found them in or on."""
        return all(self._beliefs.holder(thing) == self._start.holder(thing) for thing in things)

    def _with_surfaces(self, command: Command, things: list[Entity]) -> list[Entity]:
        """Add the trays that "everything" leaves out elsewhere."""
        is_all = all(p.is_thing and p.plural and not (p.color or p.is_described) for p in command.things)
        trays = [e for e in self._beliefs.entities if e.shape == "tray" and not is_too_flat(e)]
        kept = [*things, *self._context.spared]
        return things + [tray for tray in trays if is_all and not command.excepted and tray not in kept]

    def _move(self, thing: Entity, link: str = "on", place: Entity = THE_TABLE) -> Step:
        step = move(thing, link, place, self._beliefs)
        return replace(step, reveals_id=self._context.reveals.pop(thing.entity_id, ""))


def _on_top(step: Step) -> Step:
    return replace(step, spot=(*step.place.position[:2], step.place.top_m))
