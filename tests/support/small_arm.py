"""A made-up arm of about an SO-101's size: five joints, a fixed finger and a hinged one."""

from robomem.config import SimulationConfig, load_config
from robomem_bringup import config_dir

# Each link: its parent, its joint's name, origin, axis and limit, and its boxes as middle and size.
# With all joints at zero the upper arm stands up, and the forearm and the hand point ahead.
_LINKS = {
    "turret": ("base", "pan", "0.03 0 0.03", "0 0 1", 2.0, [("0 0 0.03", "0.04 0.04 0.06")]),
    "upper_arm": ("turret", "lift", "0.03 0 0.09", "0 1 0", 1.7, [("0 0 0.06", "0.02 0.03 0.09")]),
    "forearm": ("upper_arm", "elbow", "0 0 0.12", "0 1 0", 1.7, [("0.065 0 0", "0.1 0.03 0.02")]),
    "wrist": ("forearm", "flex", "0.13 0 0", "0 1 0", 1.65, [("0.03 0 0", "0.04 0.03 0.03")]),
    "hand": (
        "wrist",
        "roll",
        "0.06 0 0",
        "1 0 0",
        2.8,
        [("0.02 0 0", "0.04 0.06 0.04"), ("0.072 -0.004 0", "0.07 0.008 0.014")],
    ),
    "jaw": ("hand", "grip", "0.025 0.028 0", "0 0 1", 1.0, [("0.048 0 0", "0.068 0.008 0.014")]),
}


def small_arm(folder, gripper=None, **robot):
    """The SO-101's config, with this arm in it."""
    parts = ['<robot name="small"><link name="base"/>']
    for link, (parent, joint, origin, axis, limit, boxes) in _LINKS.items():
        shapes = (
            f'<collision><origin xyz="{at}"/><geometry><box size="{size}"/></geometry></collision>'
            for at, size in boxes
        )
        parts.append(
            f'<link name="{link}">{"".join(shapes)}</link>'
            f'<joint name="{joint}" type="revolute"><parent link="{parent}"/><child link="{link}"/>'
            f'<origin xyz="{origin}"/><axis xyz="{axis}"/>'
            f'<limit lower="{-limit}" upper="{limit}" effort="10" velocity="10"/></joint>'
        )
    (folder / "small.urdf").write_text("".join(parts) + "</robot>")
    config = so101()
    hand = {"joint": "grip", "closed_position": -0.29, "open_position": 0.5, "fixed_finger": "+y"} | (
        gripper or {}
    )
    settings = {
        "urdf": str(folder / "small.urdf"),
        "tool_link": "hand",
        "tool_offset": {"position": (0.1, 0, 0), "orientation": (0.7071, 0, 0.7071, 0)},
        "joints": ("pan", "lift", "elbow", "flex", "roll"),
        "home": (0.0, -0.5, 0.15, 1.45, 0.0),
        "gripper": config.robot.gripper.but(**hand),
    }
    return config.but(robot=type(config.robot).model_validate(config.robot.model_dump() | settings | robot))


def so101():
    return load_config(config_dir() / "so101.yaml").but(simulation=SimulationConfig(clock="stepped"))
