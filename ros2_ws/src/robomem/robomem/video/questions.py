"""Tells which of the two questions about a show is asked, and answers it from a memory."""

import math
import re
from typing import Literal

from robomem.errors import RobomemError
from robomem.memory import MemoryReader
from robomem.perception.tracking.appearance import difference
from robomem.perception.tracking.matching import look_alike
from robomem.records import Entity, Record
from robomem.video.cues import UnsettledError, cue_order

_COVER = r"(?:cup|mug|shell|cover|container|bowl|box)"
_CUP = re.compile(rf"\b(?:{_COVER}|where|hid|conceal|under|beneath|swap|shuffl|left\b.*\bright)")
_ORDER = re.compile(r"\b(?:order|sequence|colou?rs|cues?)\b")
_CUES = re.compile(r"\b(?:colou?rs?|cues?|cards?|lights?|shown|appear(?:ed)?)\b")
_WHICH_CUP = re.compile(rf"\b(?:(?:which|what)\b(?: \w+){{0,3}} {_COVER}|where\b)")
_COLOR = re.compile(rf"\b(red|orange|yellow|green|blue|purple|white|black|gr[ae]y)\b(?! (?:{_COVER}|table))")
_MOST_THINGS = 24
_PLACES = {2: ("left", "right"), 3: ("left", "middle", "right")}
# People draw the lines between neighbouring colours differently.
_NEIGHBOURS = "red orange yellow green blue purple pink red brown orange brown yellow, white grey black"


class ShowAnswer(Record):
    question: Literal["order", "cup"]
    answer: tuple[str, ...] | str | None = None  # the colours; the cup's place or number; or none
    number: int | None = None  # of the cup from the left, from 1
    cups: int | None = None
    reason: str = ""  # why there is no answer

    def __str__(self) -> str:
        if self.answer is None:
            return f"Cannot tell: {self.reason}."
        if not isinstance(self.answer, str):
            return ", ".join(self.answer)
        return self.answer if self.cups in _PLACES else f"cup {self.number} of {self.cups} from the left"


def kind_of(question: str) -> Literal["order", "cup"]:
    words = " ".join(question.lower().split())
    of_order = _ORDER.search(words) and (_CUES.search(words) or not _CUP.search(words))
    if _WHICH_CUP.search(words) or (_CUP.search(words) and not of_order):
        return "cup"
    if of_order:
        return "order"
    raise RobomemError(
        'ask "In what order were the colours shown?" or "Which cup hides the ball?"; no other is answered'
    )


def answer_from(memory: MemoryReader, question: str) -> ShowAnswer:
    kind, named = kind_of(question), set(_COLOR.findall(" ".join(question.lower().split())))
    try:
        if kind == "order":
            return ShowAnswer(question=kind, answer=tuple(cue_order(memory)))
        place, cups = _hiding_cup(memory, named.pop().replace("gray", "grey") if len(named) == 1 else "")
    except UnsettledError as error:
        return ShowAnswer(question=kind, reason=str(error))
    name = _PLACES[cups][place] if cups in _PLACES else str(place + 1)
    return ShowAnswer(question=kind, answer=name, number=place + 1, cups=cups)


def _hiding_cup(memory: MemoryReader, color: str) -> tuple[int, int]:
    """Return the cup's place from the left, from 0, and how many look like it."""
    things = {entity.entity_id: entity for entity in memory.entities()}
    if len(things) > _MOST_THINGS:
        raise UnsettledError(
            f"more than {_MOST_THINGS} things are in view, which is too many to follow surely"
        )
    sought = _of_color(list(things.values()), color)
    facts = (f for f in memory.present_facts() if (f.predicate, f.value) == ("covered_by", "true"))
    covered = {things[f.subject_entity_id]: things[f.object_entity_id or ""] for f in facts}
    covered = {thing: cup for thing, cup in covered.items() if thing in sought}
    # A patch in a cup's own colour is more likely its shaded side than what it hides.
    covered = {thing: cup for thing, cup in covered.items() if thing.color != cup.color} or covered
    largest_m = max((thing.radius_m for thing in covered), default=0.0)
    sought = [thing for thing in sought if thing.radius_m > largest_m / 2]  # the rest are crumbs
    covers = {covered[thing] for thing in sought if thing in covered}
    if any(thing.state == "unresolved" for thing in sought):
        raise UnsettledError("the cup could not be told from another where they met or were out of sight")
    if not covers:
        raise UnsettledError(f"no {color} object is seen to go under a cup".replace("  ", " "))
    if len(covers) > 1:
        raise UnsettledError("things go under several cups; name the object's colour in the question")
    (cover,) = covers
    cups = [thing for thing in things.values() if thing.appearance and look_alike(thing, cover)]
    # Something else in the row that has their colours may be a cup that was seen wrongly.
    in_row = (t for t in things.values() if abs(t.position[0] - cover.position[0]) < 4 * cover.radius_m)
    apart = (t for t in in_row if all(math.dist(t.position, c.position) > 1.5 * c.radius_m for c in cups))
    has_odd_one = any(t.state == "visible" and difference(t.appearance, cover.appearance) < 1 for t in apart)
    if len(cups) < 2 or has_odd_one or any(cup.state != "visible" for cup in cups):
        raise UnsettledError("it does not end on a row of cups that look alike")
    cups.sort(key=lambda cup: -math.atan2(cup.position[1], cup.position[0]))  # the camera is over the origin
    return cups.index(cover), len(cups)


def _of_color(things: list[Entity], color: str) -> list[Entity]:
    """Return the things of this colour, or else those that someone might call so. With none given, all."""
    exact = [thing for thing in things if color in ("", thing.color)]
    pairs = (f"{color} {{}}", f"{{}} {color}")
    return exact or [t for t in things if t.color and any(p.format(t.color) in _NEIGHBOURS for p in pairs)]
