"""The world node for a ManiSkill task. It also tells the task's wording, and lends its motion planner."""

from pathlib import Path
from typing import Any

from robomem.config import Config
from robomem.records import Pose
from robomem.robot.transforms import from_pose
from robomem_internal_interfaces.srv import PlanPath
from robomem_ros.conversions.records import from_message
from robomem_sim.node import WorldNode
from robomem_sim.world import RobotSpec, World
from robomem_sim.worlds.maniskill.messages import TaskSpec
from robomem_sim.worlds.maniskill.process import SimulatorProcess
from robomem_sim.worlds.maniskill.world import ManiSkillWorld


class ManiSkillNode(WorldNode):
    _world: ManiSkillWorld

    def __init__(self, config: Config, spec: TaskSpec, python: Path) -> None:
        super().__init__(config, self._open, has_show=True)
        self._spec, self._simulator = spec, SimulatorProcess(python, spec.world)
        self._under_way = False
        self.create_service(PlanPath, self.internal("plan_path"), self._plan)

    def prepare_shutdown(self) -> None:
        self.closing.set()
        self._simulator.close()  # a demonstration may take minutes to make

    def _open(self, robot: RobotSpec) -> World:
        self._world = ManiSkillWorld(self._simulator, self._spec, robot)
        self.get_logger().info(f"the task: {self._world.briefing.instruction}")
        return self._world

    def _run(self) -> None:
        try:
            super()._run()
        except ChildProcessError:
            if not self.closing.is_set():
                raise

    def _on_queue(self, queue: Any) -> None:
        super()._on_queue(queue)
        self._under_way = queue.status not in ("idle", "watching")

    def _take_commands(self, world: World) -> None:
        if self._under_way:
            self._world.end_show()
        super()._take_commands(world)

    def _report(self) -> dict[str, Any]:
        world = self._world
        return {
            "instruction": world.briefing.instruction,
            "has_show": world.briefing.demonstration_frames > 0,
            "steps": world.verdict.steps,
            "simulator_s": world.simulator_s,
        }

    def _plan(self, request: Any, response: Any) -> Any:
        if path := self._world.plan(request.start, from_pose(from_message(Pose, request.tool))):
            response.times_s, response.positions = (part.ravel().tolist() for part in path)
        return response
