"""`robomem view`: the rqt plugin's window, without rqt."""

import os
import signal
from pathlib import Path
from typing import Annotated

import typer

from robomem.errors import RobomemError
from robomem.memory import MemoryReader
from robomem_cli import options
from robomem_ros.launching.graph import NAMESPACE, checked_namespace


def view(
    database: Annotated[Path | None, typer.Option("--db", help="[default: the running stack]")] = None,
    namespace: options.Namespace = NAMESPACE,
) -> None:
    """Open a window on the memory: facts and their support, events, the queue, and the operator's buttons."""
    namespace = checked_namespace(namespace)
    if database:
        MemoryReader(database).close()
    if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise RobomemError("there is no display; `robomem report` writes a page that you can copy elsewhere")
    try:
        from PyQt5.QtWidgets import QApplication
    except ImportError as error:
        raise RobomemError(f"the window needs PyQt5, which is robomem's `gui` extra ({error})") from error
    from robomem_rqt.widget import MemoryWidget

    for number in (signal.SIGINT, signal.SIGTERM):  # Qt's loop would keep Python's handlers waiting
        signal.signal(number, signal.SIG_DFL)
    application, widget = QApplication(["robomem"]), MemoryWidget()
    if database:
        widget.open_file(database)
    else:
        widget.follow(namespace)
    widget.show()
    application.exec()
