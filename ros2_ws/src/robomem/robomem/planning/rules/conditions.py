"""Reads "if", "unless" and "when", and settles which commands each governs."""

from dataclasses import replace

from robomem.language.vocabulary import CONDITIONS, PLACE_LINKS
from robomem.planning.rules.clauses import Clause
from robomem.planning.rules.commands import Command, Condition, Phrase, PhraseRelation
from robomem.planning.rules.cursor import Cursor
from robomem.planning.rules.errors import CannotError
from robomem.planning.rules.phrases import parse_phrase, starts_phrase
from robomem.planning.rules.tokens import quote

_ANYTHING = Phrase("anything", is_thing=True, plural=True)


def attach_conditions(said: list[tuple[Clause, list[Command]]]) -> None:
    """Give each command the condition that governs it.

    A condition governs the rest of its sentence or, at the end of one, what led up to it.
    """
    active: Condition | None = None  # over the commands that come next
    last: Condition | None = None
    otherwise = is_waiting = False  # the latter until a command has come
    run: list[Command] = []  # since the last "then" or full stop
    for at, (clause, commands) in enumerate(said):
        text = quote(clause.tokens)
        if "." in clause.lead and not is_waiting:
            active, otherwise = None, False
        if clause.verb in CONDITIONS:
            if "not" in clause.lead or (active and not active.required):
                raise CannotError(f'I can follow one plain condition at a time, so not "{text}".')
            following = said[at + 1][0] if at + 1 < len(said) else Clause({"."})
            ends = "." in following.lead or following.verb == "otherwise"
            ends |= not clause.lead and bool(following.lead & {"then", "and", "but"})
            last = _parse(clause)
            if run and ends and "." not in clause.lead:
                last = _govern_earlier(last, run)
            elif run and not clause.lead:
                raise CannotError(f'I cannot tell what "{text}" is about; put it first in its sentence.')
            else:
                active, otherwise, is_waiting = last, False, True
        elif clause.verb == "otherwise":
            if not last or last.required:
                raise CannotError(f'"{text}" needs an "if" before it.')
            active, otherwise, is_waiting = last, True, True
        elif commands:
            run, is_waiting = [*([] if clause.lead & {".", "then"} else run), *commands], False
            for command in commands:
                command.condition, command.otherwise = active, otherwise
    if is_waiting:
        raise CannotError(f'"{quote(said[-1][0].tokens)}" does not say what is to be done then.')


def _govern_earlier(condition: Condition, run: list[Command]) -> Condition:
    """Attach a closing condition. Its "it" is the thing that was named, or the place that may be empty."""
    named = [command for command in run if not all(phrase.pronoun for phrase in command.things)] or run[:1]
    if len(named) > 1 or any(command.condition for command in run):
        raise CannotError(f'I cannot tell what "{condition.text}" is about; put it first in its sentence.')
    things, tail, place = named[0].things, run[-1].tail, condition.place
    if place and place.phrase.pronoun and (things or tail):
        place = place._replace(phrase=tail[-1].phrase if tail else things[0])
    is_same = things and all(phrase.pronoun for phrase in condition.things)
    condition = replace(condition, things=things if is_same else condition.things, place=place)
    for command in run:
        command.condition = condition
    return condition


def _parse(clause: Clause) -> Condition:
    cursor = Cursor(clause.tokens, clause.verb)
    cursor.at = 1
    condition = Condition(quote(clause.tokens), [], required=clause.verb == "given")
    is_carried = cursor.take("carrying")
    condition.some = bool(cursor.take("exists") or is_carried)
    lacks = bool(cursor.take("no"))
    condition.things = _things(cursor)
    first = condition.things[0]
    condition.some |= (
        lacks or (first.count == 1 and not first.definite) or (first.is_thing and not first.color)
    )
    if is_carried:
        first.history = "held"
    state = cursor.take("is", "isnt", "vacant", "occupied", "has")
    if state in ("vacant", "occupied", "has") and len(condition.things) == 1 and not lacks:
        lacks = state == "vacant" or (state == "has" and bool(cursor.take("no")))
        condition.things, condition.some = _things(cursor) if state == "has" else [_ANYTHING], True
        condition.place = PhraseRelation("in", first)
        if state == "has" and cursor.take("in", "on"):
            cursor.take("it")
    elif cursor.peek() == "to" and cursor.peek(1) == "there":
        condition.place, cursor.at = PhraseRelation("in", Phrase("there", pronoun="it")), cursor.at + 2
    elif link := cursor.take_from(PLACE_LINKS):
        cursor.take("side")
        condition.place = PhraseRelation(
            link, parse_phrase(cursor) if cursor.peek() else Phrase("it", pronoun="it")
        )
    elif state or not condition.some:
        raise cursor.stuck()
    if cursor.peek() or (condition.some and len(condition.things) > 1):
        raise CannotError(
            f'I can follow only a plain condition, such as "if the bowl is empty": not "{condition.text}".'
        )
    if state == "isnt" and (condition.some or len(condition.things) > 1 or first.plural):
        raise CannotError(f'"{condition.text}" may mean all of them or any; say it of one thing.')
    condition.negated = lacks ^ (state == "isnt") ^ (clause.verb == "unless")
    return condition


def _things(cursor: Cursor) -> list[Phrase]:
    things = [parse_phrase(cursor)]
    while cursor.take("and") and starts_phrase(cursor):
        things.append(parse_phrase(cursor))
    return things
