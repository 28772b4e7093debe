"""Finds the entities that a phrase refers to, given the scene and what has been said."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from robomem.planning.rules.affordances import is_fixture, is_receptacle, is_upturned
from robomem.planning.rules.beliefs import THE_TABLE, Beliefs, ambiguous, describe
from robomem.planning.rules.commands import Phrase, Relation
from robomem.planning.rules.forms import by_comparison, by_forms
from robomem.planning.rules.names import called, words_of
from robomem.planning.rules.objections import HOW_TO_NAME, CannotError, MissingError
from robomem.planning.rules.scopes import Scopes
from robomem.planning.rules.vocabulary import FORMS
from robomem.records import Entity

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
    reveals: dict[str, str] = field(default_factory=dict)  # cover: the thing that it was chosen for
    guessed: bool = False


class References:
    def __init__(self, beliefs: Beliefs) -> None:
        self.beliefs = beliefs
        self.context = Context()

    def find(self, phrase: Phrase, scopes: Scopes = (), avoid: Sequence[Entity] = ()) -> list[Entity]:
        """Return the entities meant. `scopes` stand in for a noun; `avoid` yields where there is a choice."""
        if phrase.count == 0:
            raise CannotError(f'"{phrase.text}" names nothing.')
        found = self.matches(phrase, scopes)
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
        raise ambiguous(phrase.text, found)

    def matches(self, phrase: Phrase, scopes: Scopes = ()) -> list[Entity]:
        """All that fit the description, from left to right; at least one."""
        if phrase.visited or phrase.nth:
            raise CannotError(f'I can follow "{phrase.text}" only as a place to put something.')
        found = self._antecedents(phrase, scopes) if phrase.pronoun else self._by_looks(phrase, scopes)
        if not found and phrase.noun:
            raise MissingError(f'I cannot find "{phrase.text}". {HOW_TO_NAME}')
        if phrase.rival and (rivals := [e for e in self._by_looks(phrase.rival, ()) if e not in found]):
            raise ambiguous(phrase.text, found + rivals)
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
        if not phrase.forms:
            return found
        kind = called(phrase.noun, self.beliefs.entities, is_plural=phrase.plural) if phrase.noun else []
        return by_forms(phrase, found, kind if len(kind) > 1 else self.beliefs.entities)

    def _covers(self, candidates: list[Entity], phrase: Phrase) -> list[Entity]:
        """Return the candidates that cover what the phrase names."""
        if not self.beliefs.remember and not self._is_in_sight(phrase):
            self.context.guessed = True
            return [max(candidates, key=is_upturned)]
        if not any(map(self._is_hidden, self.matches(phrase))):
            raise MissingError(f'Nothing covers "{phrase.text}": it is in sight.')
        found = []
        # "The small block" is small among all blocks, and not only among the hidden ones.
        for thing in self.find(replace(phrase, hidden=not phrase.forms)):
            self.beliefs.check_cover(thing, required=True)
            if (cover := self.beliefs.cover(thing)) and cover in candidates:
                self.context.reveals[cover.entity_id] = thing.entity_id
                self.context.mentioned.append(thing)
                found.append(cover)
        return list(dict.fromkeys(found))

    def _may_cover(self, candidates: list[Entity], phrase: Phrase) -> bool:
        """Whether "the cup on the block" and "the cup with the block" speak of a cover."""
        are_cups = all(map(is_upturned, candidates))
        try:
            things = self.matches(phrase)
        except CannotError:
            return are_cups and not self.beliefs.remember
        is_covered = any(self.beliefs.cover(thing) in candidates for thing in things)
        return is_covered or (are_cups and any(map(self._is_hidden, things)))

    def _is_in_sight(self, phrase: Phrase) -> bool:
        if phrase.pronoun:
            return bool(self.context.recent)
        return any(phrase.color or entity.name for entity in self._by_looks(phrase, ()))

    def _is_hidden(self, entity: Entity) -> bool:
        return entity.state != "visible" or self.beliefs.cover(entity) is not None

    def _by_looks(self, phrase: Phrase, scopes: Scopes) -> list[Entity]:
        """Return the entities that have the phrase's noun and colour."""
        beliefs = self.beliefs
        if phrase.is_table:
            return [THE_TABLE]
        # A "container" that hides something is upside down, so it may be anything.
        is_cover = phrase.noun == "container" and any(link == "hiding" for link, *_ in phrase.relations)
        if not phrase.noun or is_cover:
            colored = (
                [e for e in scope if phrase.color in ("", e.color)] for scope in scopes or [beliefs.entities]
            )
            return next(filter(None, colored), [])
        # An apple that is gone still has its name, so "the apple" does not become the apple juice.
        named = [
            e
            for e in (*beliefs.entities, *beliefs.absent)
            if phrase.color in ("", e.color, *words_of(e.name))
        ]
        one = not (phrase.plural or phrase.count or phrase.is_described)
        return [
            e for e in called(phrase.noun, named, is_plural=phrase.plural, one=one) if e not in beliefs.absent
        ]

    def _antecedents(self, phrase: Phrase, scopes: Scopes) -> list[Entity]:
        context = self.context
        if phrase.pronoun == "same":
            found = context.subjects
        elif phrase.pronoun == "them":
            found = context.subjects if len(context.subjects) > 1 else context.handled
            if not found and phrase.count:  # "both", with nothing said before
                found = self._by_looks(phrase, scopes)
            found = found if len(found) > 1 else []
        else:
            found = context.recent[:1]
        if not found:
            raise CannotError(f'I cannot tell what "{phrase.text}" refers to.')
        return list(found)

    def _related(self, candidates: list[Entity], relation: Relation) -> list[Entity]:
        link, phrase, _ = relation
        beliefs = self.beliefs
        if link in ("hiding", "over") or (
            link in ("from", "on", "holding") and self._may_cover(candidates, phrase)
        ):
            return self._covers(candidates, phrase)
        if link in FORMS:
            return by_comparison(FORMS[link].word, candidates, self.find(replace(phrase, plural=False))[0])
        if link == "of":
            group = self.find(phrase)
            return [entity for entity in candidates if entity in group]
        if link == "holding":
            holders = [beliefs.holder(entity) for entity in self.matches(phrase)]
            return [entity for entity in candidates if entity in holders]
        if phrase.pronoun == "it":
            others = [
                other
                for other in self.context.recent
                if is_receptacle(other) or any(self._is_at(entity, link, other) for entity in candidates)
            ][:1]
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
                raise ambiguous(phrase.text, used)
        return found

    def _is_at(self, thing: Entity, link: str, other: Entity) -> bool:
        beliefs = self.beliefs
        if link != "on" and beliefs.cover(thing) == other:
            return True
        if link == "under":
            return beliefs.holder(other) == thing
        # The top of a stack on the tray is on the tray; a block in a bowl on the tray is not.
        for bearer in beliefs.below(thing):
            if bearer == other or is_receptacle(bearer) or is_fixture(bearer):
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
        raise ambiguous(phrase.text, found)
    return found[start : start + count]
