"""A value in the wrong unit or of the wrong type is refused with its key, its cause and its mend."""

import copy
import sys
from functools import reduce
from operator import getitem

import pytest

from robomem.config import Config, load_config
from robomem.errors import RobomemError
from robomem.files import validate
from robomem_bringup import config_dir

FULL = load_config(config_dir() / "r1_lite.yaml").model_dump(mode="json")  # it has the most keys
MM_BOX = {"min": [150, -500, 0], "max": [820, 500, 700]}


def with_value(path, value):
    document = copy.deepcopy(FULL)
    reduce(getitem, path[:-1], document)[path[-1]] = value
    return validate(Config, document, "arm.yaml")


def numbers_in(value, path=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from numbers_in(inner, (*path, key))
    elif type(value) in (int, float):
        yield path


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("robot.approach_speed_m_s", 450, "450 m/s is beyond the limit of 3 m/s; give metres a second"),
        ("robot.approach_speed_m_s", 10, "centimetres"),
        ("robot.workspace", MM_BOX, "820 m is beyond the limit of 10 m; give metres, not millimetres"),
        ("robot.workspace", {"min": [15, -50, 0], "max": [40, 45, 30]}, "-50 m"),
        ("robot.speed_fraction", 80, "such as 0.25 for 25%"),
        ("robot.max_step_rad", 15, "radians, not degrees"),
        ("robot.home", [0, 70, -57, 70, 0, 0], "radians, not degrees"),
        ("robot.stale_after_s", 500, "seconds, not milliseconds"),
        ("robot.tool_offset", {"position": [0, 0, 14.5]}, "metres"),
        ("robot.attachments", [{"link": "hand", "box": MM_BOX}], "metres"),
        ("robot.gripper.open_width_m", 8, "metres"),
        ("robot.gripper.fingertip_m", 0.95, "metres"),
        ("robot.gripper.open_position", 100, "driver_scale"),
        ("robot.gripper.closed_position", 45, "radians"),
        ("executor.moveit.planning_time_s", 2000, "milliseconds"),
        ("policy.timeout_s", 10_000, "milliseconds"),
        ("policy.warm_up_s", 180_000, "milliseconds"),
        ("policy.mapping.step_rad", 11, "degrees"),
        ("policy.mapping.joint_unit_rad", 57.3, "0.01745 for degrees"),
        ("planner.task_note", False, "put text in quotes"),
        ("recording.watch_radius_px", True, "give a number"),
    ],
)
def test_a_value_in_another_unit(key, value, words):
    with pytest.raises(RobomemError, match=f"^arm.yaml: {key}.*{words}[^\n]*$"):
        with_value(key.split("."), value)


def test_a_camera_s_pose_in_millimetres():
    with pytest.raises(RobomemError, match=r"cameras\[1\]: 70 m .* give pose.position in metres"):
        with_value(("cameras", 1, "pose", "position"), [-50, 0, 70])


@pytest.mark.parametrize("switch", [True, False])
def test_no_number_anywhere_may_be_a_boolean(switch):
    paths = list(numbers_in(FULL))
    assert {"robot", "cameras", "supervisor", "planner", "recording", "policy"} <= {path[0] for path in paths}
    for path in paths:
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
        with pytest.raises(RobomemError) as refusal:
            with_value(path, switch)
        assert str(refusal.value).startswith(f"arm.yaml: {key}: yes, no,")
        assert str(refusal.value).endswith("give a number")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("robot.speed_fraction", 1),
        ("robot.approach_speed_m_s", 2),
        ("robot.workspace", {"min": [-5, -5, -1], "max": [5, 5, 3]}),
        ("robot.home", [-6.28, 6.28, 0, 0, 0, 0]),
        ("robot.stale_after_s", 120),
        ("robot.stale_after_s", sys.float_info.max),  # as in a replay's folder
        ("executor.dry_run", True),
    ],
)
def test_a_large_but_sane_value_loads(key, value):
    with_value(key.split("."), value)


@pytest.mark.parametrize("path", sorted(config_dir().glob("*.yaml")), ids=lambda path: path.stem)
def test_a_shipped_config_loads_again_as_it_is_saved(path, tmp_path):
    load_config(str(path)).save(str(tmp_path / "saved.yaml"))
    assert load_config(tmp_path / "saved.yaml") == load_config(path)
