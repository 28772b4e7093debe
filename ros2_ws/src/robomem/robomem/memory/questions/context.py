"""What all answers share: the query's things, and the words for things, places and times."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from robomem.language.spelling import plural
from robomem.memory.places import PlaceRow
from robomem.memory.questions.references import fitting, is_anything
from robomem.memory.questions.times import age_text, clock_text
from robomem.memory.world_model import Period, WorldModel
from robomem.records import ARM, TABLE, Event
from robomem.records.past import GONE, UNKNOWN
from robomem.records.predicates import PREDICATES
from robomem.records.queries import Query

MOST_LISTED = 12
_OWNED = re.compile(r"(my|our|your|\w+['\u2019]s) ", re.IGNORECASE)


class CannotTellError(Exception):
    """The memory cannot answer the query. The message completes the sentence "I can't tell"."""


@dataclass(frozen=True)
class Answer:
    """An answer's text, with the things that it is about and the evidence for it."""

    text: str
    entity_ids: Sequence[str] = ()
    evidence: Sequence[PlaceRow | Event] = ()
    known: bool = True
    wall_ns: int | None = None  # of the happening that it tells of


class QueryContext:
    """A query, with the memory that it is asked of and the wording that its answer needs."""

    def __init__(self, query: Query, world: WorldModel, now_ns: int) -> None:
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
        return is_anything(self.query.thing)

    def find(self, phrase: str) -> list[str]:
        """Return the ids of the things that the words fit. Raise `CannotTellError` if there is none."""
        if not (found := fitting(phrase, self.world)) and (phrase or not self.world.things):
            cause = f'I know of no thing that fits "{phrase}"' if phrase else "I have seen nothing yet"
            raise CannotTellError(f": {cause}")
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


def listed(parts: Sequence[str]) -> str:
    """Return "a, b and c". A long list is cut, and says so."""
    if len(parts) > MOST_LISTED:
        parts = [*parts[:MOST_LISTED], f"{len(parts) - MOST_LISTED} more"]
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun if count == 1 else plural(noun)}"
