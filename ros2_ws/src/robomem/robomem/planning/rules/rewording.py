"""Rewrites replies and roundabout orders as the plain orders that the grammar reads."""

from robomem.language.spelling import split_words
from robomem.language.vocabulary import GOAL_LINKS, PARTICLES, PLACE_LINKS, SEPARATORS, VERBS
from robomem.planning.rules.tokens import Token

_LINKS = PLACE_LINKS | GOAL_LINKS.keys()
_OWN_MEANING = {*VERBS, *_LINKS, *PARTICLES, "order", "recalled", "reversed", "matching", "assorted", "away"}


def reworded(instruction: str, tokens: list[Token]) -> list[Token]:
    while tokens and tokens[0].word in (",", "."):
        tokens = tokens[1:]
    return _with_verb(split_words(instruction), _with_verb_first(tokens))


def _with_verb_first(tokens: list[Token]) -> list[Token]:
    """Reorder "use the cup to cover X", "have X and Y swap places" and "the red block, put it down"."""
    words = [token.word for token in tokens] + ["", ""]
    verbs = [at for at, word in enumerate(words) if word in VERBS and at]
    if not verbs:
        return tokens
    at = verbs[0]
    if tokens[0].typed == "use" and words[at - 1 : at + 1] == ["to", "cover"] and len(verbs) == 1:
        return [*tokens[at:], Token("with", "with"), *tokens[1 : at - 1]]
    if words[at:] == ["swap", "", ""] and (words[0] == "ensure" or words[0] not in VERBS):
        return [tokens[at], *tokens[words[0] in ("ensure", "has") : at]]
    is_topic = words[0] in ("the", "that") and words[at - 1] == "," and words[at + 1] in ("it", "them")
    return [Token("find", ""), *tokens] if is_topic else tokens


def _with_verb(pieces: list[str], tokens: list[Token]) -> list[Token]:
    """Supply the verb of a reply to the last task: "twice more", "now the blue one", "on the tray"."""
    said = [token.word for token in tokens if token.word not in SEPARATORS]
    if (not said and "again" in pieces) or said[1:] in (["more", "times"], ["times", "more"]):
        return [Token("repeat", "" if said else "again"), *(t for t in tokens if t.word not in SEPARATORS)]
    goes_on = "too" in said or {"now", "and", "next", "then"} & set(pieces[:3])
    if said and goes_on and not (set(said) - {"too"}) & _OWN_MEANING:
        return [Token("same", ""), *tokens]
    if said and said[0] in _LINKS and not set(said[1:]) & _OWN_MEANING:
        return [Token("put", ""), Token("it", "it"), *(t for t in tokens if t.word != "then")]
    return tokens
