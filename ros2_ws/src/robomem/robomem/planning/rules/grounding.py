"""Turns commands into steps on the entities of the scene."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise

from robomem.planning.rules import universals
from robomem.planning.rules.affordances import has_room, is_fixture, is_receptacle
from robomem.planning.rules.beliefs import THE_TABLE, Beliefs
from robomem.planning.rules.commands import Command, Phrase, Relation
from robomem.planning.rules.names import kind_of
from robomem.planning.rules.objections import CannotError
from robomem.planning.rules.readings import Reading, read
from robomem.planning.rules.references import References
from robomem.planning.rules.scopes import subject_scopes
from robomem.planning.rules.steps import Step, move
from robomem.records import Entity


class Grounder:
    def __init__(self, beliefs: Beliefs) -> None:
        self._beliefs = beliefs
        self._references = References(beliefs)
        self._context = self._references.context
        self._homes = {entity: beliefs.holder(entity) for entity in beliefs.entities}
        self._banned: list[tuple[Entity, Entity]] = []  # a thing, and where it must not go
        self._moved: set[Entity] = set()  # by the steps so far
        self.universal_goals: list[universals.UniversalGoal] = []

    @property
    def guessed(self) -> bool:
        return self._context.guessed

    def ground(self, commands: list[Command]) -> list[tuple[Command, list[Step]]]:
        """Each command with its steps, in the order of doing."""
        for command in commands:
            self._spare_ahead(command)
        # "It" looks back in the order of saying, but "the others" are what is left in the order of doing.
        if any(phrase.other for command in commands for phrase in command.things):
            commands = sorted(commands, key=lambda command: command.turn)
        grounded = [(command, self._steps(command)) for command in commands]
        allowed = [(command, self._allowed(command, steps)) for command, steps in grounded]
        return sorted(allowed, key=lambda pair: pair[0].turn)

    def _allowed(self, command: Command, steps: list[Step]) -> list[Step]:
        """A ban makes an exception to "the blocks", but contradicts "the red block"."""
        banned = [step for step in steps if step.kind == "move" and (step.thing, step.place) in self._banned]
        if banned and not all(phrase.plural and phrase.count is None for phrase in command.things):
            raise CannotError(f"I am told both to put the {banned[0].thing.label} there and not to.")
        return [step for step in steps if step not in banned]

    def _spare_ahead(self, command: Command) -> None:
        """A closing "but leave the green one" holds for the commands that were said before it, too."""
        if not (command.negated or command.verb == "leave") or command.times is not None:
            return
        if any(phrase.pronoun or phrase.other or _is_everything(phrase) for phrase in command.things):
            return
        if not command.tail:
            self._spare(command)
        elif not any(relation.phrase.pronoun for relation in command.tail) and not command.negated:
            reading = read(command, self._references)
            if all(self._beliefs.holder(thing) == place for thing, place in reading.pairs):
                self._context.spared += reading.things

    def _spare(self, command: Command) -> list[Entity]:
        references = self._references
        scopes = partial(subject_scopes, verb=command.verb, beliefs=self._beliefs)
        kept = [entity for phrase in command.excepted for entity in references.find(phrase, scopes(phrase))]
        spared: list[Entity] = []
        for phrase in command.things:
            # "Leave the rest alone" is still obeyed when there is no rest.
            with suppress(*([CannotError] if phrase.other else [])):
                found = (references.find if phrase.side else references.matches)(phrase, scopes(phrase))
                spared += [entity for entity in found if entity not in kept]
        self._context.spared += spared
        return spared

    def _steps(self, command: Command) -> list[Step]:
        if command.verb == "repeat":
            if command.negated:
                raise CannotError(f'I cannot follow the negation of "{command.text}".')
            return []
        if command.verb == "watch":
            with suppress(CannotError):  # with no memory, a covered block is unknown
                self._remember(read(command, self._references), command.verb)
            return []
        stays = not command.tail or command.tail[0].phrase.pronoun == "there"
        if (command.negated and not command.tail) or (command.verb == "leave" and stays):
            if command.negated and command.verb == "leave":
                raise CannotError(f'"not {command.text}" does not say what to do instead.')
            spared = self._spare(command) if command.times is None else []
            # In "don't lift it and put it in the bowl" the second "it" must not reach further back.
            if command.verb not in ("leave", "touch") or not self._context.recent:
                self._context.subjects = spared
                self._context.recent = self._context.recent or spared[:1]
            return []
        if command.verb == "touch":
            raise CannotError(f'I cannot do "{command.text}"; I can put, pick up and press things.')
        command = _plain(command)
        reading = read(command, self._references)
        scopes = universals.scopes_of(command, self._references)
        self._remember(reading, command.verb)
        if command.negated:
            self._banned += reading.pairs
            return []
        steps = self._steps_for(command, reading)
        for scope in scopes if steps else ():
            self.universal_goals.append(universals.goal_for(scope, command, steps, self._context.spared))
        self._moved.update(step.thing for step in steps)
        for step in steps:
            self._check(step)
            if step.kind != "press":
                self._beliefs.move(step.thing, step.outcome if step.kind == "move" else None)
        return steps

    def _steps_for(self, command: Command, reading: Reading) -> list[Step]:
        verb, particles, things = command.verb, command.particles, reading.things
        if verb == "given" and not (
            reading.pairs and all(p in self._beliefs.below(t) for t, p in reading.pairs)
        ):
            raise CannotError(f'I cannot wait for "{command.text}": no earlier step brings that about.')
        if verb == "given" or (verb == "find" and not command.tail):
            return []
        if verb == "press":
            if command.tail or any("button" not in (thing.shape, kind_of(thing)) for thing in things):
                raise CannotError(f'I can press only buttons, so I cannot do "{command.text}".')
            return [Step("press", thing) for thing in things]
        if verb == "stack" and (not reading.pairs or not reading.pairs[0][1].is_container):
            if not reading.pairs and len(things) < 2:
                raise CannotError(f'"{command.text}" does not say what to stack it on.')
            tower = [*(place for _, place in reading.pairs[:1]), *things]
            link = reading.link or "on"
            return [self._move(top, link, base) for base, top in pairwise(tower)]
        if reading.pairs:
            for _, place in reading.pairs:
                if not has_room(place, [thing for thing, other in reading.pairs if other == place]):
                    raise CannotError(f'Only one thing fits on the {place.label}; say "stack" for a tower.')
            pairs = reading.pairs
            if verb == "leave":
                pairs = [
                    (thing, place) for thing, place in pairs if self._beliefs.holder(thing) != place
                ] or [pair for pair in pairs if pair[0] not in self._context.spared]
            return [self._move(thing, reading.link, place) for thing, place in pairs]
        if "back" in particles:
            return [self._move_back(thing, "out" in particles) for thing in things]
        if verb in ("lift", "uncover") or (verb == "take" and "out" not in particles):
            return [replace(self._move(thing), kind="pick", passing=True, lifted=True) for thing in things]
        if verb in ("remove", "take") or "out" in particles:
            steps = [self._move(thing) for thing in things]
            return [replace(step, passing=True, lifted=bool(step.reveals_id)) for step in steps]
        if verb == "drop" or "down" in particles:
            return [replace(self._move(thing), lifted="up" in particles) for thing in things]
        raise CannotError(f'"{command.text}" does not say where the {things[0].label} is to go.')

    def _move_back(self, thing: Entity, is_taken_out: bool) -> Step:
        """Move it to where it was when the task began, unless it is to be taken "back out" of that."""
        home = self._homes.get(thing, THE_TABLE)
        if is_taken_out and home == self._beliefs.holder(thing):
            return self._move(thing)
        if thing not in self._moved:
            raise CannotError(f"I do not know where the {thing.label} was before this task; name the place.")
        return replace(self._move(thing, "on", home), spot=thing.position if home == THE_TABLE else None)

    def _move(self, thing: Entity, link: str = "on", place: Entity = THE_TABLE) -> Step:
        step = move(thing, link, place, self._beliefs)
        return replace(step, reveals_id=self._context.reveals.pop(thing.entity_id, ""))

    def _check(self, step: Step) -> None:
        beliefs, thing = self._beliefs, step.thing
        for spared in self._context.spared:
            # The supervisor would clear a cover or a stack out of the way.
            in_the_way = beliefs.cover(thing) == spared or (
                not is_receptacle(thing) and thing in beliefs.below(spared)
            )
            if spared == thing or in_the_way:
                raise CannotError(f"I am told to leave the {spared.label} alone, and would have to touch it.")
        beliefs.check_identity(thing)
        beliefs.check_identity(step.place)

    def _remember(self, reading: Reading, verb: str) -> None:
        context, things = self._context, reading.things
        # A pressed button, or a tray that was only looked at, is not what a later "it" means.
        if verb == "press" or (verb in ("watch", "find", "given") and is_fixture(things[0])):
            context.mentioned += things
            return
        places = list(dict.fromkeys(place for _, place in reading.pairs))
        sources = {self._beliefs.holder(thing) for thing in things} - {THE_TABLE}
        # After "uncover the block", "it" is the block though the cup was moved.
        subjects = things if reading.spoken_of is None else reading.spoken_of
        singles = [group[0] for group in (subjects, places, list(sources)) if len(group) == 1]
        context.recent = singles + context.recent
        context.subjects = subjects
        context.handled += [entity for entity in subjects if entity not in context.handled]
        context.mentioned += [*things, *places]
        if len(places) == 1:
            context.place = places[0]


def _is_everything(phrase: Phrase) -> bool:
    return phrase.is_thing and not (phrase.color or phrase.forms)


def _plain(command: Command) -> Command:
    """Rewrites the verbs whose object is not the thing that moves."""
    if command.verb == "empty" and all(not phrase.relations for phrase in command.things):
        sources = [Relation("from", phrase) for phrase in command.things]
        things = [Phrase("anything", is_thing=True, plural=True, relations=[source]) for source in sources]
        return replace(command, verb="remove", things=things)
    if command.verb == "empty":  # "clear the blocks off the tray"
        return replace(command, verb="remove")
    return command
