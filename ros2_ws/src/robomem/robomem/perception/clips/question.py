"""Tells which question is asked, and answers it."""

import re
from collections.abc import Iterable
from typing import Literal

from robomem.errors import RobomemError
from robomem.perception.clips.clip import CannotTellError, Clip, Picture
from robomem.perception.clips.cues import cue_order
from robomem.perception.clips.hiding import hiding_cup
from robomem.records import Record

_COVER = r"(?:cup|mug|shell|cover|container|bowl|box)"
_CUP = re.compile(rf"\b(?:{_COVER}|where|hid|conceal|under|beneath|swap|shuffl|left\b.*\bright)")
_ORDER = re.compile(r"\b(?:order|sequence|colou?rs|cues?)\b")
_CUES = re.compile(r"\b(?:colou?rs?|cues?|cards?|lights?|shown|appear(?:ed)?)\b")
_WHICH_CUP = re.compile(rf"\b(?:(?:which|what)\b(?: \w+){{0,3}} {_COVER}|where\b)")
_COLOR = re.compile(rf"\b(red|orange|yellow|green|blue|purple|white|black|gr[ae]y)\b(?! (?:{_COVER}|table))")
_PLACES = {2: ("left", "right"), 3: ("left", "middle", "right")}


class Answer(Record):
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


def ask(question: str, frames: Iterable[tuple[int, Picture]]) -> Answer:
    """`frames` are each picture's time in ns and its RGB."""
    words = " ".join(question.lower().split())
    kind = kind_of(words)
    try:
        clip = Clip.of(frames)
        if kind == "order":
            return Answer(question=kind, answer=tuple(cue_order(clip)))
        named = set(_COLOR.findall(words))
        place, cups = hiding_cup(clip, named.pop() if len(named) == 1 else "")
    except CannotTellError as error:
        return Answer(question=kind, reason=str(error))
    name = _PLACES[cups][place] if cups in _PLACES else str(place + 1)
    return Answer(question=kind, answer=name, number=place + 1, cups=cups)


def kind_of(words: str) -> Literal["order", "cup"]:
    of_order = _ORDER.search(words) and (_CUES.search(words) or not _CUP.search(words))
    if _WHICH_CUP.search(words) or (_CUP.search(words) and not of_order):
        return "cup"
    if of_order:
        return "order"
    raise RobomemError(
        'ask "In what order were the colours shown?" or "Which cup hides the ball?"; no other is answered'
    )
