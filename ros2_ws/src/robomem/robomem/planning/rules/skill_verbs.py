"""Adds to the vocabulary the verbs of the skills that make their own predicate true of one thing."""

from functools import lru_cache
from typing import TYPE_CHECKING

from robomem.language.nouns import kind_of
from robomem.language.vocabulary import PERFORM, lexicon, spell_out
from robomem.records import TABLE, Entity
from robomem.skills.registry import by_predicate

if TYPE_CHECKING:
    from robomem.skills.definition import SkillDefinition

_Words = tuple[str, ...]


def full_lexicon() -> dict[_Words, str]:
    """Return the vocabulary's lexicon with the skills' verbs. Where both have a word, the vocabulary wins."""
    return _full_lexicon(tuple(by_predicate().values()))


def skill_for(typed: str) -> "SkillDefinition":
    """Return the skill of a wording that was read as `PERFORM`."""
    return next(skill for skill in by_predicate().values() if tuple(typed.split()) in _wordings(skill))


def is_target(skill: "SkillDefinition", thing: Entity) -> bool:
    return thing.entity_id != TABLE and skill.verb.acts_on in ("", thing.shape, kind_of(thing))


@lru_cache(maxsize=1)
def _full_lexicon(skills: tuple["SkillDefinition", ...]) -> dict[_Words, str]:
    return {words: PERFORM for skill in skills for words in _wordings(skill)} | lexicon()


def _wordings(skill: "SkillDefinition") -> list[_Words]:
    return spell_out(f"{skill.kind.replace('_', ' ')}, {skill.past_tense}, {skill.verb.wordings}".casefold())
