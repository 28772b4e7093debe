"""Why a skill ended early."""

from robomem.records import SkillError


class SkillFaultError(Exception):
    def __init__(self, code: SkillError, message: str) -> None:
        super().__init__(message)
        self.code = code
