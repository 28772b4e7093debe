"""Runs the doctor's checks, and records their results."""

from collections.abc import Callable

from robomem.errors import RobomemError
from robomem.execution import SkillFaultError
from robomem.records import Record

Check = Callable[[], str | None]  # says what is well, or None if it does not apply; raises if all is not


class CheckResult(Record):
    subject: str
    ok: bool
    message: str  # of a fault: its cause and its mend


def run_checks(checks: dict[str, Check]) -> list[CheckResult]:
    """Run each check, and return the results of those that apply."""
    findings = []
    for subject, check in checks.items():
        try:
            if message := check():
                findings.append(CheckResult(subject=subject, ok=True, message=message))
        except (RobomemError, SkillFaultError) as fault:
            findings.append(CheckResult(subject=subject, ok=False, message=str(fault)))
    return findings


def failing(error: RobomemError) -> Check:
    """Return a check that raises this error, for a part that could not even be set up."""

    def check() -> None:
        raise error

    return check
