"""The client through which the library's commands, such as `ask` and `mcp`, reach a running stack."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from robomem_ros.client import Client

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class StackClient(Client):
    @contextmanager
    def attended(self) -> Iterator[None]:
        """Abort a task that this client has given, if it is not over when the block ends."""
        with suppress(_Ended), withdrawn_if_left(self):
            yield
            raise _Ended


class _Ended(Exception):
    """Raised when the block ends normally, so that the task is aborted then too."""


@contextmanager
def withdrawn_if_left(client: Client) -> Iterator[None]:
    """Cancel the task if anything ends this command before it: a signal, a closed terminal or an error."""
    # What is ignored already stays so, as SIGHUP is under nohup.
    before = {number: h for number in _ENDING_SIGNALS if (h := signal.getsignal(number)) != signal.SIG_IGN}

    def ignore_signals() -> None:
        """Ignore further signals, such as a second Ctrl-C, so that none cuts the cancel short."""
        for number in before:
            signal.signal(number, lambda *_: None)

    def interrupt(*_: object) -> None:
        ignore_signals()
        raise KeyboardInterrupt

    try:
        for number in before:
            signal.signal(number, interrupt)
        yield
    except BaseException:
        ignore_signals()
        if outcome := client.withdraw():
            with suppress(OSError):
                print(outcome, file=sys.stderr)
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
