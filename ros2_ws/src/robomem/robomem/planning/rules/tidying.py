"""Settles where the standing rules want each thing. Of two rules about one thing, the later wins."""

from collections.abc import Sequence
from dataclasses import replace

from robomem.language.nouns import Names
from robomem.planning.rules.beliefs import Beliefs, describe
from robomem.planning.rules.commands import Command, Phrase
from robomem.planning.rules.errors import CannotError, MissingError, UnsureError
from robomem.planning.rules.readings import Reading, read
from robomem.planning.rules.references import References
from robomem.planning.rules.scopes import subject_scopes
from robomem.planning.rules.standing import placements
from robomem.records import Entity

_HOW = 'Say so with `robomem rules --add "red things belong in the bowl"`, and answer `robomem review retry`.'


def by_the_rules(
    wanted: Sequence[Entity] | None, spared: Sequence[Entity], beliefs: Beliefs
) -> tuple[list[tuple[Command, Reading]], list[str]]:
    """Return the commands for the wanted things, or for all, and the rules that could not be read."""
    references, names = References(beliefs), Names((*beliefs.entities, *beliefs.absent))
    said: list[tuple[Command, Reading]] = []
    unread = []
    for rule in beliefs.rules:
        try:
            commands = placements(rule.text, names)
        except CannotError:
            unread.append(rule.rule_id)
            continue
        for command in commands:
            things = [phrase for phrase in command.things if _is_there(phrase, references)]
            excepted = [phrase for phrase in command.excepted if _is_there(phrase, references)]
            if things:
                command = replace(command, things=things, excepted=excepted)
                said.append((command, read(command, references)))
                references.context.mentioned += said[-1][1].things
    if len(unread) == len(beliefs.rules):
        raise UnsureError(f"What belongs where? I have no rule that says so. {_HOW}")
    taken = {*spared, *(entity for entity in beliefs.entities if wanted is not None and entity not in wanted)}
    for _, reading in reversed(said):
        reading.pairs = [(thing, place) for thing, place in reading.pairs if thing not in taken]
        reading.things = [thing for thing, _ in reading.pairs]
        taken.update(reading.things)
    if lost := [thing for thing in wanted or () if thing not in taken]:
        raise UnsureError(f"I have no rule that says where {describe(lost)} belongs. {_HOW}")
    return [(command, reading) for command, reading in said if reading.pairs], unread


def _is_there(phrase: Phrase, references: References) -> bool:
    try:
        references.matches(phrase, subject_scopes(phrase, references.beliefs))
    except MissingError:
        return False
    return True
