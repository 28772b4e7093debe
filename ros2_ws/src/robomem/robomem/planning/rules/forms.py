"""Picks things out by their measured size and form: "tall", "round", "the biggest", "wider than"."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from robomem.language.vocabulary import FORMS, Form
from robomem.planning.rules.affordances import length_m, width_m
from robomem.planning.rules.beliefs import ambiguous, describe
from robomem.planning.rules.commands import Phrase
from robomem.planning.rules.errors import CannotError, MissingError
from robomem.records import Entity

_NOISE_M = 0.004
_LARGER = 1.1  # one thing is larger than another from this ratio on
_APART = 1.2  # "the large ones" stand apart from the rest by this ratio


def _is_long(thing: Entity) -> bool:
    return length_m(thing) > 1.8 * width_m(thing) and length_m(thing) > thing.size[2]


_MEASURES_M: dict[str, Callable[[Entity], float]] = {
    **dict.fromkeys(("big", "small"), lambda thing: math.cbrt(math.prod(thing.size))),
    **dict.fromkeys(("tall", "flat"), lambda thing: thing.size[2]),
    **dict.fromkeys(("wide", "narrow"), width_m),
    **dict.fromkeys(("thick", "thin"), lambda thing: min(thing.size)),
    "long": length_m,
    "short": lambda thing: length_m(thing) if _is_long(thing) else thing.size[2],
}
_LESSER = frozenset({"small", "flat", "narrow", "thin", "short"})
# These hold of a thing whatever stands beside it.
_PROPORTIONS: dict[str, Callable[[Entity], bool]] = {
    "round": lambda thing: thing.is_round,
    "rectangular": lambda thing: not thing.is_round,
    "square": lambda thing: not thing.is_round and length_m(thing) <= _APART * width_m(thing),
    "flat": lambda thing: thing.size[2] < 0.5 * width_m(thing) and not thing.is_container,
    "thin": lambda thing: min(thing.size) < 0.4 * max(thing.size),
    "long": _is_long,
}


def by_forms(phrase: Phrase, found: list[Entity], peers: Sequence[Entity]) -> list[Entity]:
    """Return those that the phrase's words of form fit. A lone candidate is compared with its `peers`."""
    forms = [FORMS[word] for word in phrase.forms]
    for form in sorted(forms, key=lambda form: (form.degree, form.word not in _PROPORTIONS)):
        fitting = _by_form(form, phrase, found, peers)
        if not fitting:
            raise MissingError(f'For "{phrase.text}" I find nothing "{form.word}" among {describe(found)}.')
        found = [thing for thing in found if thing in fitting]
    return found


def by_comparison(word: str, found: list[Entity], other: Entity) -> list[Entity]:
    """Return the things that exceed the other in a measure, as in "taller than the mug"."""
    for thing in found:
        if thing != other and not (_is_more(word, thing, other) or _is_more(word, other, thing)):
            raise CannotError(f"The {thing.label} and the {other.label} are too close in size to compare.")
    return [thing for thing in found if _is_more(word, thing, other)]


def _by_form(form: Form, phrase: Phrase, found: list[Entity], peers: Sequence[Entity]) -> list[Entity]:
    word, degree = form
    if word in _PROPORTIONS and not degree:
        found = [thing for thing in found if _PROPORTIONS[word](thing)]
        # Of two pens, both are long, and yet one may be "the long pen".
        if len(found) < 2 or phrase.plural or not phrase.noun or word not in _MEASURES_M:
            return found
    elif word == "tall" and not degree:
        found = [thing for thing in found if 2 * thing.size[2] >= length_m(thing)]
    if len(found) < 2:
        return [thing for thing in found if degree == 2 or _stands_out(word, thing, peers)]
    ranked = sorted(found, key=_MEASURES_M[word], reverse=word not in _LESSER)
    gaps = [_ratio(word, *pair) for pair in pairwise(ranked)]
    ranks = degree == 2 or (degree == 1 and len(found) == 2)
    cuts = [at for at, gap in enumerate(gaps, start=1) if gap >= (_LARGER if ranks else _APART)]
    if phrase.definite and phrase.count:
        cuts = [at for at in (*cuts, len(found)) if at == phrase.count]
    elif phrase.plural:  # the first step in size must also be the greatest
        cuts = [at for at in cuts[:1] if gaps[at - 1] == max(gaps)]
    if not cuts:
        raise ambiguous(phrase.text, found, f'"{word}" is not clear-cut')
    return ranked[: cuts[0]]


def _stands_out(word: str, thing: Entity, peers: Sequence[Entity]) -> bool:
    """Whether the thing exceeds some of its peers in a measure, and at least as many as exceed it."""
    beaten = sum(_is_more(word, thing, peer) for peer in peers)
    return beaten >= max(1, sum(_is_more(word, peer, thing) for peer in peers))


def _is_more(word: str, thing: Entity, other: Entity) -> bool:
    return _ratio(word, thing, other) >= _LARGER


def _ratio(word: str, thing: Entity, other: Entity) -> float:
    """Return how many times more the word fits the thing than the other, or 1 if it is not measurably so."""
    more_m, less_m = map(_MEASURES_M[word], (other, thing) if word in _LESSER else (thing, other))
    return more_m / max(less_m, _NOISE_M) if more_m - less_m > _NOISE_M else 1.0
