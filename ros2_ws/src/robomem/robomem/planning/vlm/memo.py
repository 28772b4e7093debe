"""What a decision leaves in the ledger for the next. The planner itself keeps nothing."""

from collections.abc import Iterable
from dataclasses import dataclass

from robomem.records import Event, Vector
from robomem.records.queries import Query

_SEEN = "seen_until_ns"


@dataclass(frozen=True)
class Memo:
    seen_until_ns: int  # the time of the views that were current
    frame_ids: tuple[str, ...] = ()  # shown, in order
    watches: tuple[Vector, ...] = ()
    indices: tuple[int, ...] = ()  # of the demonstration, asked for
    pictures: tuple[int, ...] = ()  # asked for again
    queries: tuple[Query, ...] = ()  # to the memory

    @classmethod
    def of(cls, event: Event) -> "Memo | None":
        """Read the memo from an event, or return None unless the event is a note that the model wrote."""
        said = event.metadata
        if _SEEN not in said:
            return None
        points = (map(float, line.split()) for line in said["watches_m"].splitlines())
        return cls(
            seen_until_ns=int(said[_SEEN]),
            frame_ids=tuple(said["shown_frame_ids"].splitlines()),
            watches=tuple((x, y, z) for x, y, z in points),
            indices=tuple(map(int, said["inspect_frames"].split())),
            pictures=tuple(map(int, said["inspect_pictures"].split())),
            queries=tuple(map(Query.model_validate_json, filter(None, said.get("queries", "").split("\n")))),
        )

    @property
    def metadata(self) -> dict[str, str]:
        return {
            _SEEN: str(self.seen_until_ns),
            "shown_frame_ids": "\n".join(self.frame_ids),
            "watches_m": "\n".join(f"{x:.4f} {y:.4f} {z:.4f}" for x, y, z in self.watches),
            "inspect_frames": " ".join(map(str, self.indices)),
            "inspect_pictures": " ".join(map(str, self.pictures)),
            "queries": "\n".join(query.model_dump_json(exclude_defaults=True) for query in self.queries),
        }


def memos_of(events: Iterable[Event]) -> list[Memo]:
    return [memo for event in events if (memo := Memo.of(event))]
