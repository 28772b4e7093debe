"""What all answers share: the things that words refer to, and the words for things, places and times."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from robomem.memory.places import PlaceRow
from robomem.memory.questions.times import age_text, clock_text
from robomem.memory.schema import places
from robomem.memory.world import Period, World
from robomem.planning.rules.names import called
from robomem.planning.rules.spelling import plural, split_words
from robomem.planning.rules.vocabulary import COLOR_WORDS, lexicon
from robomem.records import ARM, TABLE, Entity, Event
from robomem.records.past import GONE, UNKNOWN
from robomem.records.predicates import PREDICATES
from robomem.records.queries import Query

MOST_LISTED = 12
MOVED = places.c.change == "moved"
CHANGED = places.c.change != "measured"

_DETERMINERS = frozenset({"the", "my", "our", "your", "a", "an", "any", "all", "of", "both", "each", "that"})
_ANYTHING = frozenset({
    "", "thing", "things", "one", "ones", "object", "objects", "item", "items", "stuff", "anything",
    "something", "everything",
})  # fmt: skip
_QUALIFIED = re.compile(r"(.+?) (?:(?:that|which) is |thats )?(?:in|on|under) (.+)")
_OWNED = re.compile(r"(my|our|your|\w+['\u2019]s) ", re.IGNORECASE)
_BY_ORDER = re.compile(
    r"(?:(first|last) )?(.+?) (?:that )?you (?:(first|last|just) )?(?:moved|touched)(?: (first|last))?"
)


class CannotTellError(Exception):
    """The message completes the sentence "I can't tell"."""


@dataclass(frozen=True)
class Answer:
    text: str
    entity_ids: Sequence[str] = ()
    evidence: Sequence[PlaceRow | Event] = ()
    known: bool = True


class Context:
    def __init__(self, query: Query, world: World, now_ns: int) -> None:
        self.query, self.world, self.now_ns = query, world, now_ns
        self.period = Period(query.since_ns, query.until_ns)

    @cached_property
    def things(self) -> list[str]:
        """The ids that the query's `thing` may mean."""
        if TABLE in (found := self.find(self.query.thing)):
            raise CannotTellError(": I know the table only as the place of other things")
        return found

    @cached_property
    def holders(self) -> list[str]:
        """The ids that the query's `place` may mean; none if it has no place."""
        return self.find(self.query.place) if self.query.place else []

    @property
    def is_about_everything(self) -> bool:
        return (
            " ".join(word for word in split_words(self.query.thing) if word not in _DETERMINERS) in _ANYTHING
        )

    def find(self, phrase: str) -> list[str]:
        """Return the ids of the things that the words fit. Raise `CannotTellError` if there is none."""
        found = [phrase] if phrase in self.world.things else self._fitting(split_words(phrase))
        if not found and (phrase or self.query.kind not in ("things", "changes", "missing", "history")):
            raise CannotTellError(
                f': I know of no thing that fits "{phrase}"' if phrase else ": I have seen nothing yet"
            )
        return found

    def is_gone(self, entity_id: str) -> bool:
        row = self.world.present.get(entity_id)
        return self.world.things[entity_id].state == "gone" or (row is not None and row.predicate == GONE)

    def name(self, entity_id: str) -> str:
        """Return words such as "the red block", with its id where another thing has the same words."""
        if not (thing := self.world.things.get(entity_id)):
            return f"the {entity_id.replace('_', ' ')}"
        article = "" if _OWNED.match(thing.label) else "the "
        return article + thing.label + (f" ({entity_id})" if self._label_counts[thing.label] > 1 else "")

    def names(self, entity_ids: Iterable[str]) -> str:
        return listed([self.name(entity_id) for entity_id in entity_ids])

    def place(self, row: PlaceRow) -> str:
        """Return words such as "in the bowl"."""
        if row.predicate in (GONE, UNKNOWN):
            return "gone" if row.predicate == GONE else "at a place that I do not know"
        if (row.predicate, row.object_id) == ("held_by", ARM):
            return "in my hand"
        spot = f" (x {row.x:.2f} m, y {row.y:.2f} m)" if row.object_id == TABLE and row.xyz else ""
        return f"{PREDICATES[row.predicate].wording} {self.name(row.object_id)}{spot}"

    def clock(self, wall_ns: int) -> str:
        return clock_text(wall_ns, self.now_ns)

    def when(self, wall_ns: int | None) -> str:
        """Return words such as "at 14:03 today (5 minutes ago)"."""
        if wall_ns is None:
            return "at a time that was not recorded"
        return f"at {self.clock(wall_ns)} ({age_text(wall_ns, self.now_ns)})"

    def during(self, period: Period | None = None) -> str:
        """Return the query's period in words, after a space; nothing if it has no bound."""
        since_ns, until_ns = period or self.period
        if until_ns is None or until_ns > self.now_ns:
            return f" since {self.clock(since_ns)}" if since_ns else ""
        until = self.clock(until_ns)
        return f" between {self.clock(since_ns)} and {until}" if since_ns else f" before {until}"

    @cached_property
    def _label_counts(self) -> Counter[str]:
        return Counter(
            thing.label for name, thing in self.world.things.items() if name not in self.world.retired
        )

    def _fitting(self, words: list[str]) -> list[str]:
        everything = list(self.world.things.values())
        if whole := self._called(words, everything):  # a name may have any word in it
            return whole
        while words and words[0] in _DETERMINERS:
            words = words[1:]
        phrase = " ".join(words)
        if lexicon().get(tuple(words)) == TABLE:
            return [TABLE]
        if phrase == "it":
            return self._moved(self.world.things, "last", by_robot=False)
        if match := _BY_ORDER.fullmatch(phrase):
            order = match[1] or match[3] or match[4] or ""
            return self._moved(self._fitting(match[2].split()), order, by_robot=True)
        if match := _QUALIFIED.fullmatch(phrase):
            holders, present = self._fitting(match[2].split()), self.world.present
            fitting = self._fitting(match[1].split())
            return [name for name in fitting if name in present and present[name].object_id in holders]
        if "and" in words[1:-1]:  # in "the red and blue blocks" the noun is said once
            first, rest = words[: words.index("and")], words[words.index("and") + 1 :]
            parts = [
                self._fitting(first + rest[-1:] if first[-1] in COLOR_WORDS else first),
                self._fitting(rest),
            ]
            return list(dict.fromkeys(parts[0] + parts[1])) if all(parts) else []
        if whole := self._called(words, everything):
            return whole
        if words and (colour := lexicon().get((words[0],))) in COLOR_WORDS:
            everything = [t for t in everything if colour in (t.color, *split_words(t.name))]
            words = words[1:]
        if " ".join(words) in _ANYTHING:
            return [thing.entity_id for thing in everything]
        return self._called(words, everything)

    def _called(self, words: list[str], things: list[Entity]) -> list[str]:
        noun = " ".join(words)
        if noun in _ANYTHING or not (words[0] not in _DETERMINERS and things):
            return []
        found = called(noun, things, one=True) or called(noun, things, is_plural=True)
        return [thing.entity_id for thing in found]

    def _moved(self, among: Iterable[str], order: str, *, by_robot: bool) -> list[str]:
        only = [MOVED, places.c.actor == "robot"] if by_robot else [MOVED]
        rows = self.world.rows(among, only=only, limit=1 if order else None, earliest=order == "first")
        return list(dict.fromkeys(row.entity_id for row in rows))


def listed(parts: Sequence[str]) -> str:
    """Return "a, b and c". A long list is cut, and says so."""
    if len(parts) > MOST_LISTED:
        parts = [*parts[:MOST_LISTED], f"{len(parts) - MOST_LISTED} more"]
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun if count == 1 else plural(noun)}"
