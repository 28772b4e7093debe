"""Says what a phrase with no noun of its own, such as "the red one" or "everything", ranges over."""

from collections.abc import Sequence

from robomem.language.nouns import called, kind_of
from robomem.language.vocabulary import MOVERS
from robomem.planning.rules.affordances import is_fixture, is_receptacle
from robomem.planning.rules.beliefs import Beliefs
from robomem.planning.rules.commands import Phrase
from robomem.records import SHAPES, Entity

Scopes = Sequence[Sequence[Entity]]  # likeliest first; the first that has something of the colour is taken


def subject_scopes(
    phrase: Phrase, beliefs: Beliefs, previous: Sequence[Entity] = (), acts_on: str = ""
) -> Scopes:
    """Return the scopes of a thing that the verb acts on. "The blue one" is first sought like `previous`."""
    if acts_on:
        return [called(acts_on, beliefs.entities)]
    if phrase.history in ("held", *MOVERS):
        return [beliefs.entities]
    if any(relation.link in ("hiding", "holding", "of") for relation in phrase.relations):
        return [beliefs.movable]
    kin = _kin(previous[-1:], phrase, beliefs)
    colored = [entity for entity in beliefs.movable if phrase.color in ("", entity.color)]
    is_plain = all(entity.shape in SHAPES and not entity.name for entity in colored)
    # Among real things, what looks like a card or a button may be a sponge or a can, and must not be skipped.
    loose = [e for e in beliefs.entities if not is_fixture(e) or e.shape in ("card", "button")]
    if phrase.forms:
        return [*kin, loose]
    if phrase.is_thing:
        return [beliefs.movable if is_plain or phrase.plural else loose]
    if is_plain:  # then "red" is the red block and not the red bowl
        return [*kin, called("block", colored), beliefs.movable, beliefs.entities]
    return [*kin, loose, beliefs.entities]


def place_scopes(phrase: Phrase, link: str, beliefs: Beliefs, previous: Sequence[Entity]) -> Scopes:
    """Return the scopes of a destination."""
    if link != "in":
        return [*_kin(previous, phrase, beliefs), beliefs.entities]
    receptacles = [entity for entity in beliefs.entities if is_receptacle(entity)]
    kin = _kin([entity for entity in previous if entity in receptacles], phrase, beliefs)
    return [*kin, [entity for entity in receptacles if entity.is_container], receptacles]


def _kin(previous: Sequence[Entity], phrase: Phrase, beliefs: Beliefs) -> list[list[Entity]]:
    """Return the things of each one's kind, where there is a choice among them."""
    kinds = [called(kind_of(entity), beliefs.entities) for entity in previous if phrase.echoes]
    return [kind for kind in kinds if len(kind) > 1]
