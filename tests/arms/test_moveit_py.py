"""The moveit_py node, with a mock in place of MoveIt's bindings. It needs upstream's moveit_msgs."""

import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from rclpy.duration import Duration
from trajectory_msgs.msg import JointTrajectoryPoint

from bench_top import real_panda
from paper_arm import ROBOT, PaperArm, reach
from robomem.config import ExecutorConfig
from robomem.errors import RobomemError
from robomem.records import SkillError
from robomem_bringup import config_dir
from robomem_ros.launching.moveit_parameters import check_parameters
from robomem_ros.nodes.base import StackNode
from upstream import imported

SHIPPED = config_dir() / "moveit" / "panda.yaml"


class State:
    def update(self):
        pass


class MockMoveItPy:
    """It is its own planning component, scene monitor and scene."""

    def __init__(self):
        self.current_state, self.scenes, self.is_blocked = State(), [], False

    def get_planning_component(self, group):
        return self

    def get_planning_scene_monitor(self):
        return self

    def read_only(self):
        return nullcontext(self)

    def new_planning_scene_message(self, scene):
        self.scenes.append(scene)
        return True

    def is_state_valid(self, state, group, verbose):
        return not self.is_blocked

    def set_start_state(self, *, robot_state):
        self._start = robot_state.joint_positions

    def set_goal_state(self, *, motion_plan_constraints):
        self._goal = {c.joint_name: c.position for c in motion_plan_constraints[0].joint_constraints}

    def set_path_constraints(self, constraints):
        self.on_the_way = constraints

    def plan(self, *, single_plan_parameters):
        self.parameters, messages = single_plan_parameters, imported("moveit_msgs.msg")
        planned = messages.RobotTrajectory()
        planned.joint_trajectory.joint_names = list(self._start)
        planned.joint_trajectory.points = [
            JointTrajectoryPoint(positions=list(q.values()), time_from_start=Duration(seconds=at_s).to_msg())
            for at_s, q in enumerate((self._start, self._goal))
        ]
        trajectory = SimpleNamespace(get_robot_trajectory_msg=lambda: planned)
        return SimpleNamespace(error_code=messages.MoveItErrorCodes(val=1), trajectory=trajectory)


@pytest.fixture
def moveit(monkeypatch):
    imported("moveit_msgs.msg")
    mock = MockMoveItPy()
    planning = SimpleNamespace(
        MoveItPy=lambda *_: mock,
        PlanRequestParameters=lambda *_: SimpleNamespace(planning_pipeline="ompl", planner_id=""),
    )
    monkeypatch.setitem(sys.modules, "moveit.planning", planning)
    return mock


def config_with(parameters):
    executor = ExecutorConfig(kind="moveit_py", moveit={"parameters": str(parameters)})
    return real_panda().but(robot=ROBOT, executor=executor)


@pytest.mark.graph
def test_it_plans_a_pick_and_checks_the_straight_lines(ros, moveit):
    from robomem_ros.back_ends.moveit_py import build
    from robomem_ros.nodes.moveit_py import MoveitPyNode

    config = config_with(SHIPPED)
    node = StackNode("executor", config)
    arm = PaperArm(config=config.executor, back_ends={"moveit_py": lambda guarded: build(node, guarded)})
    ros.spin(MoveitPyNode(config))
    ros.spin(node)
    result = arm.run(reach("pick", 0.5, 0.2))
    assert result.tool_pose.position == pytest.approx((0.5, 0.2, 0.2), abs=0.002), result.message
    assert moveit.scenes[0].world.collision_objects[0].id == "robomem"
    assert moveit.parameters.max_velocity_scaling_factor == ROBOT.speed_fraction
    assert moveit.on_the_way.position_constraints
    moveit.is_blocked = True
    assert arm.run(reach("place", 0.5, 0.0)).error_code == SkillError.UNREACHABLE


@pytest.mark.graph
def test_a_missing_parameter_file_is_named(ros, moveit, tmp_path):
    from robomem_ros.nodes.moveit_py import MoveitPyNode

    with pytest.raises(RobomemError, match="there is no file"):
        MoveitPyNode(config_with(tmp_path / "moveit.yaml"))


@pytest.mark.parametrize(
    ("written", "miswritten", "words"),
    [
        (
            "robot_description_planning:",
            "other:",
            "lacks robot_description_planning.joint_limits.panda_joint1",
        ),
        ("7.5", "7", "decimal point"),
        ("  manipulator:", "  arm:", "lacks robot_description_kinematics.manipulator"),
        ("ros__parameters:", "parameters:", "not a ROS parameter file"),
        ("[ompl]", "[ompl", "not a ROS parameter file"),
    ],
)
def test_a_parameter_file_with_which_no_plan_would_succeed_is_refused(tmp_path, written, miswritten, words):
    check_parameters(config_with(SHIPPED))
    (file := tmp_path / "moveit.yaml").write_text(SHIPPED.read_text().replace(written, miswritten))
    with pytest.raises(RobomemError, match=words):
        check_parameters(config_with(file))
