"""Cuts text into words and marks, and forms plurals. Instructions and names are cut alike."""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache

_PIECE = re.compile(r"[^\W\d_]+_\d+|(?<!\w)-?\d+(?:\.\d+)?|\d+|[^\W\d_]+|->|\S")
_APOSTROPHES = str.maketrans("", "", "'`\u2019\u2018\u00b4\ufeff\u200b")
_MARKS = dict.fromkeys(".!?;…", ".") | dict.fromkeys(",:()[]—–", ",") | dict.fromkeys('"“”«»-_*•', "")
_CONTRACTION = re.compile(
    r"\b(?!(?:it|that|there|what|whatever|where|let)\W)(?:(\w+)['\u2019]|(bowl|tray)(?=s (?:empty|clear)\b))s"
    r"(?= (?:in|inside|on|under|empty|clear|free|not|still|already|too|getting|a|next)\b)",
    re.IGNORECASE,
)
_PLURAL_ENDINGS = (
    ("mouse$", "mice"),
    ("(kni|loa|lea|hal|shel|scar)fe?$", r"\1ves"),
    ("(s|x|z|ch|sh|[tg]o)$(?<!photo)(?<!lego)", r"\1es"),
    ("([^aeiou])y$", r"\1ies"),
)


def split_words(text: str) -> list[str]:
    """Return the words in lower case, with each mark as "." or ",". An id such as `cup_2` is one word."""
    text = unicodedata.normalize("NFKC", text.translate(_APOSTROPHES)).casefold()
    if re.search(r"\b1[.):]\s.*\b2[.):]\s", text, re.DOTALL):  # a numbered list
        text = re.sub(r"\b(step )?\d{1,2}[.):]\s+(?=\w)", ". ", text)
    text = re.sub(r"\bx(\d+)\b", r"\1 times", text)
    text = re.sub(r"\bfor (?=\w+ times\b)", "", text)
    return [mark for piece in _PIECE.findall(text) if (mark := _MARKS.get(piece, piece))]


def spelled_out(text: str, names: Container[str]) -> str:
    """Write "the bowl's empty" with its "is", unless the word is a part of a name."""

    def in_full(match: re.Match[str]) -> str:
        word = match[1] or match[2]
        return match[0] if f"{word.casefold()}s" in names else f"{word} is"

    return _CONTRACTION.sub(in_full, text)


@lru_cache(maxsize=1024)
def plural(noun: str) -> str:
    for ending, replacement in _PLURAL_ENDINGS:
        if re.search(ending, noun):
            return re.sub(ending, replacement, noun)
    return f"{noun}s"


def slips(word: str) -> set[str]:
    """Return a word's likely typos: two letters swapped, one doubled, or an inner one left out."""
    inner = range(1, len(word) - 1) if len(word) > 4 else ()
    return {
        *(word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)),
        *(word[: at + 1] + word[at:] for at in range(len(word))),
        *(word[:at] + word[at + 1 :] for at in inner),
    }
