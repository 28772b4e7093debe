"""Finds the entities that a phrase refers to, given the scene and what has been said."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from robomem.language.nouns import called, words_of
from robomem.language.vocabulary import BEARINGS, FORMS, LEVELS, MOVERS
from robomem.planning.rules.affordances import is_fixture, is_receptacle, is_upturned
from robomem.planning.rules.beliefs import THE_TABLE, Beliefs, ambiguous, describe
from robomem.planning.rules.commands import Command, Condition, Phrase, PhraseRelation
from robomem.planning.rules.errors import HOW_TO_NAME, CannotError, MissingError
from robomem.planning.rules.forms import by_comparison, by_forms
from robomem.planning.rules.scopes import Scopes, subject_scopes
from robomem.planning.rules.spots import gap_m, is_beside
from robomem.records import Entity

SIDE_MARGIN_M = 0.01  # closer than this, neither of two things is to the left of the other


@dataclass
class Discourse:
    """What has been spoken of so far, from which "it", "them" and "there" get their meaning."""

    subjects: list[Entity] = field(default_factory=list)  # of the last command
    place: Entity | None = None  # the last destination
    link: str = "on"  # how things go there: on, or a bearing such as beside
    last: Command | None = None  # what "the same" does
    recent: list[Entity] = field(default_factory=list)  # what "it" may mean, likeliest first
    handled: list[Entity] = field(default_factory=list)  # every subject
    mentioned: list[Entity] = field(default_factory=list)
    spared: list[Entity] = field(default_factory=list)  # to be left alone
    reveals: dict[str, str] = field(default_factory=dict)  # cover: the thing that it was chosen for
    earlier: list[Entity] = field(default_factory=list)  # every subject of the task before
    earlier_mentioned: list[Entity] = field(default_factory=list)
    lately: list[Entity] = field(default_factory=list)  # of the tasks before that each moved one thing
    are_some: bool = False  # the subjects are "any blocks", so "them" may be just one
    is_mass: bool = False  # the subjects are "anything", so "it" is all of them
    guessed: bool = False

    @property
    def own_subjects(self) -> list[Entity]:
        """The subjects of the last command, unless that was another task's."""
        return self.subjects if self.mentioned else []


class References:
    def __init__(self, beliefs: Beliefs, context: Discourse | None = None) -> None:
        self.beliefs = beliefs
        self.context = context or Discourse()

    def find(self, phrase: Phrase, scopes: Scopes = (), avoid: Sequence[Entity] = ()) -> list[Entity]:
        """Return the entities that a phrase means, or raise if it is ambiguous or they are missing.

        `scopes` are searched if it has no noun. Those in `avoid` are passed over where there is a choice.
        """
        if phrase.count == 0:
            raise CannotError(f'"{phrase.text}" names nothing.')
        found = self.matches(phrase, scopes)
        if phrase.side in LEVELS:
            return self._by_level(phrase, found)
        middles = [t[1] for t in self.beliefs.towers() if len(t) == 3 and {*t} & {*self.context.earlier}]
        if phrase.side == "middle" and not (phrase.plural or phrase.count) and {*middles} & {*found}:
            return middles[:1]  # of the tower that was just built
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
        """Return all entities that fit a phrase, from left to right, or raise `MissingError` if none does."""
        if phrase.visited or (phrase.nth and phrase.history not in MOVERS):
            raise CannotError(f'I can follow "{phrase.text}" only as a place to put something.')
        found = self._antecedents(phrase, scopes) if phrase.pronoun else self._by_looks(phrase, scopes)
        if not found and phrase.noun:
            raise MissingError(f'I cannot find "{phrase.text}". {HOW_TO_NAME}')
        if phrase.rival and (rivals := [e for e in self._by_looks(phrase.rival, ()) if e not in found]):
            raise ambiguous(phrase.text, found + rivals)
        if phrase.other:
            found = self._others(found)
        elif phrase.pointed and not (phrase.is_described or phrase.pronoun or self.context.mentioned):
            likeliest = (self.context.subjects, self.context.earlier_mentioned, found)
            found = next((them for group in likeliest if (them := [e for e in found if e in group])), [])
        if phrase.hidden:
            found = [entity for entity in found if self._is_hidden(entity)]
        if phrase.history:
            found = self._by_history(phrase, found)
        if phrase.stacked:
            found = [entity for entity in found if self.beliefs.is_stacked(entity)]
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

    def is_met(self, condition: Condition) -> bool:
        """Judge the condition by the plan so far. Its things become what "it" and "them" mean."""
        things, (link, phrase, _) = [], condition.place or PhraseRelation("", Phrase(""))
        for said in condition.things:
            scopes = [self.beliefs.entities] if said.is_thing else subject_scopes(said, self.beliefs)
            with suppress(*([MissingError] if condition.some else [])):
                things += (self.matches if condition.some else self.find)(said, scopes)
        places = self._places(link, phrase, things) if link else []
        there = [e for e in things if not link or any(self._is_at(e, link, place) for place in places)]
        for thing in things:
            self.beliefs.check_identity(thing)
        if condition.some:
            things, holds = there, len(there) >= (condition.things[0].count or 1)
        else:
            holds = there == things
        context = self.context
        context.is_mass = condition.things[0].is_thing and (condition.some or condition.things[0].plural)
        context.are_some = bool(condition.some and condition.things[0].plural and things)
        context.subjects = things or places[:1]
        context.recent = [*things, *places] if len(things) < 2 or context.is_mass else []
        context.mentioned += [*things, *places]
        return holds != condition.negated

    def _places(self, link: str, phrase: Phrase, things: Sequence[Entity]) -> list[Entity]:
        if not phrase.pronoun:
            return self.find(phrase)
        recent = [e for e in self.context.recent if is_receptacle(e) or (link != "in" and e not in things)]
        if not recent:
            raise CannotError(f'I cannot tell which place "{phrase.text}" refers to.')
        return recent[:1]

    def _others(self, found: list[Entity]) -> list[Entity]:
        context, holder = self.context, self.beliefs.holder
        if spoken_of := [*context.mentioned, *context.spared]:
            return [entity for entity in found if entity not in spoken_of]
        if set(found) & {*context.earlier_mentioned, *context.earlier}:
            found = [e for e in found if e not in (*context.earlier_mentioned, *context.earlier)]
            return [e for e in found if holder(e) == THE_TABLE or holder(e) != context.place] or found
        return [entity for entity in found if holder(entity) == THE_TABLE]  # it has not been put anywhere

    def _by_history(self, phrase: Phrase, found: list[Entity]) -> list[Entity]:
        if phrase.history == "held":
            return [entity for entity in found if entity == self.beliefs.held]
        if phrase.history == "unmoved":
            moved = self.beliefs.history.moved_ids("robot", None, 0, several=True)
            return [e for e in found if e.entity_id not in moved and e not in self.context.handled]
        if phrase.history not in MOVERS:
            return [entity for entity in found if entity.entity_id in self.beliefs.seen(phrase.history)]
        if phrase.nth and (phrase.count or (phrase.plural and phrase.nth > 0)):
            raise CannotError(f'I cannot count "{phrase.text}"; name the things.')
        among = [entity.entity_id for entity in found] if phrase.noun or phrase.color else None
        ids = self.beliefs.history.moved_ids(MOVERS[phrase.history], among, phrase.nth, several=phrase.plural)
        return [entity for entity in found if entity.entity_id in ids]

    def _by_level(self, phrase: Phrase, found: list[Entity]) -> list[Entity]:
        towers = [tower if phrase.side == "top" else tower[::-1] for tower in self.beliefs.towers()]
        depth = phrase.count if phrase.count and phrase.definite and len(towers) == 1 else 1  # "the top two"
        ends = dict.fromkeys(entity for tower in towers for entity in tower[:depth])
        found = [entity for entity in ends if entity in found]
        if not found:
            raise MissingError(f'I see no stack with "{phrase.text}".')
        if len(found) != (phrase.count or 1) or (phrase.plural and not phrase.count):
            raise ambiguous(phrase.text, found)
        return found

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
            found = context.subjects if len(context.own_subjects) > 1 else context.handled or context.earlier
            if (
                len(found) == 1
                and context.place
                and not (is_receptacle(context.place) or is_fixture(context.place))
            ):
                found = [*found, context.place]  # "put red on blue, then swap them"
            if len(found) < 2 and not context.mentioned and (phrase.count or len(context.lately) == 2):
                found = context.lately[-(phrase.count or 2) :] if len(context.lately) > 1 else found
            if not found and phrase.count:  # "both", with nothing said before
                found = self._by_looks(phrase, scopes)
            found = context.subjects if context.are_some else found if len(found) > 1 else []
        elif phrase.pronoun == "tower":
            towers = self.beliefs.towers()
            towers = [tower for tower in towers if set(tower) & set(context.subjects)] or towers
            if len(towers) != 1:
                raise CannotError(f"I see {len(towers) or 'no'} towers; name the things.")
            found = towers[0]
        else:
            found = context.recent[:1]
        if not found:
            raise CannotError(f'I cannot tell what "{phrase.text}" refers to.')
        return list(found)

    def _related(self, candidates: list[Entity], relation: PhraseRelation) -> list[Entity]:
        link, phrase, _ = relation
        beliefs = self.beliefs
        if link in ("hiding", "over") or (
            link in ("from", "on", "holding") and self._may_cover(candidates, phrase)
        ):
            return self._covers(candidates, phrase)
        if link in FORMS:
            return by_comparison(FORMS[link].word, candidates, self.find(replace(phrase, plural=False))[0])
        if link in ("nearest", "furthest"):
            return [self._by_distance(candidates, link, phrase)]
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
                if (is_receptacle(other) and link not in BEARINGS)
                or any(self._is_at(entity, link, other) for entity in candidates)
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

    def _by_distance(self, candidates: list[Entity], link: str, phrase: Phrase) -> Entity:
        located = self.beliefs.located
        anchor = self.find(replace(phrase, plural=False))[0]
        there, candidates = located(anchor), [entity for entity in candidates if entity != anchor]
        gaps = {e: gap_m(here, there) for e in candidates if there and (here := located(e))}
        if not gaps or len(gaps) < len(candidates) or min(gaps.values()) < -SIDE_MARGIN_M:
            raise CannotError(f'I cannot compare the distances from "{phrase.text}"; name the thing.')
        best = (min if link == "nearest" else max)(gaps.values())
        found = [entity for entity, gap in gaps.items() if abs(gap - best) < SIDE_MARGIN_M]
        if len(found) > 1:
            raise ambiguous(link, found)
        return found[0]

    def _is_at(self, thing: Entity, link: str, other: Entity) -> bool:
        beliefs = self.beliefs
        if link in BEARINGS:
            return is_beside(thing, link, other, beliefs)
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
