"""An executor that talks to test servers over ROS, as it would to a real arm's driver."""

from functools import partial
from importlib import import_module

from arm_servers import ArmServer
from paper_arm import attempt
from rig import panda
from robomem.execution import Executor, SkillFaultError
from robomem_ros.drivers.arms.driver import RosDriver
from robomem_ros.nodes.base import StackNode
from stack import until

ACTION = {"trajectory_topic": None, "trajectory_action": "/arm_controller/follow_joint_trajectory"}


def real_panda(gripper=None, **robot):
    """It is slow to call anything stale, so that a busy machine fails no test."""
    config = panda().but(simulation=None)
    settings = {"stale_after_s": 30.0, "gripper": config.robot.gripper.but(**gripper or {}), **robot}
    return config.but(robot=config.robot.but(**settings))


def gripper_action(kind):
    return {"trajectory_topic": None, "action": "/gripper_controller/gripper_cmd", "action_type": kind}


class BenchTop:
    def __init__(self, ros, config, *, served=True):
        self.server = ros.spin(ArmServer(config.robot)) if served else None
        self.node = node = StackNode("executor", config)
        self.driver = RosDriver(node)
        back_ends = {
            name: partial(import_module(f"robomem_ros.back_ends.{name}").build, node)
            for name in config.executor.back_ends - {"direct"}
        }
        self.executor = Executor(
            config.robot,
            self.driver,
            stepped=False,
            clock=lambda: 0.0,
            config=config.executor,
            back_ends=back_ends,
        )
        ros.spin(node)
        until(lambda: not self.fault(), "the driver")

    def fault(self):
        try:
            self.driver.read()
        except SkillFaultError as fault:
            return str(fault)
        return ""

    def run(self, skill, **options):
        return self.executor.run(attempt(skill), 1, **options)
