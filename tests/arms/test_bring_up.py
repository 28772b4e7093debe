"""A real arm's whole path: doctor, the launch file, approvals, MoveIt and the controllers' actions.

Behind the test servers is a MuJoCo world in real time.
"""

import shutil
import sys

import pytest
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from arm_servers import ArmServer
from bench_top import ACTION, gripper_action, real_panda
from move_group_server import MoveGroupServer
from rig import panda
from robomem.config import ExecutorConfig, SimulationConfig, SupervisorConfig
from robomem.records import ENDED
from robomem_eval.benchmarks import stop
from robomem_internal_interfaces.srv import Score
from robomem_ros.client import Client
from robomem_ros.launching import graph
from robomem_ros.launching.processes import Processes
from robomem_ros.peers.calls import call
from stack import Command, until
from upstream import environment_with

pytestmark = pytest.mark.graph

WORLD = "/robomem/sim"
SCENARIO = """
instruction: Put the red block in the bowl.
objects: [{id: red, shape: block, color: red}, {id: bowl, shape: bowl, color: white}]
goal: [[inside, red, bowl]]
"""


class WorldDriver(ArmServer):
    """Passes what it accepts on to the world, whose joint states are the ones that count."""

    def __init__(self, robot):
        super().__init__(robot)
        self.mode = "silent"
        self._arm, self._hand = (
            self.create_publisher(JointTrajectory, f"{WORLD}/{part}_controller/joint_trajectory", 10)
            for part in ("arm", "gripper")
        )
        self.score = self.create_client(Score, "/robomem/_sim/score")

    def take(self, trajectory):
        if taken := super().take(trajectory):
            self._arm.publish(trajectory)
        return taken

    def grip(self, position):
        super().grip(position)
        point = JointTrajectoryPoint(positions=[position])
        point.time_from_start.nanosec = 200_000_000
        self._hand.publish(JointTrajectory(joint_names=[self.gripper.joint], points=[point]))


def real_config():
    hand = gripper_action("parallel_gripper_command")
    config = real_panda(hand, joint_states_topic=f"{WORLD}/joint_states", speed_fraction=0.4, **ACTION)
    cameras = tuple(
        camera.but(**{key: f"{WORLD}/{topic}" for key, topic in camera if key.endswith("_topic")})
        for camera in config.cameras
    )
    approving = SupervisorConfig(approve_each_skill=True)
    return config.but(cameras=cameras, executor=ExecutorConfig(kind="moveit"), supervisor=approving)


@pytest.mark.heavy
def test_a_pick_and_place_through_the_launch_file(ros, tmp_path):
    environment = environment_with("ros2launch", "launch_ros", "control_msgs", "moveit_msgs")
    ros2 = (sys.executable, shutil.which("ros2", path=environment["PATH"]))  # whichever Python built it
    config, scenario = real_config(), tmp_path / "scenario.yaml"
    config.save(tmp_path / "arm.yaml")
    scenario.write_text(SCENARIO)
    driver, planner = ros.spin(WorldDriver(config.robot)), ros.spin(MoveGroupServer(config.robot))
    simulated = panda().but(simulation=SimulationConfig(scenario=str(scenario)))
    world = graph.describe(simulated, tmp_path / "world")[-1:]

    def command(*words):
        return Command(tmp_path, ros.domain, *words, environment=environment)

    with Processes(world, tmp_path / "world", domain=ros.domain):
        with command("robomem", "doctor", "--config", "arm.yaml", "--wait", 60) as doctor:
            assert doctor.wait() == 0, doctor.output
        assert driver.trajectories == []
        with (
            command(*ros2, "launch", "robomem_bringup", "robot.launch.py", "config:=arm.yaml") as launch,
            Client(domain=ros.domain, timeout_s=60) as client,
        ):
            client.start("Put the red block in the bowl.")
            for kind in ("pick", "place"):
                until(lambda k=kind: f"approves '{k}'" in client.task.reason, f"the offer to {kind}")
                assert len(driver.grips) == (0 if kind == "pick" else 2), "nothing begins unasked"
                client.answer("continue")
            until(lambda: client.task.status in (*ENDED, "review"), "the end")
            assert client.task.status == "succeeded", client.task.reason
            assert launch.interrupt() == 0
        assert call(driver.score, Score.Request(), 30).success
    assert "Traceback" not in launch.output
    assert driver.refused == []
    assert any(attached for _, attached in planner.scenes), "the block was attached for the place"


def test_the_stop_benchmark_brakes_a_real_executor_process():
    median, slowest = stop.run(stops=2)
    assert 0 < median.value <= slowest.value
