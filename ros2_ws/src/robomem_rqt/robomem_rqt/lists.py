"""The event timeline and the queue."""

from collections.abc import Mapping, Sequence

from PyQt5.QtCore import pyqtSignal
from PyQt5.QtWidgets import QTreeWidget, QTreeWidgetItem

from robomem.names import with_names
from robomem.records import SECOND_NS, Event, Task
from robomem_rqt import colors


class _Table(QTreeWidget):
    def __init__(self, *columns: str) -> None:
        super().__init__()
        self.setHeaderLabels(columns)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        for column in range(len(columns) - 1):
            self.setColumnWidth(column, 70)


class Timeline(_Table):
    chosen = pyqtSignal(Event)

    def __init__(self) -> None:
        super().__init__("seconds", "event")
        self._events: Sequence[Event] = ()
        self.itemSelectionChanged.connect(self._on_selection)

    def show_events(self, events: Sequence[Event], labels: Mapping[str, str]) -> None:
        if self._events[:1] != events[:1]:
            self.clear()
        self._events, known = events, self.topLevelItemCount()
        for event in events[known:]:
            elapsed_s = (event.timestamp_ns - events[0].timestamp_ns) / SECOND_NS
            summary = with_names(" ".join(event.summary.split()), labels)
            item = QTreeWidgetItem([f"{elapsed_s:.1f}", summary or event.event_type])
            if color := colors.of_event(event):
                item.setForeground(1, color)
            self.addTopLevelItem(item)
        if len(events) > known and not self.selectedItems():
            self.scrollToBottom()

    def _on_selection(self) -> None:
        for item in self.selectedItems():
            self.chosen.emit(self._events[self.indexOfTopLevelItem(item)])


class QueueList(_Table):
    def __init__(self) -> None:
        super().__init__("status", "origin", "queue")

    def show_task(self, task: Task) -> None:
        self.clear()
        for subgoal in task.subgoals:
            failures = f" (failed {subgoal.failures}×)" if subgoal.failures else ""
            item = QTreeWidgetItem([subgoal.status, subgoal.origin, subgoal.text + failures])
            item.setForeground(0, colors.of_status(subgoal.status))
            item.setForeground(1, colors.GREY if subgoal.origin == "nominal" else colors.PURPLE)
            self.addTopLevelItem(item)
            if subgoal is task.active:
                self.scrollToItem(item)
