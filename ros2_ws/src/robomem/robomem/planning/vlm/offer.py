"""What a model may ask for in one task. The system prompt and the reply's schema are built from it."""

from dataclasses import dataclass
from typing import NamedTuple

from robomem.config import Config
from robomem.planning.vlm import goals
from robomem.skills.parameters import Parameters
from robomem.skills.registry import definitions


class OfferedSkill(NamedTuple):
    """A skill or a goal that a model may ask for, with its line in the system prompt."""

    name: str
    parameters: type[Parameters]
    description: str

    def __str__(self) -> str:
        line = f'- {{"skill": "{self.name}", {self.parameters.example}}}'
        return f"{line}: {self.description}" if self.description else line


_GOALS = (
    OfferedSkill("put", goals.Put, 'prefer it for "put X in Y".'),
    OfferedSkill("put_beside", goals.PutBeside, ""),
    OfferedSkill("swap", goals.Swap, ""),
    OfferedSkill(
        "put_back",
        goals.PutBack,
        "to an @ place, which may be another thing's. ID@start is where it was as this task began, and "
        "ID@first where it was first seen. Give all that goes back in one, in any order.",
    ),
)


@dataclass(frozen=True)
class Offer:
    skills: tuple[OfferedSkill, ...]
    goals: tuple[OfferedSkill, ...]
    options: frozenset[str]  # the reply's optional fields

    @classmethod
    def of(cls, config: Config, *, has_demonstration: bool, has_past: bool) -> "Offer":
        planner, full = config.planner, config.planner.memory == "full"
        described = (
            OfferedSkill(kind, one.parameters, one.describe(config)) for kind, one in definitions().items()
        )
        skills = tuple(choice for choice in described if choice.description)
        options = {
            "watch": planner.has("watches"),
            "ranges": planner.has("skim") and has_demonstration,
            "pictures": full,
            "queries": full and has_past,
            "new_rules": full,
            "withdrawn_rules": full,
        }
        return cls(
            skills,
            _GOALS if full and not config.robot.fixed_tool else (),
            frozenset(name for name, is_offered in options.items() if is_offered),
        )
