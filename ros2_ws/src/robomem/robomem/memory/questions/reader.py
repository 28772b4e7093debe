"""Reads a question with no model, by the table of wordings.

A wording must match the whole question, and the memory must know every word that is left for a thing.
So a question with another word that changes its meaning gets no answer, rather than a wrong one.
"""

import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any

from robomem.memory.questions import wordings as words
from robomem.memory.questions.times import read_times
from robomem.records.queries import MAX_QUESTION_CHARACTERS, Query

_MAX_WORDS = 40  # no wording is so long, and matching a longer text takes its time
_IMPLIED = {
    **{word: {"order": word} for word in ("first", "last")},
    **{word: {"relation": word} for word in ("in", "under", "held")},
    "remove": {"action": "remove"},
    "move": {},
    "it": {"thing": "it"},
    "past": {},
}


def is_question(text: str) -> bool:
    """Whether it asks for information. A polite order, such as "can you move it?", does not."""
    said = re.sub(f"^{words.GREETING}", "", _normalised(text[:MAX_QUESTION_CHARACTERS]))
    if re.match(rf"({words.ASKING}|{words.OPENERS})\b", said):
        return True
    return text.rstrip().endswith("?") and said.startswith(("any ", "anything ", "where "))


def readings(question: str, now: datetime) -> Iterator[Query]:
    """Yield the queries that the question may mean, the likeliest first."""
    said = re.sub(f"^{words.GREETING}(({words.ASKING}) )?", "", _normalised(question))
    if len(said.split()) > _MAX_WORDS:
        return
    said, ever = _without(words.EVER, _without(f"(?<!just )(?<!most )({words.IDLE})", said)[0])
    rest, times = next(read_times(said.split(), now), (said.split(), {}))
    plain = said = " ".join(rest)
    orders = []
    for order, wordings in words.ORDERS.items():
        plain, is_said = _without(wordings, plain)
        orders += [{"order": order}] * is_said
    # Such a word may belong to a thing, as in "the first aid kit" and "the block that you moved last".
    texts = [(plain, orders[0]), (said, {})] if len(orders) == 1 else [(said, {})]
    if re.search(r"\bthe .+ you (\w+ )?(moved|touched)\b", said) and not said.startswith(("what", "when")):
        texts = texts[-1:]
    for text, fields in texts:
        for kind, implied, pattern in _compiled():
            if (match := pattern.fullmatch(text)) and not _lacks_place(kind, match.groupdict("")):
                yield _query(kind, implied, {**times, **fields}, match.groupdict(""), ever=ever)


def _query(
    kind: str, implied: list[str], given: dict[str, Any], said: dict[str, str], *, ever: bool
) -> Query:
    fields: dict[str, Any] = {"kind": kind, "thing": said.get("thing", "")}
    for word in implied:
        fields |= _IMPLIED[word]
    fields["place"] = said.get("place") or said.get("source", "")
    link, verb = (said.get("relation") or "to").split()[0], said.get("action", "")
    link = "under" if link == "to" and verb.startswith(("hid", "cover")) else link
    fields.setdefault("relation", words.RELATIONS.get(link, ""))
    if said.get("source") or said.get("away"):
        fields["action"] = "remove"
    elif not said.get("place"):
        actions = (action for action, stems in words.ACTIONS.items() if verb.startswith(stems))
        fields.setdefault("action", next(actions, "move"))
    if (mover := said.get("mover", "")) in ("you", "the robot", "the arm"):
        fields["mover"] = "robot"
    elif mover and (said["else"] or mover not in ("anyone", "anybody", "we")):
        fields["mover"] = "other"
    if kind == "who_moved":
        fields.pop("mover", None)
    if ("past" in implied or ever) and not given and kind in ("where", "is_at", "contents", "count"):
        fields["since_ns"] = 0
    return Query.model_validate(fields | given)


def _lacks_place(kind: str, said: dict[str, str]) -> bool:
    is_placeless = said.get("action", "").startswith(words.NEED_A_PLACE) and not said.get("place")
    return is_placeless and kind not in ("last_moved", "who_moved")


def _normalised(text: str) -> str:
    text = re.sub(r"['`\u2019\ufeff]", "", unicodedata.normalize("NFKC", text).casefold())
    pieces = re.findall(r"\d{4}-\d\d-\d\d|\d+(?::\d\d)+|\w+", re.sub(r"(?<![a-z])([ap])\.m\b", r"\1m", text))
    return " ".join(words.CONTRACTIONS.get(piece, piece) for piece in pieces)


def _without(wordings: str, text: str) -> tuple[str, bool]:
    """Return the text without these words, and whether it had any."""
    rest, count = re.subn(rf"\b({wordings})\b", "", text)
    return " ".join(rest.split()), count > 0


@cache
def _compiled() -> list[tuple[str, list[str], re.Pattern[str]]]:
    names = re.compile("|".join(sorted(words.PARTS, key=len, reverse=True)))

    def expanded(wording: str) -> str:
        return names.sub(lambda name: f"(?:{expanded(words.PARTS[name[0]])})", wording)

    return [
        (key.split()[0], key.split()[1:], re.compile(expanded(line.strip())))
        for key, lines in words.WORDINGS.items()
        for line in lines.strip().splitlines()
    ]
