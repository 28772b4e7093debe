"""What people read after a run: its page, and the verdicts on it."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from robomem.report.page import write_report

__all__ = ["write_report"]


def __getattr__(name: str) -> Any:
    """Load the page's libraries only when it is asked for, as the verdicts need none of them."""
    if name != "write_report":
        raise AttributeError(name)
    from robomem.report.page import write_report

    return write_report
