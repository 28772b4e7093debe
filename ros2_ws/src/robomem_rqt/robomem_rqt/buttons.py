"""The operator's buttons. Each is enabled while its answer applies; Stop whenever a stack is followed."""

import getpass
import threading
from functools import partial

from PyQt5.QtCore import pyqtSignal
from PyQt5.QtWidgets import QHBoxLayout, QLineEdit, QPushButton, QWidget

from robomem.errors import RobomemError
from robomem.files import validate
from robomem.records import Delta
from robomem_ros.client import Client
from robomem_rqt import colors

_BUSY = ("watching", "planning", "running", "paused", "review")
_APPLIES = {
    **dict.fromkeys(("confirm", "deny", "retry", "skip"), ("review",)),
    "abort": _BUSY,
    "pause": ("planning", "running"),
    "continue": ("watching", "paused", "idle", "succeeded", "failed", "cancelled"),  # also ends a stop
}


class OperatorButtons(QWidget):
    answered = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self._client: Client | None = None
        self.buttons = {word: QPushButton(word.capitalize()) for word in (*_APPLIES, "stop")}
        self.statement = QLineEdit()
        self.statement.setPlaceholderText("State a fact: inside block_1 bowl_1")
        self.statement.returnPressed.connect(partial(self._send, "state"))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for word, button in self.buttons.items():
            if word == "abort":
                layout.addWidget(self.statement, 1)
            button.clicked.connect(partial(self._send, word))
            layout.addWidget(button)
        self.buttons["stop"].setToolTip("Brakes the arm. This is no substitute for an emergency stop.")
        self.buttons["stop"].setStyleSheet(
            f"QPushButton:enabled {{ background: {colors.RED.name()}; color: white; font-weight: bold }}"
        )
        self.attach(None, "")

    def attach(self, client: Client | None, status: str) -> None:
        """Send answers to this client, and enable the buttons that apply to the task's status."""
        self._client = client
        self.statement.setEnabled(client is not None)
        for word, button in self.buttons.items():
            button.setEnabled(client is not None and (word == "stop" or status in _APPLIES[word]))

    def _send(self, word: str, *_: object) -> None:
        """Send an answer on a thread of its own, so that a stop waits for no other answer."""
        threading.Thread(
            target=self._tell, args=(self._client, word, self.statement.text()), daemon=True
        ).start()

    def _tell(self, client: Client, word: str, statement: str) -> None:
        try:
            deltas = []
            if word == "state" and (words := statement.split()):
                fact = {"predicate": words[0].lower(), "arguments": words[1:]}
                deltas.append(validate(Delta, {"fact": fact, "after": "true"}, "state"))
            reply = (
                client.stop()
                if word == "stop"
                else client.answer(word, *deltas, operator_name=getpass.getuser())
            )
        except RobomemError as error:
            reply = f"Not done: {error}"
        self.answered.emit(reply)
