"""Reads a question with no model: the meanings that a clause has choose the kind of query.

The order of the words counts for little. A word that the vocabulary lacks ends up in a thing's description,
which then fits nothing. So a question with such a word gets no answer, rather than a wrong one.
"""

import re
from collections.abc import Callable, Collection
from datetime import datetime
from itertools import pairwise
from typing import Any

from robomem.memory.questions import vocabulary as words
from robomem.memory.questions.clauses import (
    THING,
    QuestionClause,
    is_order,
    opens_question,
    read_clause,
    split,
)
from robomem.memory.questions.references import is_anything
from robomem.records.queries import Query

_LINKS = {"in", "on", "under", "to", "from", "near"}
_VERBS = {"move", "put", "pick", "press", "take", "hide"}
_MOVERS = {"robot", "me", "other", "anyone"}
_TIMED = ("at_ns", "since_ns", "until_ns")
_STATES = ("where", "is_at", "contents", "count")
# A clause with none of these asks nothing by itself.
_ASKS = {
    "where", "who", "when", "duration", "often", "many", "why", "what", "evidence", "change", "history",
    "rule", "task",
}  # fmt: skip
_ANCHOR = re.compile(
    r"(.+?) (?:right |just )?(?<!since )(when|after|before|since) ((?:you|your|i|someone|the|it) .+)"
)
_BOUNDS = {"when": "at_ns", "after": "since_ns", "since": "since_ns", "before": "until_ns"}
_MAX_CLAUSES, _MAX_WORDS = 6, 40


class QuestionReader:
    def __init__(self, names: Collection[str], now: datetime, time_of: Callable[[Query], int | None]) -> None:
        """Read questions about the things with these `names`.

        `time_of` gives the time of the happening that a query finds, as for "since you moved the mug".
        """
        self._names, self._now, self._time_of = [" ".join(split(name)) for name in names], now, time_of

    def read(self, question: str) -> list[Query]:
        """Return a query for each thing that is asked; none if any part cannot be read."""
        texts = split(question)
        if len(texts) > _MAX_CLAUSES or len(" ".join(texts).split()) > _MAX_WORDS:
            return []
        clauses = [clause for clause in map(self._clause, texts) if clause.tokens or clause.times]
        asking = [clause for clause in clauses if _asks(clause)]
        others = [clause for clause in clauses if not _asks(clause)]
        if any(
            re.search(words.SUPPOSING, one.text) or (is_order(one.text) and one in others) for one in clauses
        ):
            return []
        if not asking or any(_belongs_to_question(clause) for clause in others):
            narrowing = [c for c in clauses if re.match("(when|after|before|since) ", c.text) and c in others]
            joined = [*(c for c in clauses if c not in narrowing and not _is_preamble(c, asking)), *narrowing]
            asking = [self._clause(" ".join(clause.text for clause in joined))]
        queries, topic = [], next((said for c in others for said in _things(c)[0][:1] if said != "it"), "")
        for clause in asking:
            if not (query := self._anchored(clause.text, topic) or _query(clause, topic)):
                return []
            queries.append(query)
            topic = query.thing or query.place or topic
        return list(dict.fromkeys(queries))

    def _clause(self, text: str) -> QuestionClause:
        return read_clause(text, self._names, self._now)

    def _anchored(self, text: str, topic: str) -> Query | None:
        """Read "where was the mug when you moved the bowl", whose time is that of a happening."""
        if not (match := _ANCHOR.fullmatch(text)):
            return None
        said = self._clause(f"{match[2]} {match[3]}").meanings
        if said <= {"before", "first"} or not said & {*_VERBS, *_LINKS, "go", "task", "missing", "before"}:
            return None
        main, bound = self._clause(match[1]), _BOUNDS[match[2]]
        own = next(iter(_things(main)[0]), topic)
        happening = _query(self._clause(f"when did {match[3]}"), own)
        if main.times or not happening or happening.kind not in ("last_moved", "activity"):
            return None
        if not (query := _query(main, topic)):
            return None
        if not (wall_ns := self._time_of(happening)):
            return happening  # its answer says that there is no record of it
        if query.kind in _STATES and bound != "since_ns":
            is_itself = query.kind == "where" and happening.thing == query.thing
            return happening if is_itself else query.but(since_ns=None, at_ns=wall_ns - (bound == "until_ns"))
        return query.but(**{bound: wall_ns + (1 if bound == "since_ns" else -1)})


def _asks(clause: QuestionClause) -> bool:
    if opens_question(clause.text):
        return bool(clause.tokens)
    return bool(clause.meanings & _ASKS) and not _narrows(clause)


def _narrows(clause: QuestionClause) -> bool:
    return bool(re.match(rf"{words.GREETING}(or|{words.NARROWING})\b", clause.text))


def _belongs_to_question(clause: QuestionClause) -> bool:
    """Whether a clause that asks nothing says more of what is asked, as "the red or the blue one" does."""
    is_fragment = not clause.meanings & {"is", "was", "not", "me", "robot"} and bool(clause.times)
    return is_fragment or "or" in clause.meanings or _narrows(clause)


def _is_preamble(clause: QuestionClause, asking: list[QuestionClause]) -> bool:
    if not asking:
        return clause.text in ("right", "correct", "yes", "no")
    return clause not in asking and not _belongs_to_question(clause)


def _things(clause: QuestionClause) -> tuple[list[str], list[tuple[str, str]]]:
    """Return the descriptions of things, and those of places with the link before each."""
    things: list[str] = []
    places: list[tuple[str, str]] = []
    follows_thing = False  # rather than a place
    for (before, _), (meaning, said) in pairwise([("", ""), *clause.tokens]):
        if meaning != THING:
            continue
        if before in _LINKS:
            places.append((before, said))
            follows_thing = False
        elif before != "or":
            things.append(said)
            follows_thing = True
        elif follows_thing:
            things = [f"{things[-1]} and {said}"]
    telling = [said for said in things if said != "it" and not is_anything(said)]
    return list(dict.fromkeys(telling or things[:1])), places


def _query(clause: QuestionClause, topic: str) -> Query | None:
    has, (things, places) = clause.meanings, _things(clause)
    if "rule" in has:
        return Query(kind="rules")
    things = [topic if said in ("it", "them", "they") and topic else said for said in things]
    if states := has & {"open", "closed"}:
        is_plain = (
            has <= {THING, "is", "or", "not", "what", *states} and not clause.times and len(things) == 1
        )
        asked = "" if len(states) > 1 or has & {"or", "not", "what"} else min(states)
        return (
            Query.model_validate({"kind": "state", "thing": things[0], "relation": asked})
            if is_plain
            else None
        )
    if "near" in has and not places and things:
        places = [("near", things.pop(0 if "what" not in has and len(things) > 1 else -1))]
    if "contents" in has and things and not places:
        link = next((said.split()[0] for meaning, said in clause.tokens if meaning == "contents"), "")
        holder = things.pop() if not (topic and link in _LINKS) else topic
        places = [(link if link in ("on", "under") else "in", holder)]
    elif "contents" in has and not places:
        places = [("under" if "under it" in clause.text else "in", topic or "it")]
    if "or" in has and len(places) > 1:
        places = []  # "in the bowl or on the tray" is answered by where it is
    if len(things) > 1 or len(places) > 1:
        return None
    link, place = places[0] if places else ("", "")
    fields: dict[str, Any] = {"thing": things[0] if things else "", "place": place, **clause.times}
    fields["relation"] = link if link in ("in", "on", "under") else ""
    fields["order"] = (
        "first" if "first" in has else "last" if "last" in has or " just " in clause.text else ""
    )
    is_passive = has & _VERBS <= {"put", "hide"} and not has & {
        *_MOVERS,
        "who",
        "when",
        "why",
        "often",
        "was",
    }
    verbs = set() if is_passive else has & _VERBS
    if "go" in has and link and fields["order"]:  # "which went in first?" asks for a move, not for the start
        verbs.add("go")
    kind = _topical(has, fields, topic) or (
        _deed(has, fields, link, topic) if verbs else _state(clause, fields, topic)
    )
    if not kind:
        return None
    if has & {"not", "unmoved"} and kind not in ("where", "why", "activity", "changes", "missing"):
        if not (has & {"what", "many"} or fields["thing"].startswith(("a ", "any"))):
            kind = "last_moved" if verbs else "where"  # with no yes or no, which could be taken either way
            fields |= {} if verbs else {"relation": "", "place": ""}
        else:
            fields["negated"], kind = True, "history" if verbs or "unmoved" in has else "contents"
    is_past = has & {"was", "ever", "before"} and "duration" not in has and "go" not in has
    if kind in _STATES and is_past and not fields["order"] and not fields.keys() & _TIMED:
        fields["since_ns"] = 0
    return Query.model_validate({"kind": kind, **fields})


def _topical(has: set[str], fields: dict[str, Any], topic: str) -> str:
    """Return the kind that one word decides, if there is such a word, and fit the fields to it."""
    is_specific = not is_anything(fields["thing"])
    if "evidence" in has:
        fields |= (
            {"relation": "", "place": "", "order": ""} if has & {*_VERBS - {"hide"}, "go", "near"} else {}
        )
        fields["thing"] = fields["thing"] or ("" if fields["place"] else topic or "it")
        return "missing" if "not" in has and not is_specific else "why"
    if "near" in has:
        return "beside"
    if "task" in has or ("did" in has and not is_specific and not fields["place"]):
        is_one = not (is_specific or fields["place"] or "before" in has)  # else all are listed
        fields |= {"thing": "", "relation": "", "place": "", "order": fields["order"] if is_one else ""}
        return "activity"
    if "history" in has or ("did" in has and fields["place"] and not is_specific):
        fields |= {} if "history" in has else {"thing": fields["place"], "place": "", "mover": "robot"}
        return "history"
    if ("change" in has and not has & _VERBS) or ("unmoved" in has and not has & {"what", "many"}):
        fields |= {"place": "", "relation": ""} if fields["place"].endswith("table") else {"relation": ""}
        return "changes"
    if "unmoved" in has:
        return "history"
    if "missing" in has and has & {"when", "who", "duration"}:
        fields |= {"action": "remove", "order": ""}
        return "who_moved" if "who" in has else "last_moved"
    if "missing" in has:
        fields |= {"place": "", "relation": ""} if fields["place"].endswith("table") else {}
        return "missing" if "what" in has or not is_specific else "where"
    return ""


def _deed(has: set[str], fields: dict[str, Any], link: str, topic: str) -> str:
    fields["thing"] = fields["thing"] or ("" if has & {"what", "many"} else topic)
    if "hide" in has and (link == "to" or not link):
        fields["relation"] = "under"
    if link == "from" or "away" in has or ("take" in has and not link):
        fields["action"] = "remove"
    elif not link and has & {"pick", "press"}:
        fields["action"] = "pick" if "pick" in has else "press"
    if "who" in has or "me" in has or ("or" in has and has & _MOVERS and "what" not in has):
        return "who_moved"
    fields["mover"] = "other" if "other" in has else "robot" if "robot" in has else ""
    if "often" in has:
        return "how_often"
    if has & {"when", "duration", "why", "where"}:
        return "last_moved"
    if "put" in has and not link:  # "did you drop it?" asks for more than whether it moved
        return ""
    return "history" if has & {"what", "many"} or fields["order"] else "did"


def _state(clause: QuestionClause, fields: dict[str, Any], topic: str) -> str:
    has, thing, place = clause.meanings, fields["thing"], fields["place"]
    is_open = bool(has & {"what", "many", "describe"}) or (is_anything(thing) and "every" not in thing)
    if "who" in has:
        fields["thing"] = thing or topic or "it"
        return "who_moved"
    if "see" in has and thing and has & {"when", "duration", "last", "first"}:
        fields |= {"relation": "", "place": ""}
        return "last_seen"
    if has & {"often", "when", "why", "from", "away"} or ("before" in has and "where" in has):
        fields |= {"action": "remove"} if has & {"from", "away"} and "where" not in has else {}
        return "" if "contents" in has else "how_often" if "often" in has else "last_moved"
    if "held" in has:
        fields["relation"] = "held"
        return "contents" if is_open else "is_at"
    if "where" in has or ("or" in has and not is_open and not place):
        fields["thing"] = thing or topic
        return "where" if fields["thing"] else ""
    if place:
        return "count" if "many" in has else "contents" if has & {"what", "describe", "contents"} else "is_at"
    order = [meaning for meaning, _ in clause.tokens if meaning in (THING, "hiding")]
    if "what" in has and order == [THING, "hiding"]:  # "what is the cup hiding?"
        relation = "under" if re.search(r"\b(hid|cover)", clause.text) else "in"
        fields |= {"thing": "", "place": thing, "relation": relation}
        return "contents"
    if "hide" in has and is_open:
        fields["relation"] = "under"
        return "contents"
    if has & {*_LINKS, "hiding", "put"} or not is_open:
        return "where" if thing else ""
    return "count" if "many" in has and "see" not in has else "things"
