"""Finds the entities that a phrase refers to, given the scene and what has been said."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from robomem.planning.rules.beliefs import MOVABLE, THE_TABLE, Beliefs, describe
from robomem.planning.rules.commands import Phrase, Relation
from robomem.planning.rules.objections import CannotError, MissingError
from robomem.records import TABLE, Entity

SIDE_MARGIN_M = 0.01  # closer than this, neither of two things is to the left of the other


@dataclass
class Context:
    """What has been spoken of so far."""

    subjects: list[Entity] = field(default_factory=list)  # of the last command
    place: Entity | None = None  # the last destination
    recent: list[Entity] = field(default_factory=list)  # what "it" may mean, likeliest first
    handled: list[Entity] = field(default_factory=list)  # every subject
    mentioned: list[Entity] = field(default_factory=list)
    spared: list[Entity] = field(default_factory=list)  # to be left alone
    reveals: dict[str, str] = field(default_factory=dict)  # cup: the block that it was chosen for
    guessed: bool = False


class References:
    def __init__(self, beliefs: Beliefs) -> None:
        self.beliefs = beliefs
        self.context = Context()

    def find(self, phrase: Phrase, shapes: Sequence[str] = (), avoid: Sequence[Entity] = ()) -> list[Entity]:
        """`shapes` stand in for a missing noun, likeliest first. `avoid` yields where there is a choice."""
        if phrase.count == 0:
            raise CannotError(f'"{phrase.text}" names nothing.')
        found = self.matches(phrase, shapes)
        if phrase.side:
            return _by_side(phrase, found)
        if phrase.count is not None and not phrase.definite:
            return self._choose(phrase, found, avoid)
        spoken_of = [entity for entity in found if entity in self.context.mentioned]
        preferred = [entity for entity in found if entity not in (*avoid, *self.context.spared)]
        if phrase.plural and phrase.count is None:
            return found if len(found) == 1 else preferred or found
        wanted = 1 if phrase.count is None else phrase.count
        for choice in (found, preferred, [entity for entity in spoken_of if entity not in avoid]):
            if len(choice) == wanted:
                return choice
        if len(found) < wanted:
            raise MissingError(f'For "{phrase.text}" I find only {describe(found)}.')
        raise CannotError(f'"{phrase.text}" is ambiguous among {describe(found)}; give a colour or a side.')

    def matches(self, phrase: Phrase, shapes: Sequence[str] = ()) -> list[Entity]:
        """All that fit the description, from left to right; at least one."""
        if phrase.visited or phrase.nth:
            raise CannotError(f'I can follow "{phrase.text}" only as a place to put something.')
        found = self._antecedents(phrase) if phrase.pronoun else self._by_looks(phrase, shapes)
        if phrase.other:
            spoken_of = [*self.context.mentioned, *self.context.spared]
            found = [entity for entity in found if entity not in spoken_of]
            if not spoken_of:  # then what remains is what has not been put anywhere
                found = [entity for entity in found if self.beliefs.holder(entity) == THE_TABLE]
        if phrase.hidden:
            found = [entity for entity in found if self._is_hidden(entity)]
        if phrase.history:
            seen = self.beliefs.seen(phrase.history)
            found = [entity for entity in found if entity.entity_id in seen]
        for relation in phrase.relations:
            found = self._related(found, relation) if found else found
        if not found:
            places = (r for r in phrase.relations if r.phrase.text not in phrase.text)
            text = " ".join([phrase.text, *(f"{link} {other.text}" for link, other, _ in places)])
            raise MissingError(f'I cannot find "{text}".')
        return found

    def cups_over(self, phrase: Phrase, cups: list[Entity]) -> list[Entity]:
        """Which of the cups cover what the phrase names."""
        if not self.beliefs.remember and not self._is_in_sight(phrase):
            self.context.guessed = True
            return cups[:1]
        hidden = [entity for entity in self.matches(phrase, ("block",)) if self._is_hidden(entity)]
        if not hidden:
            raise MissingError(f'No cup covers "{phrase.text}": it is in sight.')
        found = []
        for block in self.find(replace(phrase, hidden=True), ("block",)):
            self.beliefs.check_cover(block, required=True)
            if (cup := self.beliefs.cover(block)) and cup in cups:
                self.context.reveals[cup.entity_id] = block.entity_id
                self.context.mentioned.append(block)
                found.append(cup)
        return found

    def _is_in_sight(self, phrase: Phrase) -> bool:
        return bool(
            (phrase.pronoun and self.context.recent) or (phrase.color and self._by_looks(phrase, ("block",)))
        )

    def _is_hidden(self, entity: Entity) -> bool:
        return entity.state != "visible" or self.beliefs.cover(entity) is not None

    def _by_looks(self, phrase: Phrase, shapes: Sequence[str]) -> list[Entity]:
        if phrase.shape == TABLE:
            return [THE_TABLE]
        colored = [entity for entity in self.beliefs.entities if phrase.color in ("", entity.color)]
        if phrase.shape == "thing":
            return [entity for entity in colored if entity.shape in MOVABLE]
        for shape in (phrase.shape,) if phrase.shape else shapes:
            if found := [entity for entity in colored if entity.shape == shape]:
                return found
        return [] if phrase.shape or shapes else colored

    def _antecedents(self, phrase: Phrase) -> list[Entity]:
        context = self.context
        if phrase.pronoun == "same":
            found = context.subjects
        elif phrase.pronoun == "them":
            found = context.subjects if len(context.subjects) > 1 else context.handled
            if not found and phrase.count:  # "both", with nothing said before
                found = [entity for entity in self.beliefs.entities if entity.shape == "block"]
            found = found if len(found) > 1 else []
        else:
            found = context.recent[:1]
        if not found:
            raise CannotError(f'I cannot tell what "{phrase.text}" refers to.')
        return list(found)

    def _related(self, candidates: list[Entity], relation: Relation) -> list[Entity]:
        link, phrase, _ = relation
        beliefs = self.beliefs
        lifts_cover = link in ("from", "on") and phrase.shape == "block" and candidates[0].shape == "cup"
        if link in ("hiding", "over") or lifts_cover:
            return self.cups_over(phrase, [entity for entity in candidates if entity.shape == "cup"])
        if link == "holding":
            holders = [beliefs.holder(entity) for entity in self.matches(phrase, ("block",))]
            return [entity for entity in candidates if entity in holders]
        if phrase.pronoun == "it":
            others = [entity for entity in self.context.recent if entity.shape != "block"][:1]
        else:
            others = self.find(phrase) if phrase.side else self.matches(phrase)
            spoken_of = [entity for entity in others if entity in self.context.mentioned]
            others = spoken_of if len(spoken_of) == 1 and not phrase.plural else others
        found = [entity for entity in candidates if any(self._is_at(entity, link, o) for o in others)]
        if link == "from" and len(candidates) == 1 and not beliefs.is_placed(candidates[0]):
            return candidates  # the memory does not say otherwise
        if phrase.count is None and not phrase.plural and len(others) > 1:
            used = [other for other in others if any(self._is_at(entity, link, other) for entity in found)]
            if len(used) > 1:
                raise CannotError(f'"{phrase.text}" is ambiguous among {describe(used)}.')
        return found

    def _is_at(self, thing: Entity, link: str, other: Entity) -> bool:
        beliefs = self.beliefs
        if link != "on" and beliefs.cover(thing) == other:
            return True
        if link == "under":
            return beliefs.holder(other) == thing
        # The top of a stack on the tray is on the tray; a block in a bowl on the tray is not.
        for bearer in beliefs.below(thing):
            if bearer == other or bearer.shape != "block":
                return bearer == other
        return other == THE_TABLE

    def _choose(self, phrase: Phrase, found: list[Entity], avoid: Sequence[Entity]) -> list[Entity]:
        free = [entity for entity in found if entity not in self.context.spared]
        if len(free) < (phrase.count or 1):
            raise MissingError(f'For "{phrase.text}" I have {describe(free)} to choose from.')
        free.sort(key=self.beliefs.room_m, reverse=True)
        free.sort(key=lambda e: (e in avoid, e in self.context.handled, e.state != "visible"))
        return free[: phrase.count]


def _by_side(phrase: Phrase, found: list[Entity]) -> list[Entity]:
    count = 1 if phrase.count is None else phrase.count
    spare = len(found) - count
    start = {"left": 0, "middle": spare // 2, "right": spare}[phrase.side]
    unclear = spare < 0 or (phrase.plural and phrase.count is None)
    unclear |= phrase.side == "middle" and spare % 2 == 1
    for edge in (start, start + count):
        if not unclear and 0 < edge < len(found):
            unclear = found[edge - 1].position[1] - found[edge].position[1] < SIDE_MARGIN_M
    if unclear:
        raise CannotError(f'"{phrase.text}" is ambiguous among {describe(found)}.')
    return found[start : start + count]
