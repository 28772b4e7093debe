"""Parses noun phrases: "the other two red blocks", "the cup with the block under it"."""

from robomem.language.vocabulary import (
    COLOR_WORDS,
    DETERMINERS,
    FORMS,
    HISTORIES,
    HOLDER_LINKS,
    LEVELS,
    MOVERS,
    NOUNS,
    PLACE_LINKS,
    QUALITIES,
    SIDES,
    VISITS,
)
from robomem.planning.rules.commands import Phrase, PhraseRelation
from robomem.planning.rules.cursor import Cursor
from robomem.planning.rules.errors import CannotError
from robomem.records import TABLE

MAX_NESTING = 4

_ADJECTIVES = frozenset({*QUALITIES, "lifted", "highlighted", "hidden", "matching"})
_STARTS = frozenset({*_ADJECTIVES, *DETERMINERS, *NOUNS, "it", "them", "there", "tower", "one", "ones"})


def starts_phrase(cursor: Cursor) -> bool:
    return cursor.peek() in _STARTS or (cursor.peek().isdigit() and not starts_count(cursor))


def starts_count(cursor: Cursor) -> bool:
    after = cursor.peek(2) if cursor.peek(1) == "more" else cursor.peek(1)
    return (cursor.peek().isdigit() or cursor.peek() == "one") and after == "times"


def opens_list_item(cursor: Cursor) -> bool:
    """Whether a phrase can start here with no comma before it. "Cup 2" is not a list."""
    return cursor.peek() in DETERMINERS or cursor.peek() in COLOR_WORDS


def parse_phrase(cursor: Cursor, depth: int = 0) -> Phrase:
    if depth > MAX_NESTING:
        raise CannotError(f"A description may be nested at most {MAX_NESTING} deep.")
    start = cursor.at
    phrase = Phrase("")
    if pronoun := cursor.take("it", "there", "tower"):
        phrase.pronoun, phrase.plural = pronoun, pronoun == "tower"
    else:
        _parse_head(cursor, phrase)
        _parse_modifiers(cursor, phrase, depth)
    phrase.text = cursor.since(start) or "it"
    return phrase


def _parse_head(cursor: Cursor, phrase: Phrase) -> None:
    said = _parse_determiners(cursor, phrase)
    if cursor.take("nth"):
        phrase.nth = int(cursor.take(cursor.peek()))
    while (word := cursor.peek()) in _ADJECTIVES and not (word in COLOR_WORDS and phrase.color):
        if word in SIDES and phrase.side:
            raise cursor.stuck()
        cursor.at += 1
        if word in COLOR_WORDS:
            phrase.color = word
        elif word in FORMS:
            phrase.forms += (word,)
            if not FORMS[word].degree and (cursor.peek(1) in COLOR_WORDS or cursor.peek(1) in FORMS):
                cursor.take(",")  # "the tall, yellow one" is not a list
        elif word in SIDES:
            phrase.side = word
        elif word in HISTORIES:
            phrase.history = word
        else:
            setattr(phrase, word, True)
        if not phrase.color and cursor.peek().isdigit() and not starts_count(cursor):
            phrase.count = int(cursor.take(cursor.peek()))  # "the other two"
            phrase.definite |= bool(phrase.forms) or phrase.side in LEVELS
    plural = False
    if noun := cursor.take_from(NOUNS):
        shape, plural = NOUNS[noun]
        phrase.is_thing, phrase.is_table = shape == "thing", shape == TABLE
        phrase.noun = "" if phrase.is_thing or phrase.is_table else cursor.tokens[cursor.at - 1].typed
        if phrase.noun in COLOR_WORDS and not said:
            phrase.rival = Phrase("", noun="block", color=phrase.noun)
    elif not starts_count(cursor) and (noun := cursor.take("one", "ones")):
        phrase.echoes, plural = True, noun == "ones"
    elif phrase.color or phrase.side or phrase.other or phrase.forms:
        phrase.echoes = not phrase.color
    elif said & {"them", "both"}:
        phrase.pronoun = "them"
    elif "that" in said:
        phrase.pronoun = "it"
    elif "all" in said or "one" in said or (phrase.count and "a" not in said):
        phrase.echoes = True
    else:
        raise cursor.stuck()
    phrase.pointed = bool(said & {"that", "them"})
    phrase.plural = plural or bool(said & {"all", "them"})
    # In "both the red and the blue block" the word counts the list, not this phrase.
    if "both" in said and (plural or phrase.pronoun):
        phrase.count, phrase.definite = 2, True


def _parse_determiners(cursor: Cursor, phrase: Phrase) -> set[str]:
    said: set[str] = set()
    while not starts_count(cursor):
        word = cursor.peek()
        is_number = word.isdigit() or word == "a" or (word == "one" and said <= {"a"})
        if word in said or (is_number and phrase.count is not None and word != "one" and "of" not in said):
            break
        if is_number:
            if phrase.count is None:
                phrase.count = int(word) if word.isdigit() else 1
                phrase.definite = bool(said)
            phrase.definite &= "a" not in said
        elif word == "other" and cursor.peek(1) == "of":
            phrase.other = True
        elif ("them" in said and word not in ("all", "both")) or (
            word not in (*DETERMINERS, "them") and not (word == "of" and said)
        ):
            break
        said.add(word)
        cursor.at += 1
    if cursor.take("more"):
        phrase.other = True
    return said


def _parse_modifiers(cursor: Cursor, phrase: Phrase, depth: int) -> None:
    while True:
        start = cursor.at
        if cursor.peek() == "," and cursor.peek(1) in ("which", "hiding", "holding", "with"):
            cursor.at += 1
        relative = cursor.take("which")
        if cursor.take("at"):
            phrase.side = cursor.take_from(SIDES)
        elif history := cursor.take_from(HISTORIES):
            phrase.history = history
            if history in MOVERS and cursor.take("nth"):
                phrase.nth = int(cursor.take(cursor.peek()))
        elif visit := cursor.take_from(VISITS):
            phrase.visited = VISITS[visit]
        elif word := cursor.take("matching", "hidden", "stacked"):
            setattr(phrase, word, True)
        elif phrase.history in MOVERS and phrase.relations and cursor.take("ago"):
            continue
        elif cursor.peek() in FORMS and FORMS[cursor.peek()].degree == 1 and cursor.peek(1) == "than":
            comparative = cursor.take_from(FORMS)
            cursor.take("than")
            phrase.relations.append(PhraseRelation(comparative, parse_phrase(cursor, depth + 1)))
        elif relative and (form := cursor.take_from(FORMS)):
            phrase.forms += (form,)
        elif relative and not phrase.color and (color := cursor.take_from(COLOR_WORDS)):
            phrase.color = color
        elif phrase.is_thing and _is_bare_color(cursor) and not phrase.color:  # "everything red"
            phrase.color = cursor.take_from(COLOR_WORDS)
        elif (phrase.side in LEVELS or ((phrase.forms or phrase.side) and phrase.echoes)) and cursor.take(
            "of"
        ):
            phrase.relations.append(PhraseRelation("of", parse_phrase(cursor, depth + 1)))
        elif relative and cursor.take("left"):
            phrase.other = True
        elif relative and (link := cursor.take_from(PLACE_LINKS)):
            cursor.take("side")
            phrase.relations.append(PhraseRelation(link, parse_phrase(cursor, depth + 1)))
        elif link := cursor.take("hiding", "holding", "nearest", "furthest"):
            phrase.relations.append(PhraseRelation(link, parse_phrase(cursor, depth + 1)))
            cursor.take("is")
        elif relation := _parse_contents(cursor, depth):
            phrase.relations.append(relation)
        else:
            cursor.at = start
            return


def _is_bare_color(cursor: Cursor) -> bool:
    return cursor.peek() in COLOR_WORDS and cursor.peek(1) not in (*NOUNS, "one", "ones")


def _parse_contents(cursor: Cursor, depth: int) -> PhraseRelation | None:
    """Parses "with the block under it" and "that the block is in"."""
    if cursor.verb in ("cover", "fill", "swap"):  # "fill the bowl with" is a command
        return None
    has = cursor.take("with")
    if not has:
        cursor.take("that")
        if "is" not in map(cursor.peek, range(1, 5)):
            return None
    if not starts_phrase(cursor):
        return None
    contents = parse_phrase(cursor, depth + 1)
    if not has and not cursor.take("is"):
        return None
    # In "the bowl with the block on the tray" the link is not this phrase's.
    link = cursor.take_from(HOLDER_LINKS)
    if link and not cursor.take("it", "them") and starts_phrase(cursor):
        link, cursor.at = "", cursor.at - 1
    return PhraseRelation("hiding" if link == "under" else "holding", contents)
