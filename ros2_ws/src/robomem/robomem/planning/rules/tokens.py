"""Turns typed text into the small set of words that the grammar reads."""

import itertools
import re
import unicodedata
from functools import cache
from typing import NamedTuple

from robomem.planning.rules import vocabulary as words
from robomem.records import COLORS

_PIECE = re.compile(r"(?<!\w)-?\d+(?:\.\d+)?|\d+|[^\W\d_]+|->|\S")
_APOSTROPHES = str.maketrans("", "", "'`\u2019\u2018\u00b4\ufeff\u200b")
_MARKS = dict.fromkeys(".!?;…", ".") | dict.fromkeys(",:()[]—–", ",") | dict.fromkeys('"“”«»-_*•', "")


class Token(NamedTuple):
    word: str
    typed: str  # for messages


def tokenize(text: str) -> list[Token]:
    """Words that are not known stay, as `UNKNOWN`, so that the grammar refuses them where they matter."""
    pieces = _split(text)
    tokens: list[Token] = []
    at = 0
    while at < len(pieces):
        length, meaning = _read_order(pieces, at) or _read_wording(pieces, at)
        first, *others = meaning.split() or [""]
        if first:
            tokens += [Token(first, " ".join(pieces[at : at + length])), *(Token(w, "") for w in others)]
        at += length
    while tokens and tokens[-1].word in (*words.SEPARATORS, "stop"):  # anywhere else, "stop" means something
        tokens.pop()
    return tokens


def quote(tokens: list[Token]) -> str:
    return " ".join(token.typed for token in tokens if token.typed not in ("", ",", "."))


@cache
def lexicon() -> dict[tuple[str, ...], str]:
    table: dict[tuple[str, ...], str] = {(word,): word for word in words.PLAIN}
    table |= {tuple(word.split()): str(value) for word, value in words.NUMBERS.items() if word != "one"}
    for meaning, wordings in words.WORDINGS.items():
        for wording in wordings.split(","):
            slots = [slot.replace("?", "|").split("|") for slot in wording.split()]
            table |= {tuple(filter(None, choice)): meaning for choice in itertools.product(*slots)}
    return table


def _split(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text.translate(_APOSTROPHES)).casefold()
    if re.search(r"\b1[.):]\s.*\b2[.):]\s", text, re.DOTALL):  # a numbered list
        text = re.sub(r"\b(step )?\d{1,2}[.):]\s+(?=\w)", ". ", text)
    text = re.sub(r"\bx(\d+)\b", r"\1 times", text)
    text = re.sub(r"\bfor (?=\w+ times\b)", "", text)
    return [mark for piece in _PIECE.findall(text) if (mark := _MARKS.get(piece, piece))]


def _read_wording(pieces: list[str], at: int) -> tuple[int, str]:
    for length in range(min(12, len(pieces) - at), 0, -1):
        meaning = lexicon().get(tuple(pieces[at : at + length]))
        following = tuple(pieces[at + length : at + length + 1])
        if meaning and meaning.startswith("at ") and _continues_phrase(following):
            continue  # "on the left tray" is not "on the left"
        if meaning is not None:
            return length, meaning
    return 1, pieces[at] if pieces[at].isascii() and pieces[at].isdigit() else words.UNKNOWN


def _continues_phrase(piece: tuple[str, ...]) -> bool:
    return piece in (("most",), ("hand",)) or lexicon().get(piece) in (*words.NOUNS, *COLORS, "one")


def _read_order(pieces: list[str], at: int) -> tuple[int, str] | None:
    """Reads "in the order shown" and its kin as `order`, followed by `recalled` and `reversed` if so."""
    if pieces[at] not in words.ORDER_OPENERS | words.ORDER_REVERSED | {"as"}:
        return None
    telling = words.ORDER_NOUNS | words.ORDER_REVERSED | words.ORDER_RECALLED
    end = at + 1 if pieces[at] in telling else at
    for index in range(at + 1, min(at + 16, len(pieces))):
        if pieces[index] in telling or (pieces[index] in words.ORDER_ENDINGS and end > at):
            end = index + 1
        elif pieces[index] not in words.ORDER_GLUE:
            break
    said = set(pieces[at:end])
    if not said & (words.ORDER_NOUNS | words.ORDER_REVERSED) and not (pieces[at] == "as" and said):
        return None
    recalled = " recalled" if said & words.ORDER_RECALLED else ""
    return end - at, "order" + recalled + (" reversed" if said & words.ORDER_REVERSED else "")
