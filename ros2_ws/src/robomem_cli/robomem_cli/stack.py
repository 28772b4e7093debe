"""The client through which the library's commands, such as `ask` and `mcp`, reach a running stack."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from robomem_ros.client import Client


class StackClient(Client):
    @contextmanager
    def attended(self) -> Iterator[None]:
        """Abort a task that this client has given, if it is not over when the block ends."""
        from robomem_cli.commands.do import _withdrawn_if_left  # slow to load, and `ask` does not need it

        with suppress(_Ended), _withdrawn_if_left(self):
            yield
            raise _Ended


class _Ended(Exception):
    """Raised when the block ends normally, so that the task is aborted then too."""
