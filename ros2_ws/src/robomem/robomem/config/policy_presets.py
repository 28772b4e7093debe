"""The mappings of published checkpoints, as a user would write them under `policy.mapping`."""

from typing import Any

_DROID: dict[str, Any] = {
    "protocol": "openpi",
    "cameras": {"observation/exterior_image_1_left": 0, "observation/wrist_image_left": 1},
    "image_size": [224, 224],
    "state": {"observation/joint_position": ["joints"], "observation/gripper_position": ["gripper"]},
    "actions": {"actions": ["joints", "gripper"]},
    "rate_hz": 15,
    "steps": 8,
    "gripper_state": {"open": 0, "closed": 1},
    "gripper_action": {"open": 0, "closed": 1},
}

PRESETS: dict[str, dict[str, Any]] = {
    # A "velocity" of 1 puts DROID's target 0.2 rad ahead of the measured joint. Its soft controller covers
    # 31% to 52% of that before the next step, whereas this arm goes all the way.
    "droid": _DROID | {"step_rad": 0.085},
    "droid_jointpos": _DROID,
    "robomme": {
        "protocol": "openpi",
        "cameras": {"observation/image": 0, "observation/wrist_image": 1},
        "image_size": [256, 256],
        "state": {"observation/state": ["joints", "gripper"]},
        "actions": {"actions": ["joints", "gripper"]},
        "rate_hz": 20,
        "steps": 16,
        "gripper_state": {"open": 0.04, "closed": 0},  # one finger of a Panda, in metres
        "gripper_action": {"open": 1, "closed": -1},
        "prompt_keys": ["prompt", "simple_subgoal"],
        "pointed_prompt_keys": ["grounded_subgoal"],
        "reset": True,
        "wording": {"pick_and_place": None},  # its subgoals are one grasp or one release each
    },
    "droid_franka": {
        "protocol": "g05",
        "embodiment": "Droid_Franka",
        "cameras": {"exterior_image": 0, "wrist_image": 1, "dummy_wrist_right": None},
        "state": {"right_arm": ["joints"], "right_gripper": ["gripper"]},
        "actions": {"right_arm": ["joints"], "right_gripper": ["gripper"]},
        "rate_hz": 15,
        "gripper_state": {"open": 1, "closed": 0},  # the reverse of DROID's own
        "gripper_action": {"open": 1, "closed": 0},
    },
    "r1_lite": {
        "protocol": "g05",
        "embodiment": "galaxea_r1lite",
        "cameras": {"head_rgb": 0, "right_wrist_rgb": 1, "left_wrist_rgb": None},
        "state": {
            "left_arm": [0, 0, 0, 0, 0, 0],  # folded away; the executor drives one arm
            "left_gripper": [0],
            "right_arm": ["joints"],
            "right_gripper": ["gripper"],
        },
        "actions": {"right_arm": ["joints"], "right_gripper": ["gripper"]},
        "rate_hz": 15,
        "gripper_state": {"open": 100, "closed": 0},
        "gripper_action": {"open": 100, "closed": 0},
        "binary_gripper": False,
    },
}

DEFAULT_PRESETS = {"openpi": "droid", "g05": "droid_franka"}
