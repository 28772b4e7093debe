"""Reads the levels of a tower: "red at the bottom, then green, with blue on top"."""

from robomem.language.vocabulary import LEVELS, SEPARATORS
from robomem.planning.rules.commands import Phrase
from robomem.planning.rules.errors import CannotError
from robomem.planning.rules.tokens import Token
from robomem.records import Entity

_ADVERBS = {"first": "bottom", "last": "top"}


def with_levels(tokens: list[Token]) -> list[Token]:
    """Return a clause about stacking, with `level` before each word that gives a thing's level."""
    words = [token.word for token in tokens] + [""]
    ends = ("", "with", *SEPARATORS)
    places = [
        at for at, word in enumerate(words) if word in ("on", "onto") and words[at + 1] not in ("it", "that")
    ]
    is_list = len({"with", *SEPARATORS} & set(words[2:])) > 0
    if places or not is_list:
        return tokens
    read: list[Token] = []
    at = 0
    while at < len(tokens):
        word, typed = tokens[at]
        if word in ("at", "on") and words[at + 2] in ends:
            level = "top" if typed == "on top" else words[at + 1]
            if level in (*LEVELS, "middle"):
                read += [Token("level", typed), Token(level, "")]
            elif word == "at":
                read += tokens[at : at + 2]
            at += 1
        elif word in _ADVERBS and read[-1].word not in ends and words[at + 1] in ends:
            read += [Token("level", typed), Token(_ADVERBS[word], "")]
        else:
            read.append(Token(",", typed) if word == "with" else tokens[at])
        at += 1
    return read


def in_order(things: list[Entity], levels: list[tuple[Phrase, Entity]], text: str) -> list[Entity]:
    """Return the things from the bottom up. They were said in that order, or from the top down."""
    at = {
        level: [thing for phrase, thing in levels if phrase.level == level] for level in (*LEVELS, "middle")
    }
    tops = at["top"] if len(at["top"]) == 1 else []  # "green on top, and blue on top" is the order said
    if things[:1] == tops or things[-1:] == at["bottom"]:
        things = things[::-1]
    between = [thing for thing in things if thing not in (*at["bottom"], *tops)]
    tower = [*at["bottom"], *between, *tops]
    if len(at["bottom"]) > 1 or len(set(tower)) < len(tower) or {tower[0], tower[-1]} & {*at["middle"]}:
        raise CannotError(f'I cannot tell the order in "{text}"; list the things from the bottom up.')
    return tower
