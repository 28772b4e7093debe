"""The record of one fact or event, above its evidence frames."""

from collections.abc import Mapping, Sequence

from PyQt5.QtCore import QSize
from PyQt5.QtGui import QIcon, QPixmap
from PyQt5.QtWidgets import QListView, QListWidget, QListWidgetItem, QPlainTextEdit, QVBoxLayout, QWidget

from robomem.names import with_names
from robomem.records import Event, EvidenceFrame, Fact
from robomem_rqt import colors
from robomem_rqt.poller import Snapshot

MAX_FRAMES = 12


class FrameList(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setViewMode(QListView.IconMode)
        self.setMovement(QListView.Static)
        self.setResizeMode(QListView.Adjust)
        self.setIconSize(QSize(320, 240))

    def show_frames(self, frames: Sequence[EvidenceFrame]) -> None:
        self.clear()
        for frame in frames:
            picture = QPixmap()
            picture.loadFromData(frame.jpeg)
            self.addItem(QListWidgetItem(QIcon(picture), frame.frame_id))


class DetailPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.record, self.frames = QPlainTextEdit(), FrameList()
        self.record.setReadOnly(True)
        self.record.setPlaceholderText("Click a fact or an event.")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.record, 2)
        layout.addWidget(self.frames, 3)

    def show_fact(self, fact: Fact, snapshot: Snapshot) -> tuple[str, ...]:
        """Show a fact, and return the ids of its frames. Those of the event that ended it come first."""
        facts = {other.fact_id: other for other in snapshot.facts}
        lines = [f"{fact.fact_id}  {'goal ' if fact.goal else ''}{colors.claim(fact)}", ""]
        lines += [f"status: {fact.status}", f"value: {fact.value}", f"confidence: {fact.confidence:.2f}"]
        lines += [f"rests on: {name} {colors.claim(facts[name])}" for name in fact.depends_on_fact_ids]
        events = [event for event in snapshot.events if event.event_id in fact.evidence_ids]
        lines += [f"from: {event.summary or event.event_id}" for event in events]
        if cause := facts.get(fact.invalidated_by_fact_id or ""):
            felling = [event for event in snapshot.events if event.event_id in cause.evidence_ids]
            lines.append(f"felled by: {cause.fact_id} {colors.claim(cause)}")
            lines += [f"when: {event.summary or event.event_id}" for event in felling]
            events += felling
        return self._show(lines, events, snapshot.labels)

    def show_event(self, event: Event, labels: Mapping[str, str]) -> tuple[str, ...]:
        """Show an event, and return the ids of its frames."""
        fields = {"id": event.event_id, "type": event.event_type, "source": event.source, **event.metadata}
        lines = [event.summary, "", *(f"{delta.fact} is {delta.after}" for delta in event.predicate_deltas)]
        lines += [f"{name}: {text}" for name, text in fields.items() if text]
        return self._show(lines, [event], labels)

    def show_nothing(self) -> tuple[str, ...]:
        return self._show([], [], {})

    def _show(
        self, lines: Sequence[str], events: Sequence[Event], labels: Mapping[str, str]
    ) -> tuple[str, ...]:
        if (text := with_names("\n".join(lines), labels)) != self.record.toPlainText():
            self.record.setPlainText(text)
        cited = dict.fromkeys(name for event in reversed(events) for name in event.evidence_refs)
        return tuple(cited)[:MAX_FRAMES]  # the newest
