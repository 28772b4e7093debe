"""Prints a task's events in the terminal as they happen."""

from contextlib import suppress
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from robomem.cli.text import printable
from robomem.errors import PeerLostError
from robomem.names import with_names
from robomem.records import SECOND_NS, Event
from robomem_ros.client import Client

if TYPE_CHECKING:  # SQLAlchemy is slow to load
    from robomem.memory import MemoryReader

_NOT_PRINTED = ("skill_started", "skill_ended", "planner_asked")
_TAGS = {
    "task_started": ("task", "bold"),
    "note": ("plan", "cyan"),
    "plan_dropped": ("plan", "yellow"),
    "goals_set": ("plan", "cyan"),
    "observation": ("sees", ""),
    "arm_moved": ("arm", "green"),
    "subgoal_started": ("next", "blue"),
    "skill_completed": ("did", "green"),
    "repair_queued": ("repair", "bold magenta"),
    "task_succeeded": ("done", "bold green"),
    "task_review": ("review", "bold yellow"),
    "task_failed": ("end", "bold red"),
    "task_cancelled": ("end", "bold red"),
}


class Narrator:
    def __init__(self, *, stderr: bool = False) -> None:
        self.console = Console(stderr=stderr, highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._start_ns = 0
        self._labels: dict[str, str] = {}

    def tell(self, event: Event, client: "Client | MemoryReader") -> None:
        """Print an event and, if it was unexpected, the facts that it has made false."""
        if event.event_type in _NOT_PRINTED:
            return
        self._start_ns = self._start_ns or event.timestamp_ns
        with suppress(PeerLostError):
            self._labels |= client.labels()
        surprise = not event.expected
        tag, style = _TAGS.get(event.event_type, ("!", "bold yellow") if surprise else ("", ""))
        clock = f"{(event.timestamp_ns - self._start_ns) / SECOND_NS:6.1f} s"
        self._line(clock, tag, event.summary.removeprefix("Task: "), style)
        if surprise and event.predicate_deltas:
            with suppress(PeerLostError):
                self._tell_fallen(event, client)

    def _tell_fallen(self, event: Event, client: "Client | MemoryReader") -> None:
        facts = client.facts(event.trajectory_id, include_inactive=True, as_of=event.event_id)
        made = {fact.fact_id for fact in facts if fact.is_direct and event.event_id in fact.evidence_ids}
        fallen = [fact for fact in facts if fact.invalidated_by_fact_id in made and fact.value == "true"]
        if names := [f"{f.fact_id} " + (f"goal {f.goal}" if f.goal else str(f.proposition)) for f in fallen]:
            self._line("", "falls", ", ".join(names), "yellow")

    def _line(self, clock: str, tag: str, text: str, style: str) -> None:
        text = printable(with_names(text, self._labels))
        self.console.print(Text.assemble((f"{clock:>8}  ", "dim"), (f"{tag:<7}", style), (text, style)))
