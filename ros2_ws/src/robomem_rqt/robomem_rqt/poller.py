"""Reads a running stack or a database on a thread of its own, and signals what has changed."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from PyQt5.QtCore import QObject, pyqtSignal

from robomem.errors import RobomemError
from robomem.memory import MemoryReader
from robomem.records import Event, EvidenceFrame, Fact, Task
from robomem_ros.client import Client

MemorySource = Client | MemoryReader
_POLL_S = 0.25
_SEARCHED_ROLLOUTS = 25


@dataclass(frozen=True)
class Selection:
    """What the window is to show. An empty id stands for the newest."""

    rollout_id: str = ""
    as_of: str = ""
    frame_ids: tuple[str, ...] = ()


@dataclass(frozen=True)
class Snapshot:
    """One rollout as the window shows it."""

    rollout_ids: Sequence[str]
    task: Task
    events: Sequence[Event]
    facts: Sequence[Fact]  # all records, as of the selection's event
    labels: Mapping[str, str]  # by id


class MemoryPoller(QObject):
    changed = pyqtSignal(Snapshot)
    frames_loaded = pyqtSignal(tuple, list)  # the ids selected, and those of the frames that are stored
    failed = pyqtSignal(str)

    def __init__(self, open_source: Callable[[], MemorySource]) -> None:
        super().__init__()
        self.source: MemorySource | None = None
        self.selection = Selection()
        self._open_source = open_source
        self._wake, self._closing = threading.Event(), False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def select(self, selection: Selection) -> None:
        if selection != self.selection:
            self.selection = selection
            self._wake.set()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            self.source = source = self._open_source()
        except RobomemError as error:
            self.failed.emit(str(error))
            return
        shown: Snapshot | None = None
        served = Selection()
        with source:
            while not self._closing:
                selection = self.selection
                try:
                    snapshot = _read(source, selection, shown, facts_moved=selection.as_of != served.as_of)
                    if snapshot != shown:
                        self.changed.emit(snapshot)
                    if selection.frame_ids != served.frame_ids:
                        self.frames_loaded.emit(
                            selection.frame_ids, stored_frames(source, selection.frame_ids)
                        )
                    shown, served = snapshot, selection
                except RobomemError as error:
                    self.failed.emit(str(error))
                    shown = None
                self._wake.wait(_POLL_S)
                self._wake.clear()


def _read(
    source: MemorySource, selection: Selection, shown: Snapshot | None, *, facts_moved: bool
) -> Snapshot:
    if isinstance(source, Client):
        task = source.task
        rollout_ids = [task.rollout_id]
    elif rollout_ids := source.rollouts():
        task = source.task(selection.rollout_id or rollout_ids[-1])
    else:
        raise RobomemError("the database holds no events yet")
    if shown is None or shown.task.rollout_id != task.rollout_id:
        shown, facts_moved = Snapshot(rollout_ids, task, [], [], {}), True
    new = source.events(task.rollout_id, after=shown.events[-1].event_id if shown.events else None)
    events, facts = [*shown.events, *new] if new else shown.events, shown.facts
    if events and (new or facts_moved):
        as_of = next((event for event in events if event.event_id == selection.as_of), events[-1])
        facts = source.facts(task.rollout_id, include_inactive=True, as_of=as_of.event_id)
    return Snapshot(rollout_ids, task, events, facts, source.labels())


def events_by_id(source: MemorySource, event_ids: Sequence[str]) -> dict[str, Event]:
    """Return those of the events that are in one of the latest rollouts."""
    if isinstance(source, Client):
        rollout_ids = [*(task.rollout_id for task in source.past().tasks), source.task.rollout_id]
    else:
        rollout_ids = source.rollouts()
    found: dict[str, Event] = {}
    for rollout_id in dict.fromkeys(reversed(rollout_ids[-_SEARCHED_ROLLOUTS:])):
        if found.keys() != set(event_ids):
            found |= {
                event.event_id: event for event in source.events(rollout_id) if event.event_id in event_ids
            }
    return found


def stored_frames(source: MemorySource, frame_ids: Sequence[str]) -> list[EvidenceFrame]:
    frames = []
    for frame_id in frame_ids:
        with suppress(RobomemError):  # an imported event's frames are not stored
            frames.append(source.frame(frame_id))
    return frames
