"""`robomem doctor` names each fault of a set-up, with its mend, and moves nothing."""

import json
import socket

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from arm_servers import ArmServer, Leftover
from bench_top import ACTION, gripper_action, real_panda
from camera_server import COLOR, DEPTH, INFO, CameraServer, realsense, views
from move_group_server import MoveGroupServer
from robomem.config import ExecutorConfig, PolicyConfig, load_config
from robomem.errors import RobomemError
from robomem.perception.sensing.survey import survey
from robomem.records import Frame
from robomem.robot.description import resolve
from robomem.robot.pinhole import pixel_of
from robomem.robot.transforms import to_pose, transform
from robomem_bringup import config_dir
from robomem_ros.doctor import examine
from robomem_ros.doctor.arm import check_description
from robomem_ros.names import LATCHED
from stack import Command

graph = pytest.mark.graph


def sound(gripper=None, camera=None, **robot):
    names = {"joint_states_topic": "/joint_states", "trajectory_topic": "/arm/joint_trajectory"}
    hand = {"trajectory_topic": "/hand/joint_trajectory", **(gripper or {})}
    return real_panda(hand, **{**names, **robot}).but(cameras=(realsense(**camera or {}),))


@pytest.fixture
def expect(ros, tmp_path, monkeypatch):
    """Asks until exactly these subjects are at fault, with these words: a busy machine hears late."""
    monkeypatch.setenv("ROS_DOMAIN_ID", str(ros.domain))

    def ask(config, expected):
        for wait_s in (1.5, 5, 20):
            findings = examine(config, tmp_path, "/robomem", wait_s)[1]
            faults = {finding.subject: finding.message for finding in findings if not finding.ok}
            if faults.keys() == expected.keys() and all(expected[key] in faults[key] for key in faults):
                return
        raise AssertionError(faults)

    return ask


def frame_with(camera_to_base):
    view = views()[0]
    return Frame("f", "front", 0, view.rgb, view.depth_mm / np.float32(1000), view.intrinsics, camera_to_base)


@graph
def test_a_sound_set_up_passes_and_its_snapshot_shows_the_arm(ros, tmp_path):
    config = sound(urdf="", urdf_topic="/robot_description")
    arm, _ = ros.spin(ArmServer(config.robot)), ros.spin(CameraServer())
    urdf = String(data=resolve(sound().robot.urdf).read_text())
    arm.create_publisher(String, "/robot_description", LATCHED).publish(urdf)
    config.save(tmp_path / "arm.yaml")
    words = ("robomem", "doctor", "--config", "arm.yaml", "--snapshot", "--wait", 60)
    with Command(tmp_path, ros.domain, *words) as doctor:
        assert doctor.wait() == 0, doctor.output
    assert "front calibration: it sees the table 0 mm" in doctor.output
    assert "reach: the arm can pick from" in doctor.output
    assert "it sees the arm" in doctor.output
    assert (arm.trajectories, arm.grips) == ([], [])
    picture, frame = cv2.imread(str(tmp_path / "doctor.png")), frame_with(views()[0].camera_to_base)
    for point, bgr in (((0.07, 0, 0), (255, 200, 0)), ((0.15, 0.3, 0), (0, 220, 0))):  # arm and workspace
        column, row = (round(3 * at) for at in pixel_of(frame, point))
        around = picture[max(row - 20, 0) : row + 20, column - 20 : column + 20].astype(int)
        assert np.abs(around - bgr).max(axis=2).min() < 70


@graph
def test_with_nothing_running_every_topic_and_server_is_named(ros, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        config = sound()
        model = config.planner.model.but(name="m", base_url=f"http://{address}/v1")
        config.but(
            cameras=(realsense(), realsense(name="wrist")),
            planner=config.planner.but(kind="vlm", model=model),
            executor=ExecutorConfig(kind="openpi"),
            policy=PolicyConfig(url=f"ws://{address}", mapping="droid"),
        ).save(tmp_path / "arm.yaml")
        words = ("robomem", "doctor", "--config", "arm.yaml", "--wait", 0.5, "--json", "--snapshot", "s.png")
        with Command(tmp_path, ros.domain, *words) as doctor:
            assert doctor.wait() == 1, doctor.output
    faults = {f["subject"]: f["message"] for f in json.loads(doctor.output)["findings"] if not f["ok"]}
    for name in (COLOR, DEPTH, INFO, "/joint_states", "/arm/joint_trajectory", "/hand/joint_trajectory"):
        assert any(name in fault and "ROS_DOMAIN_ID" in fault for fault in faults.values()), name
    assert address in faults["policy"]
    assert {"model", "snapshot"} <= faults.keys()


@graph
def test_mistyped_topics_get_the_nearest_that_is_there(ros, expect):
    ros.spin(ArmServer(sound().robot))
    ros.spin(CameraServer())
    camera = {"color_topic": "/camera/color/image_raw", "info_topic": DEPTH}
    expect(
        sound(camera=camera, trajectory_topic="/arms/joint_trajectory", joint_states_topic="/joint_state"),
        {
            "joint states": "did you mean /joint_states?",
            "arm controller": "did you mean /arm/joint_trajectory?",
            "front color_topic": f"did you mean {COLOR}?",
            "front info_topic": "is a sensor_msgs/msg/Image, not a sensor_msgs/msg/CameraInfo",
        },
    )


@graph
def test_a_state_topic_is_never_taken_for_the_place_of_commands(ros, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(ros.domain))
    listener = ArmServer(sound(joint_states_topic="/elsewhere").robot)
    for topic in ("/arm/joint_states", "/robot/joint_command"):  # a viewer's, and the driver's
        listener.create_subscription(JointState, topic, lambda _: None, 1)
    ros.spin(listener)
    hand = {"trajectory_topic": None, "target_topic": "/joint_states"}
    config = sound(hand, trajectory_topic=None, target_topic="/arm/joint_target")
    for wait_s in (0.5, 5, 20):  # a busy machine hears late
        said = {each.subject: each.message for each in examine(config, tmp_path, "/robomem", wait_s)[1]}
        if "did you mean" in said["arm controller"]:
            break
    assert said["arm controller"].endswith("did you mean /robot/joint_command?")
    assert said["gripper"].startswith("/joint_states carries joint states")


@graph
def test_a_qos_mismatch_unaligned_depth_and_a_wrong_calibration(ros, expect):
    arm = ArmServer(sound(trajectory_topic="/other").robot)
    arm.create_subscription(JointTrajectory, "/arm/joint_trajectory", lambda _: None, LATCHED)
    ros.spin(arm)
    ros.spin(CameraServer(depth_frame="camera_depth_optical_frame"))
    raised = to_pose(transform((0, 0, 0.08), np.eye(3)) @ views()[0].camera_to_base)
    expect(
        sound(camera={"pose": raised}),
        {
            "arm controller": "QoS mismatch",
            "front frames": "align_depth.enable:=true",
            "front calibration": "80 mm above",
        },
    )


@graph
@pytest.mark.heavy
def test_a_calibration_that_is_shifted_along_the_table(ros, expect):
    ros.spin(ArmServer(sound().robot))
    ros.spin(CameraServer())
    shifted = to_pose(transform((0, 0.04, 0), np.eye(3)) @ views()[0].camera_to_base)
    expect(sound(camera={"pose": shifted}), {"front calibration": "mm from where the joints put it"})


@graph
def test_depth_of_another_shape_and_a_gripper_in_other_units(ros, expect):
    ros.spin(ArmServer(sound({"driver_scale": 2000.0}).robot))
    ros.spin(CameraServer(depth_size=(424, 240)))
    expect(sound(), {"joint states": "driver_scale", "front frames": "not aligned: it is 424x240"})


@graph
def test_publishers_that_disagree_are_named(ros, expect):
    ros.spin(ArmServer(sound().robot))
    ros.spin(CameraServer())
    ros.spin(Leftover("/joint_states", {"panda_joint2": 0.0}))
    expect(sound(), {"joint states": "from /arm_server (2 publishers) and /joint_state_publisher"})


@graph
def test_a_controller_that_would_judder_is_named(ros, expect):
    arm, _ = ros.spin(ArmServer(sound().robot)), ros.spin(CameraServer())
    arm.parameters["interpolate_from_desired_state"] = False
    expect(sound(), {"smooth motion": "/arm would make the arm judder; set `interpolate_from_desired_state"})


@graph
def test_actions_tf_and_moveit(ros, expect):
    served, camera = sound(gripper_action("parallel_gripper_command"), **ACTION), CameraServer()
    camera.broadcast_pose(base="base")
    for node in (ArmServer(served.robot), camera, MoveGroupServer(served.robot)):
        ros.spin(node)
    config = sound(gripper_action("gripper_command"), {"pose": None, "tf": True}, **ACTION)
    expect(
        config.but(executor=ExecutorConfig(kind="moveit", moveit={"group": "arm"})),
        {
            "gripper": "change action_type",
            "MoveIt": "set executor.moveit.group",
            "front frames": "TF does not lead from 'panda_link0'",
        },
    )
    expect(served.but(executor=ExecutorConfig(kind="moveit")), {})


@pytest.mark.parametrize(
    ("shift_m", "turn_deg", "words"),
    [
        ((0, 0, -0.02), 0, "20 mm below"),
        ((0, 0, 0.3), 0, "300 mm above"),
        ((0, 0, 0), 4, "tilts the table by 4"),
        ((0, 0, 0), 90, "optical frame"),
        ((3, 0, 0), 0, "too little of the workspace"),
    ],
)
def test_a_calibration_that_puts_the_table_in_the_wrong_place(shift_m, turn_deg, words):
    error = transform(shift_m, Rotation.from_euler("x", turn_deg, degrees=True).as_matrix())
    with pytest.raises(RobomemError, match=words):
        survey(frame_with(error @ views()[0].camera_to_base), sound().robot.workspace)


@pytest.mark.parametrize(
    ("home", "words"), [((0, -45, 0, -135, 0, 90, 45), "radians"), ((2, 0, 0, -1.5, 0, 1.5, 0), "outside")]
)
def test_a_home_that_the_guard_would_refuse(home, words):
    with pytest.raises(RobomemError, match=words):
        check_description(sound(home=home).robot)


@pytest.mark.parametrize("name", ["fr3", "ur5e_robotiq", "r1_lite"])
def test_a_real_arm_s_config_asks_before_each_skill(name):
    config = load_config(config_dir() / f"{name}.yaml")
    assert (config.supervisor.approve_each_skill, config.simulation) == (True, None)
