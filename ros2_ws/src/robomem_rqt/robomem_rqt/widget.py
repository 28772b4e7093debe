"""The window: lays the panels out, and keeps them in step with the memory."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QCloseEvent
from PyQt5.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from robomem.memory import MemoryReader
from robomem.records import Event, EvidenceFrame
from robomem_ros.clients.view import ViewClient
from robomem_ros.launching.graph import NAMESPACE
from robomem_rqt import colors
from robomem_rqt.asking import AskPanel
from robomem_rqt.buttons import OperatorButtons
from robomem_rqt.camera import CameraPanel
from robomem_rqt.detail import DetailPanel
from robomem_rqt.lists import QueueList, Timeline
from robomem_rqt.poller import MemoryPoller, MemorySource, Selection, Snapshot
from robomem_rqt.support_graph import SupportGraph

_ANSWER_S = 2.0


class MemoryWidget(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("robomem")
        self.setWindowTitle("robomem")
        self._poller: MemoryPoller | None = None
        self._snapshot: Snapshot | None = None
        self._fact_id, self._has_error = "", False
        self.timeline, self.graph, self.queue = Timeline(), SupportGraph(), QueueList()
        self.detail, self.operator = DetailPanel(), OperatorButtons()
        self.camera, self.ask, self.tabs = CameraPanel(), AskPanel(), QTabWidget()
        self.status, self.headline, self.message = QLabel(), QLabel(), QLabel()
        self.rollouts, self.all_records = QComboBox(), QCheckBox("All records")
        self._namespace = QLineEdit(NAMESPACE)
        self.now, live, file = QPushButton("Now"), QPushButton("Live"), QPushButton("Open…")
        self.now.setToolTip("Leave the chosen event, and show what is believed now.")
        self._lay_out([self.all_records, self.now, self.rollouts, self._namespace, live, file])

        for signal in (live.clicked, self._namespace.returnPressed):
            signal.connect(lambda: self.follow(self.namespace))
        file.clicked.connect(self._ask_for_file)
        self.now.clicked.connect(lambda: self._start_over(self.rollouts.currentText()))
        self.rollouts.textActivated.connect(self._start_over)
        self.all_records.toggled.connect(self._draw)
        self.timeline.chosen.connect(self._on_event)
        self.graph.clicked.connect(self._on_fact)
        self.operator.answered.connect(self.message.setText)
        self.camera.answered.connect(self.message.setText)

    @property
    def namespace(self) -> str:
        return self._namespace.text().strip()

    def follow(self, namespace: str, domain: int | None = None) -> None:
        self._namespace.setText(namespace)
        self._read(lambda: ViewClient(namespace, domain=domain, timeout_s=_ANSWER_S), f"Follows {namespace}.")

    def open_file(self, path: Path) -> None:
        self._read(lambda: MemoryReader(path), f"Shows {path}.")
        self.ask.attach(lambda: MemoryReader(path))  # the poller's own reader belongs to its thread

    def shut_down(self) -> None:
        self.camera.attach(None)
        self.ask.attach(None)
        if self._poller:
            self._poller.close()
            self._poller.deleteLater()  # its last signals may be queued, and their slots use the sender
        self._poller = self._snapshot = None
        self.operator.attach(None, "")

    def closeEvent(self, _: QCloseEvent | None) -> None:
        self.shut_down()

    def _lay_out(self, tools: list[QWidget]) -> None:
        for label in (self.headline, self.message):
            label.setTextFormat(Qt.TextFormat.PlainText)
            label.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
        self._namespace.setMaximumWidth(130)
        self.rollouts.setSizeAdjustPolicy(QComboBox.AdjustToContents)
        self.tabs.addTab(self.graph, "Facts")
        self.tabs.addTab(self.camera, "Camera")
        self.tabs.addTab(self.ask, "Ask")
        top, middle, columns = QHBoxLayout(), QSplitter(Qt.Orientation.Vertical), QSplitter()
        for widget in (self.status, self.headline, *tools):
            top.addWidget(widget, int(widget is self.headline))
        for splitter, parts in (
            (middle, {self.tabs: 480, self.queue: 160}),
            (columns, {self.timeline: 380, middle: 640, self.detail: 360}),
        ):
            for part in parts:
                splitter.addWidget(part)
            splitter.setSizes(parts.values())
        layout = QVBoxLayout(self)
        layout.addLayout(top)
        for widget in (columns, self.operator, self.message):
            layout.addWidget(widget, int(widget is columns))
        self.resize(1400, 780)

    def _read(self, open_source: Callable[[], MemorySource], message: str) -> None:
        self.shut_down()
        for part in (self.timeline, self.queue, self.status, self.headline, self.rollouts):
            part.clear()
        self.graph.draw([], {}, "", all_records=False)
        self.detail.show_nothing()
        self.detail.frames.clear()
        self.message.setText(message)
        self._poller = MemoryPoller(open_source)
        self._poller.changed.connect(self._on_snapshot)
        self._poller.frames_loaded.connect(self._on_frames)
        self._poller.failed.connect(self._on_error)
        self._start_over("")
        self._poller.start()

    def _ask_for_file(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open a memory", "", "Databases (*.db);;All (*)")[0]:
            self.open_file(Path(name))

    def _start_over(self, rollout_id: str) -> None:
        self._fact_id = ""
        self.timeline.clearSelection()
        self.now.setEnabled(False)
        if self._poller:
            self._poller.select(Selection(rollout_id))
        self._draw()

    def _on_snapshot(self, snapshot: Snapshot) -> None:
        if self.sender() is not self._poller:  # sent before the source was changed
            return
        before, self._snapshot, task = self._snapshot, snapshot, snapshot.task
        if before and before.task.rollout_id != task.rollout_id:
            self._start_over(task.rollout_id)
        if not before or before.rollout_ids != snapshot.rollout_ids:
            self.rollouts.clear()
            self.rollouts.addItems(snapshot.rollout_ids)
        self.rollouts.setCurrentText(task.rollout_id)
        self.rollouts.setVisible(len(snapshot.rollout_ids) > 1)
        if self._has_error:
            self.message.clear()
        self._has_error = False
        self._show_status(task.status)
        self.headline.setText("\n".join(filter(None, (task.instruction, task.reason))))
        self.timeline.show_events(snapshot.events, snapshot.labels)
        self.queue.show_task(task)
        self._draw()

    def _on_error(self, error: str) -> None:
        if self.sender() is self._poller:
            self._has_error = True
            self._show_status("no data")
            self.message.setText(error)

    def _show_status(self, status: str) -> None:
        color = colors.of_status(status).name()
        self.status.setText(status)
        self.status.setStyleSheet(f"background: {color}; color: white; font-weight: bold; padding: 0 12px")
        source = self._poller and self._poller.source
        stack = source if isinstance(source, ViewClient) else None
        self.operator.attach(stack, status)
        self.camera.attach(stack)
        if stack and not self.ask.question.isEnabled():
            self.ask.attach(lambda: nullcontext(stack))

    def _on_event(self, event: Event) -> None:
        self._fact_id = ""
        self.now.setEnabled(True)
        if self._poller and self._snapshot:
            frame_ids = self.detail.show_event(event, self._snapshot.labels)
            self._poller.select(Selection(event.trajectory_id, event.event_id, frame_ids))

    def _on_fact(self, fact_id: str) -> None:
        self._fact_id = fact_id
        self._draw()

    def _on_frames(self, frame_ids: tuple[str, ...], frames: list[EvidenceFrame]) -> None:
        if self._poller and frame_ids == self._poller.selection.frame_ids:
            self.detail.frames.show_frames(frames)

    def _draw(self, *_: object) -> None:
        if self._poller and (snapshot := self._snapshot):
            self.graph.draw(
                snapshot.facts, snapshot.labels, self._fact_id, all_records=self.all_records.isChecked()
            )
            self._poller.select(
                replace(self._poller.selection, frame_ids=self._show_detail(self._poller.selection, snapshot))
            )

    def _show_detail(self, selection: Selection, snapshot: Snapshot) -> tuple[str, ...]:
        """Show the chosen fact, else the chosen event, else the latest with frames. Return frame ids."""
        for fact in snapshot.facts:
            if fact.fact_id == self._fact_id:
                return self.detail.show_fact(fact, snapshot)
        for event in reversed(snapshot.events):
            if event.event_id == selection.as_of or (event.evidence_refs and not selection.as_of):
                return self.detail.show_event(event, snapshot.labels)
        return self.detail.show_nothing()
