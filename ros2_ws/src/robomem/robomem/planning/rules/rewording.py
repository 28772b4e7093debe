"""Rewrites replies and roundabout orders as the plain orders that the grammar reads."""

from itertools import groupby, pairwise

from robomem.language.spelling import split_words
from robomem.language.vocabulary import (
    DETERMINERS,
    GOAL_LINKS,
    PARTICLES,
    PERFORM,
    PLACE_LINKS,
    SEPARATORS,
    VERBS,
)
from robomem.planning.rules.tokens import Token

_LINKS = PLACE_LINKS | GOAL_LINKS.keys()
_POSTURES = frozenset({"sitting", "resting", "lying"})
_STATES = frozenset({"open", "opened", "closed", "shut"})
_SLIDES = {"out": "open", "in": "close"}
_OWN_MEANING = {*VERBS, *_LINKS, *PARTICLES, "order", "recalled", "reversed", "matching", "assorted", "away"}


def reworded(instruction: str, tokens: list[Token]) -> list[Token]:
    while tokens and tokens[0].word in (",", "."):
        tokens = tokens[1:]
    clauses = groupby(tokens, key=lambda token: token.word in SEPARATORS)
    tokens = [token for _, clause in clauses for token in _with_slide_first(list(clause))]
    return _with_verb(split_words(instruction), _with_verb_first(_with_plain_ends(tokens)))


def _with_slide_first(clause: list[Token]) -> list[Token]:
    """Read "pull the drawer open", "leave it shut" and "push the drawer in" as opening or closing it."""
    described = [b for a, b in pairwise(clause) if a.word in DETERMINERS - {"that"} and b.typed in _STATES]
    verb, *rest = (token for token in clause if not any(token is each for each in described))
    named = [token for token in rest if token.word not in (*_OWN_MEANING, "is")]
    others = [token for token in rest if token not in named and token.word not in ("is", "back")]
    if verb.word in ("take", "put", "leave", "ensure", PERFORM) and named and len(others) == 1:
        if others[0].typed in _STATES and others[0] is rest[-1]:
            return [others[0], *named]
        is_drawer = named[-1].typed.endswith("drawer") and others[0] in (rest[0], rest[-1])
        if verb.typed in ("pull", "push", "slide") and is_drawer and others[0].word in _SLIDES:
            return [Token(PERFORM, _SLIDES[others[0].word]), *named]
    if (
        verb.typed in ("hide", "shut")
        and [t.word for t in others] == ["in"]
        and rest[-1].typed.endswith("drawer")
    ):
        return [Token("put", "put"), *rest, Token("then", "then"), Token(PERFORM, "close"), Token("it", "it")]
    if (
        verb.typed == "put"
        and [t.word for t in others] == ["away", "in"]
        and rest[-1].typed.endswith("drawer")
    ):
        return [verb, *(token for token in rest if token.word != "away")]
    return [verb, *rest]


def _with_plain_ends(tokens: list[Token]) -> list[Token]:
    """Read "put them in a pile" as stacking, and "I want it sitting on the tray" without the "sitting"."""
    words = [token.word for token in tokens]
    if words[:1] not in (["put"], ["ensure"]) or VERBS & set(words[1:]):
        return tokens
    if words[-2:] == ["back", "on"]:
        return tokens[:-1]
    if "piled" in words:
        return [Token("stack", tokens[0].typed), *(token for token in tokens[1:] if token.word != "piled")]
    has_one_place = sum(word in _LINKS for word in words) == 1 and not PARTICLES & set(words)
    return [token for token in tokens if not (has_one_place and token.typed in _POSTURES)]


def _with_verb_first(tokens: list[Token]) -> list[Token]:
    """Reorder "use the cup to cover X", "I want the tray cleared" and "the red block, put it down"."""
    words = [token.word for token in tokens] + ["", ""]
    verbs = [at for at, word in enumerate(words) if word in VERBS and at]
    if not verbs:
        return tokens
    at = verbs[0]
    if tokens[0].typed == "use" and words[at - 1 : at + 1] == ["to", "cover"] and len(verbs) == 1:
        return [*tokens[at:], Token("with", "with"), *tokens[1 : at - 1]]
    if words[at:] == ["swap", "", ""] and (words[0] == "ensure" or words[0] not in VERBS):
        return [tokens[at], *tokens[words[0] in ("ensure", "has") : at]]
    is_wish = words[0] == "ensure" or tokens[0].typed.startswith(("i ", "id ", "can ", "could ", "get"))
    is_state = tokens[at].typed.endswith("ed") or words[at : at + 2] == ["empty", ""]
    is_due = words[0] not in VERBS and tokens[at].typed.startswith(("should", "must", "needs", "has"))
    if is_state and (is_due or (is_wish and words[0] in VERBS)) and not {*words[:at]} & SEPARATORS - {"and"}:
        return [tokens[at], *tokens[not is_due : at], *tokens[at + 1 :]]
    if words[0] not in VERBS and words[at - 1] in (",", ".") and _is_statement(words[: at - 1]):
        return [Token("given", ""), *tokens]
    is_topic = words[0] in ("the", "that") and words[at - 1] == "," and words[at + 1] in ("it", "them")
    return [Token("find", ""), *tokens] if is_topic else tokens


def _is_statement(words: list[str]) -> bool:
    """Whether the words tell how things stand, as at the start of "red is in the bowl, take it out"."""
    is_placed = any(a == "is" and b in PLACE_LINKS for a, b in pairwise(words[:-1]))
    return is_placed or words[:1] == ["exists"] or words[-1:] == ["vacant"]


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
