"""What the planner takes to be so: the entities, where each is, and the cues that were shown."""

import copy
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from robomem.language.spelling import plural
from robomem.planning.rules.affordances import can_cover, is_fixture, is_receptacle, is_surface, is_upturned
from robomem.planning.rules.errors import CannotError, UnsureError
from robomem.planning.rules.recall import MoveHistory
from robomem.records import ARM, TABLE, Entity, Proposition, Situation, Vector
from robomem.records.past import Past
from robomem.records.predicates import SUPPORTS

THE_TABLE = Entity(entity_id=TABLE, shape=TABLE)
_ROOMY_M = 0.09


class Beliefs:
    """The planner's model of the scene. It starts from the memory, and follows each move that is planned."""

    def __init__(self, situation: Situation, remember: bool) -> None:
        self.remember = remember
        self._situation = situation
        self.history = MoveHistory(situation.past if remember else Past())
        self.rules = situation.past.rules
        states = ("visible", "hidden", "unresolved") if remember else ("visible",)
        known = [e for e in situation.entities if e.state in states and e.entity_id not in (TABLE, ARM)]
        self.entities = sorted(known, key=lambda e: (-e.position[1], e.position[0]))  # left to right
        self.movable = [entity for entity in self.entities if not is_fixture(entity)]
        self.absent = [e for e in situation.entities if e.name and e.state not in states]
        self._by_id = {entity.entity_id: entity for entity in (*known, THE_TABLE)}
        self.held: Entity | None = None
        self._positions = {entity.entity_id: entity.position for entity in known}
        self._holders: dict[str, Entity] = {}
        self._covers: dict[str, Entity] = {}
        self._doubted: set[str] = set()  # things with an unresolved cover
        for fact in situation.facts:
            if fact.status != "active" or fact.subject_entity_id not in self._by_id:
                continue
            if fact.value == "true":
                self.assume(fact.proposition)
            elif fact.value == "unresolved" and fact.predicate == "covered_by" and remember:
                self._doubted.add(fact.subject_entity_id)

    def copy(self) -> "Beliefs":
        """Return beliefs in which moves can be tried out."""
        other = copy.copy(self)
        other._positions, other._holders = dict(self._positions), dict(self._holders)
        other._covers, other._doubted = dict(self._covers), set(self._doubted)
        return other

    def by_id(self, entity_id: str) -> Entity | None:
        return self._by_id.get(entity_id)

    def assume(self, relation: Proposition) -> None:
        if relation.predicate == "held_by":
            self.held = self._by_id[relation.subject]
            self._positions.pop(relation.subject, None)
        elif other := self._by_id.get(relation.object or ""):
            if relation.predicate == "covered_by":
                self._covers[relation.subject] = other
            elif relation.predicate in SUPPORTS:
                self._holders[relation.subject] = other

    def move(self, thing: Entity, outcome: Proposition | None, spot: Vector | None = None) -> None:
        """Note a planned move.

        With no outcome the thing is in the hand; with no spot its position is unknown.
        """
        name, start = thing.entity_id, self._positions.pop(thing.entity_id, None)
        for rider in (entity for entity in self.entities if thing in self.below(entity)):
            at = self._positions.pop(rider.entity_id, None)
            if at and start and spot:
                self._positions[rider.entity_id] = (
                    at[0] + spot[0] - start[0],
                    at[1] + spot[1] - start[1],
                    at[2],
                )
        if spot:
            self._positions[name] = spot
        self.held = None if outcome else thing
        self._holders.pop(name, None)
        self._doubted.discard(name)
        self._covers = {
            hidden: cover for hidden, cover in self._covers.items() if name not in (hidden, cover.entity_id)
        }
        if outcome:
            self.assume(outcome)

    def holds(self, relation: Proposition) -> bool:
        found = (self._covers if relation.predicate == "covered_by" else self._holders).get(relation.subject)
        return found is not None and found.entity_id == relation.object

    def located(self, thing: Entity) -> Entity | None:
        """Return the thing as the plan so far leaves it, or None if its position is not known."""
        position = self._positions.get(thing.entity_id)
        return thing.but(position=position) if position else None

    def is_placed(self, thing: Entity) -> bool:
        return thing.entity_id in self._holders

    def holder(self, thing: Entity) -> Entity:
        return self._holders.get(thing.entity_id, THE_TABLE)

    def below(self, thing: Entity) -> Iterator[Entity]:
        """Yield what the thing is in or on, then what that is in or on, and so on, but not the table."""
        for _ in self.entities:  # bounded, whatever the facts say
            thing = self.holder(thing)
            if thing == THE_TABLE:
                return
            yield thing

    def is_stacked(self, thing: Entity) -> bool:
        """Whether it is on a thing that is not made to hold others."""
        holder = self.holder(thing)
        return not (is_receptacle(holder) or is_surface(holder))

    def towers(self) -> list[list[Entity]]:
        """Return each stack of two or more things, from the top down."""
        bearers = [self.holder(entity) for entity in self.entities]
        chains = [
            [top, *self.below(top)] for top in self.entities if self.is_stacked(top) and top not in bearers
        ]
        return [[chain[0], *map(self.holder, takewhile(self.is_stacked, chain))] for chain in chains]

    def cover(self, thing: Entity) -> Entity | None:
        return self._covers.get(thing.entity_id)

    def check_cover(self, thing: Entity, required: bool) -> None:
        """Raise `UnsureError` if the thing may be under a cover, and it is not known which."""
        if cover := self.cover(thing):
            unsure = cover.state == "unresolved"
        else:
            unsure = thing.state != "visible" and (required or thing.entity_id in self._doubted)
        if unsure:
            covers = listed(entity for entity in self.movable if can_cover(entity, thing))
            raise UnsureError(
                f"I do not know what covers the {thing.label}. From left to right, these could: {covers}. "
                + _how_to_state(thing.entity_id)
            )

    def check_identity(self, thing: Entity) -> None:
        """Raise `UnsureError` if the thing or its cover cannot be told from its look-alikes."""
        self.check_cover(thing, required=False)
        if thing.state == "unresolved":
            alike = [entity for entity in self.entities if entity.label == thing.label]
            may_cover = is_upturned(thing) or any(cover in alike for cover in self._covers.values())
            raise UnsureError(
                f"I cannot tell the {thing.label} from its look-alikes. From left to right they are "
                f"{listed(alike)}." + (f" {_how_to_state('THING')}" if may_cover else "")
            )

    def seen(self, history: str) -> set[str]:
        """The ids of all that has been `lifted`, or `highlighted`, since the task began."""
        predicate = "held_by" if history == "lifted" else history
        now = [fact.proposition for fact in self._situation.facts if fact.value == "true"]
        return {relation.subject for relation in self.story() + now if relation.predicate == predicate}

    def story(self) -> list[Proposition]:
        """Return the propositions that have become true since the task began, in order."""
        deltas = (delta for event in self._situation.events for delta in event.predicate_deltas)
        return [delta.fact for delta in deltas if delta.after == "true" and self.remember]

    def room_m(self, thing: Entity) -> float:
        """Return the distance to the thing's nearest neighbour, capped where the fingers have room enough."""
        others = (e for e in self.entities if e != thing and e not in self.below(thing))
        return min([_ROOMY_M, *(math.dist(thing.position[:2], other.position[:2]) for other in others)])

    def cues(self) -> list[str]:
        """The colour of each thing that appeared and then vanished, in order of appearance."""
        colors = {entity.entity_id: entity.color for entity in self._situation.entities}
        deltas = (delta for event in self._situation.events for delta in event.predicate_deltas)
        showing: dict[str, int] = {}
        shown: dict[int, str] = {}
        for index, delta in enumerate(delta for delta in deltas if delta.fact.predicate == "present"):
            name = delta.fact.subject
            if delta.after == "true":
                showing.setdefault(name, index)
            elif delta.after == "false" and name in showing:
                shown[showing.pop(name)] = colors.get(name, "")
        if not shown or not all(shown.values()):
            seen = "I did not see the colour of every cue" if shown else "I have seen no cues"
            raise UnsureError(f"{seen}. Give the task with --watch-first, and show them before saying go.")
        return [shown[index] for index in sorted(shown)]


def describe(entities: Iterable[Entity]) -> str:
    """Describe things in words, such as "2 red blocks and a white bowl"."""
    labels = [entity.label for entity in entities]
    names = [
        f"{labels.count(label)} {label if label.endswith('s') else plural(label)}"
        if labels.count(label) > 1
        else f"{'an' if label[:1].lower() in 'aeio' else 'a'} {label}"
        for label in dict.fromkeys(labels)
    ]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:]))) or "nothing"


def ambiguous(text: str, found: Sequence[Entity], why: str = "") -> CannotError:
    """Return the refusal that asks which of these things the words mean."""
    ids = ", ".join(entity.entity_id for entity in found)
    return CannotError(
        f'"{text}" is ambiguous among {describe(found)}{why and f": {why}"}. Which do you mean? '
        f"Say it again with a name, a colour, a size, a side or an id ({ids})."
    )


def listed(entities: Iterable[Entity]) -> str:
    """List things by id and label, such as "block_1 (red block)"."""
    return ", ".join(f"{entity.entity_id} ({entity.label})" for entity in entities) or "none"


def _how_to_state(hidden_id: str) -> str:
    return f"An operator can state the fact: `robomem review state covered_by {hidden_id} COVER`."
