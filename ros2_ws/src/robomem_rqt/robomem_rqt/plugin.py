"""The rqt plugin: `rqt --standalone robomem_rqt --args --db memory.db`."""

import argparse
from pathlib import Path
from typing import Any

from rqt_gui_py.plugin import Plugin

from robomem_ros.launching.graph import NAMESPACE
from robomem_rqt.widget import MemoryWidget


class MemoryPlugin(Plugin):
    def __init__(self, context: Any) -> None:
        super().__init__(context)
        self.setObjectName("robomem")
        parser = argparse.ArgumentParser(prog="robomem_rqt", add_help=False)
        self.add_arguments(parser)
        self._arguments, _ = parser.parse_known_args(context.argv())
        self._widget = MemoryWidget()
        if context.serial_number() > 1:
            self._widget.setWindowTitle(f"robomem ({context.serial_number()})")
        context.add_widget(self._widget)

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--db", type=Path, help="a database to open, instead of a running stack")
        parser.add_argument("--namespace", help=f"the stack's; by default the last used, or {NAMESPACE}")

    def restore_settings(self, _: Any, instance_settings: Any) -> None:
        """Open the database or the stack. rqt calls this on loading, even if nothing was saved."""
        if self._arguments.db:
            self._widget.open_file(self._arguments.db)
        else:
            self._widget.follow(self._arguments.namespace or instance_settings.value("namespace", NAMESPACE))

    def save_settings(self, _: Any, instance_settings: Any) -> None:
        instance_settings.set_value("namespace", self._widget.namespace)

    def shutdown_plugin(self) -> None:
        self._widget.shut_down()
