"""The box in which the operator asks the memory a question, and sees the answer with its evidence."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from PyQt5.QtCore import QSize, Qt, pyqtSignal
from PyQt5.QtWidgets import (
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QPlainTextEdit,
    QPushButton,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from robomem.errors import RobomemError
from robomem.names import with_names
from robomem.records import EvidenceFrame
from robomem_rqt.detail import MAX_FRAMES, FrameList
from robomem_rqt.poller import MemorySource, events_by_id, stored_frames

Connect = Callable[[], AbstractContextManager[MemorySource]]  # called on the thread that asks


@dataclass(frozen=True)
class _Reply:
    text: str
    events: Sequence[str] = ()
    frames: Sequence[EvidenceFrame] = ()


class AskPanel(QWidget):
    """Asks each question on a thread of its own, and shows only the newest one's answer."""

    _replied = pyqtSignal(int, _Reply)

    def __init__(self) -> None:
        super().__init__()
        self._connect: Connect | None = None
        self._number = 0  # of the question whose answer is awaited
        self.question, self.button = QLineEdit(), QPushButton("Ask")
        self.answer, self.events, self.frames = QPlainTextEdit(), QListWidget(), FrameList()
        self.question.setPlaceholderText("Ask the memory: who moved the red block?")
        self.answer.setReadOnly(True)
        self.events.setWordWrap(True)
        self.frames.setIconSize(QSize(260, 195))  # two in a row
        row, parts, layout = QHBoxLayout(), QSplitter(Qt.Orientation.Vertical), QVBoxLayout(self)
        row.addWidget(self.question, 1)
        row.addWidget(self.button)
        for part in (self.answer, self.events, self.frames):
            parts.addWidget(part)
        parts.setSizes([90, 90, 280])
        layout.addLayout(row)
        layout.addWidget(parts, 1)
        self.question.returnPressed.connect(self._send)
        self.button.clicked.connect(self._send)
        self._replied.connect(self._show)
        self.attach(None)

    def attach(self, connect: Connect | None) -> None:
        """Change the memory that is asked, and drop what the last one said or has yet to say."""
        self._connect = connect
        self._begin("")
        for widget in (self.question, self.button):
            widget.setEnabled(connect is not None)

    def _begin(self, text: str) -> None:
        self._number += 1
        self._show(self._number, _Reply(text))

    def _send(self, *_: object) -> None:
        self._begin("Asking…")
        request = (self._number, self._connect, self.question.text())
        threading.Thread(target=self._ask, args=request, daemon=True).start()

    def _ask(self, number: int, connect: Connect, question: str) -> None:
        try:
            with connect() as source:
                result = source.ask(question)
                if number != self._number:  # the source may be closed by now
                    return
                events, labels = events_by_id(source, result.event_ids), source.labels()
                lines = [
                    f"{name}  {with_names(events[name].summary, labels)}" if name in events else name
                    for name in result.event_ids
                ]
                reply = _Reply(result.answer, lines, stored_frames(source, result.frame_ids[:MAX_FRAMES]))
        except RobomemError as error:
            reply = _Reply(f"Not answered: {error}")
        if number == self._number:
            self._replied.emit(number, reply)

    def _show(self, number: int, reply: _Reply) -> None:
        if number == self._number:
            self.answer.setPlainText(reply.text)
            self.events.clear()
            self.events.addItems(reply.events)
            self.frames.show_frames(reply.frames)
