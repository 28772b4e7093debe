"""What people read after a run: its page, and their own verdicts on it."""

from robomem.report.page import write_report

__all__ = ["write_report"]
