"""The stop latch. With a file it outlasts the process, so that a restart releases nothing."""

import logging
from pathlib import Path


class Latch:
    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        self.reason = ""  # empty while the arm may move
        if file and file.exists():
            self.reason = file.read_text(errors="replace") or "stopped"

    def close(self, reason: str, *, lasting: bool = True) -> None:
        """Latch a stop, keeping the first reason. A `lasting` one is written to the file."""
        self.reason = self.reason or reason
        if self._file and lasting:
            try:
                self._file.write_text(self.reason)
            except OSError as error:  # a full disk must not keep the arm from stopping
                logging.getLogger(__name__).error("the stop will not outlast a restart: %s", error)

    def open(self) -> None:
        if self._file:
            self._file.unlink(missing_ok=True)
        self.reason = ""
