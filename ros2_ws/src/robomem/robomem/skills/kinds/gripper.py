"""`gripper`: opens or closes the fingers to a width."""

from typing import Annotated

from pydantic import Field

from robomem.config import Config
from robomem.records import Skill
from robomem.skills.definition import GroundingError, Plan, Script, SkillDefinition
from robomem.skills.parameters import Parameters


class GripperParameters(Parameters):
    example = '"width_m": 0'

    width_m: Annotated[float, Field(ge=0)]


class Gripper(SkillDefinition):
    kind = "gripper"
    is_aimed = False
    parameters = GripperParameters

    def describe(self, config: Config) -> str:
        robot = config.robot
        return (
            "" if robot.fixed_tool else f"up to {robot.gripper.open_width_m:g}; opening drops what is held."
        )

    def add_to(self, plan: Plan, given: GripperParameters) -> None:
        if given.width_m > (widest_m := plan.config.robot.gripper.open_width_m):
            raise GroundingError(f"the gripper opens to {widest_m:g} m at most")
        text = f"set the gripper to {given.width_m * 1000:.0f} mm"
        plan.add(text, Skill(kind=self.kind, width_m=given.width_m))
        if plan.held and given.width_m > min(*plan.held.size[:2], widest_m * 0.95):
            plan.held = None

    def script(self, arm: Script, skill: Skill) -> None:
        arm.grip(skill.width_m)
