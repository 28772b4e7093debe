"""Which back end runs each skill, and how MoveIt is asked."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, model_validator

from robomem import plugins
from robomem.config.plugin_names import installed
from robomem.config.topics import Topic
from robomem.config.units import at_most
from robomem.records import Name, Record

BUILT_IN = ("direct", "moveit", "moveit_py", "openpi", "g05", "benchmark")
BUILT_IN_SKILLS = (
    "pick", "place", "press", "push", "open", "close", "move", "gripper", "retract", "wait", "instruct",
)  # fmt: skip


BackEndName = Annotated[str, installed("back end", BUILT_IN, plugins.BACK_ENDS)]
SkillKind = Annotated[str, installed("skill", BUILT_IN_SKILLS, plugins.SKILLS)]

POLICIES = ("openpi", "g05")
_EXACT_SKILLS = ("wait", "retract", "move", "gripper", "push")  # a policy cannot be told these in words


class MoveItConfig(Record):
    group: Name = "manipulator"  # the arm's planning group in the SRDF
    namespace: Topic | None = None  # of move_group; by default the root
    pipeline: str = ""  # empty: MoveIt's default
    planner: str = ""
    planning_time_s: Annotated[PositiveFloat, at_most(60, "s")] = 2.0
    parameters: str = ""  # moveit_py's ROS parameter file


class ExecutorConfig(Record):
    kind: BackEndName = "direct"
    skills: dict[SkillKind, BackEndName] = Field(default_factory=dict)  # where not `kind`
    dry_run: bool = False
    moveit: MoveItConfig = MoveItConfig()

    @model_validator(mode="after")
    def _moveit_py_has_parameters(self) -> Self:
        if "moveit_py" in self.back_ends and not self.moveit.parameters:
            raise ValueError("moveit_py needs moveit.parameters, a ROS parameter file (docs/real-arms.md)")
        return self

    def back_end_for(self, skill_kind: str) -> BackEndName:
        name = self.skills.get(skill_kind, self.kind)
        return "direct" if name in POLICIES and skill_kind in _EXACT_SKILLS else name

    @property
    def back_ends(self) -> frozenset[BackEndName]:
        """The names of all back ends that the config uses."""
        return frozenset([self.kind, *self.skills.values()])

    def with_files_from(self, folder: Path) -> Self:
        parameters = self.moveit.parameters and str(folder / self.moveit.parameters)
        return self.but(moveit=self.moveit.but(parameters=parameters))
