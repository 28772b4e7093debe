"""Turns commands into steps on the entities of the scene."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from robomem.language.vocabulary import BEARINGS, RETURNS
from robomem.planning.rules import universals
from robomem.planning.rules.actions import Actions
from robomem.planning.rules.affordances import is_fixture, is_receptacle, is_shut
from robomem.planning.rules.beliefs import THE_TABLE, Beliefs
from robomem.planning.rules.commands import Command, Condition, Phrase, PhraseRelation
from robomem.planning.rules.errors import CannotError, ClosedDrawerError, MissingError
from robomem.planning.rules.final_check import Goal
from robomem.planning.rules.readings import Reading, read
from robomem.planning.rules.references import Discourse, References
from robomem.planning.rules.returns import undone_places
from robomem.planning.rules.schedule import schedule
from robomem.planning.rules.scopes import subject_scopes
from robomem.planning.rules.spots import is_beside
from robomem.planning.rules.steps import Step
from robomem.planning.rules.tidying import by_the_rules
from robomem.records import Entity
from robomem.skills.kinds.open import Open
from robomem.skills.registry import by_predicate

_THERE = PhraseRelation("on", Phrase("there", pronoun="there"), is_goal=True)


@dataclass(frozen=True)
class GroundedPlan:
    steps: list[Step]
    goals: list[Goal]  # to be checked on the final scene
    remarks: list[str]  # why a part of the instruction needs no step
    context: Discourse  # as the instruction leaves it


class Grounder:
    """Matches one instruction's commands to the scene, and collects their steps and goals."""

    def __init__(self, beliefs: Beliefs, context: Discourse) -> None:
        self._beliefs, self._start = beliefs, beliefs.copy()
        self._references, self._context = References(beliefs, context), context
        self._actions = Actions(self._references)
        self._banned: list[tuple[Entity, Entity]] = []  # a thing, and where it must not go
        self._universal_goals: list[universals.UniversalGoal] = []
        self._opened: list[Entity] = []
        self._met: dict[Condition, bool] = {}

    def plan(self, commands: list[Command]) -> GroundedPlan:
        for command in commands:
            self._spare_ahead(command)
        # "It" looks back in the order of saying, but "the others" are what is left in the order of doing.
        if any(phrase.other for command in commands for phrase in command.things):
            commands = sorted(commands, key=lambda command: command.turn)
        due = (self._in_full(command) for command in commands if self._is_due(command))
        grounded = [(command, self._steps(command)) for command in due]
        allowed = [(command, self._allowed(command, steps)) for command, steps in grounded]
        steps = schedule(sorted(allowed, key=lambda pair: pair[0].turn), self._start)
        actions = self._actions
        if not (steps or actions.remarks):
            raise CannotError("The instruction asks for no motion.")
        context = self._context if grounded else Discourse()
        return GroundedPlan(steps, [*self._universal_goals, *actions.spot_goals], actions.remarks, context)

    def _is_due(self, command: Command) -> bool:
        """Whether its condition lets the command run. If not, "it" still means what the command names."""
        if not (condition := command.condition):
            return True
        if condition not in self._met:
            self._met[condition] = self._references.is_met(condition)
            if not self._met[condition] and condition.required:
                raise CannotError(f'"{condition.text}" is not so, and I cannot wait for it.')
            if not self._met[condition]:
                self._actions.remarks.append(f'The condition "{condition.text}" is not met')
        if self._met[condition] != command.otherwise:
            return True
        context = self._context
        try:
            context.subjects = read(command, self._references).things
        except CannotError:
            context.subjects = []
        context.recent = context.subjects[:1] + context.recent if context.subjects else []
        return False

    def _in_full(self, command: Command) -> Command:
        """Expand a command such as "the same with the blue one" from the command before it."""
        last, place = self._context.last, self._context.place
        if command.verb != "same":
            return command
        if command.tail:
            return replace(command, verb="put")
        if not last or last.verb == "undo":
            raise CannotError(f'I cannot tell what is to be done in "{command.text}".')
        is_narrow = last.tail and place and not (is_receptacle(place) or is_fixture(place))
        if is_narrow and (self._context.link not in BEARINGS or len(command.things) > 1):
            raise CannotError(f'I cannot tell where "{command.text}" is to put it; name the place.')
        particles = last.particles - {"first", "last", "order", "recalled", "reversed"}
        return replace(
            command,
            verb=last.verb,
            skill=last.skill,
            tail=last.tail,
            particles=particles | command.particles - {"too"},
            times=command.times or last.times,
        )

    def _allowed(self, command: Command, steps: list[Step]) -> list[Step]:
        """Drop the steps that the instruction forbids.

        A ban is an exception to "the blocks", but contradicts "the red block", which raises.
        """
        banned = [step for step in steps if step.kind == "move" and (step.thing, step.place) in self._banned]
        if banned and not all(phrase.plural and phrase.count is None for phrase in command.things):
            raise CannotError(f"I am told both to put the {banned[0].thing.label} there and not to.")
        return [step for step in steps if step not in banned]

    def _spare_ahead(self, command: Command) -> None:
        """Note what a command says to leave alone, so that it also holds for the commands said before it."""
        if not (command.negated or command.verb == "leave") or command.times is not None:
            return
        if any(phrase.pronoun or phrase.other or _is_everything(phrase) for phrase in command.things):
            return
        if command.condition and not command.condition.required:
            raise CannotError(f'I cannot follow "{command.text}" under a condition.')
        if not command.tail:
            self._spare(command)
        elif not any(relation.phrase.pronoun for relation in command.tail) and not command.negated:
            reading = read(command, self._references)
            if all(self._is_at(thing, reading.link, place) for thing, place in reading.pairs):
                self._context.spared += reading.things

    def _is_at(self, thing: Entity, link: str, place: Entity) -> bool:
        if link in BEARINGS:
            return is_beside(thing, link, place, self._beliefs)
        return self._beliefs.holder(thing) == place

    def _spare(self, command: Command) -> list[Entity]:
        references = self._references
        scopes = partial(subject_scopes, beliefs=self._beliefs, acts_on=command.acts_on)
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
        if command.negated and command.verb in ("repeat", "undo", "tidy", "swap", "unstack"):
            raise CannotError(f'I cannot follow the negation of "{command.text}".')
        if command.verb == "repeat":
            return []
        if command.verb == "watch":
            with suppress(CannotError):  # with no memory, a covered block is unknown
                self._remember(read(command, self._references), command)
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
            verbs = ", ".join(["put", "pick up", *(skill.kind for skill in by_predicate().values())])
            raise CannotError(f'I cannot do "{command.text}"; my verbs include {verbs}.')
        if command.verb == "undo":
            if self._context.handled or command.times not in (None, 1):
                raise CannotError(
                    f'I can undo only the last task, so not "{command.text}"; say "put it back".'
                )
            wanted = undone_places(self._start)
            self._remember(Reading([thing for thing in wanted if not self._start.cover(thing)]), command)
            return self._taken(self._actions.arrange(wanted))
        if command.verb == "tidy":
            return self._tidy(command)
        if command.particles & {"down", *RETURNS} and not self._context.mentioned:
            self._context.mentioned += self._context.subjects  # "put the block back" is about that one
        if sources := self._empty_sources(plain := _plain(command)):
            self._actions.remarks += [f"The {source.label} is empty already" for source in sources]
            self._context.subjects, self._context.recent = [], sources
            self._context.mentioned += sources
            return []
        reading = self._read(plain)
        scopes = universals.scopes_of(plain, self._references)
        self._remember(reading, command)
        if not command.negated:
            return self._follow(plain, reading, scopes)
        if reading.link in (*BEARINGS, "formerly"):
            raise CannotError(f'I cannot follow the negation of "{command.text}".')
        self._banned += reading.pairs
        return []

    def _read(self, command: Command) -> Reading:
        """Read a command.

        Raise `ClosedDrawerError` if a missing thing may be in a drawer that it involves.
        """
        try:
            return read(command, self._references)
        except MissingError as error:
            sources = [r.phrase for p in command.things for r in p.relations if r.link in ("from", "in")]
            named = (entity for phrase in sources for entity in self._references.find(phrase))
            if not command.negated and (drawer := next(filter(is_shut, chain(self._opened, named)), None)):
                raise ClosedDrawerError(str(error), drawer) from error
            raise

    def _empty_sources(self, command: Command) -> list[Entity]:
        """Return what everything is to be taken out of, if that is in sight and holds nothing."""
        sources = []
        for phrase in command.things:
            if not (_is_everything(phrase) and [r.link for r in phrase.relations] == ["from"]):
                return []
            sources += self._references.find(phrase.relations[0].phrase)
        holders = {self._beliefs.holder(entity) for entity in self._beliefs.entities}
        is_empty = all(is_receptacle(e) and e.state == "visible" and e not in holders for e in sources)
        return sources if is_empty and not (command.negated or any(map(is_shut, sources))) else []

    def _follow(self, command: Command, reading: Reading, scopes: list[universals.Scope]) -> list[Step]:
        steps = self._actions.steps_for(command, reading)
        for scope in scopes if steps else ():
            self._universal_goals.append(universals.goal_for(scope, command, steps, self._context.spared))
        return self._taken(steps)

    def _tidy(self, command: Command) -> list[Step]:
        if (
            command.tail
            or command.times
            or command.particles - {"up", "away", "back", "too", "first", "last"}
        ):
            raise CannotError(f'I cannot follow "{command.text}"; tidying puts things where the rules say.')
        is_all = all(_is_everything(phrase) and not phrase.is_described for phrase in command.things)
        wanted = None if is_all else read(command, self._references).things
        spared = [*self._context.spared, *(e for p in command.excepted for e in self._references.find(p))]
        applied, unread = by_the_rules(wanted, spared, self._beliefs)
        if unread:
            self._actions.remarks.append(f"I cannot act on {', '.join(unread)}")
        if not applied:
            self._actions.remarks.append("The rules are about nothing that is here")
        steps = []
        for rule, reading in applied:
            self._remember(reading, rule)
            steps += self._follow(
                rule, reading, universals.scopes_of(rule, self._references) if is_all else []
            )
        self._context.last = None if is_all else command
        return steps

    def _taken(self, steps: list[Step]) -> list[Step]:
        for step in steps:
            self._check(step)
            step.take(self._beliefs)
            self._opened += [step.thing] * isinstance(step.skill, Open)
        return steps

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

    def _remember(self, reading: Reading, command: Command) -> None:
        context, things, verb = self._context, reading.things, command.verb
        if verb not in ("watch", "find") and not command.negated:
            tail = [_THERE] if any(relation.phrase.pronoun for relation in reading.tail) else reading.tail
            context.last = replace(command, tail=tail)
        # A later "it" is not what only one skill acts on, such as a button, nor a tray that was looked at.
        if command.acts_on or (verb in ("watch", "find") and is_fixture(things[0])):
            if verb == "find" and not (context.mentioned or self._beliefs.held):
                context.subjects, context.recent = things, things[:1]  # rather than the last task's thing
            elif things[0].drawer:  # "open the drawer and put the block in it"
                context.recent, context.place = [things[0], *context.recent], things[0]
            context.mentioned += things
            return
        places = list(dict.fromkeys(place for _, place in reading.pairs))
        sources = {self._beliefs.holder(thing) for thing in things} - {THE_TABLE}
        # After "uncover the block", "it" is the block though the cup was moved.
        subjects = things if reading.spoken_of is None else reading.spoken_of
        singles = [group[0] for group in (subjects, places, list(sources)) if len(group) == 1]
        context.recent = singles + (context.recent if context.mentioned else [])
        context.subjects, context.is_mass, context.are_some = subjects, False, False
        context.handled += [entity for entity in subjects if entity not in context.handled]
        context.mentioned += [*things, *(source for source in sources if source.drawer), *places]
        if len(places) == 1 and reading.link != "formerly":
            context.place, context.link = places[0], reading.link if reading.link in BEARINGS else "on"
        elif places:
            context.place = None


def _is_everything(phrase: Phrase) -> bool:
    return phrase.is_thing and not (phrase.color or phrase.forms)


def _plain(command: Command) -> Command:
    """Rewrites the verbs whose object is not the thing that moves."""
    if command.verb == "empty" and all(not phrase.relations for phrase in command.things):
        sources = [PhraseRelation("from", phrase) for phrase in command.things]
        things = [Phrase("anything", is_thing=True, plural=True, relations=[source]) for source in sources]
        return replace(command, verb="remove", things=things)
    if command.verb == "unstack" and not command.things:
        return replace(command, things=[Phrase("the tower", pronoun="tower")])
    if command.verb == "empty":  # "clear the blocks off the tray"
        return replace(command, verb="remove")
    return command
