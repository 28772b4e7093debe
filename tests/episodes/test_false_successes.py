"""Tasks whose steps all work, though what the instruction meant is not so at the end."""

import pytest
import yaml

from rig import Rig, panda
from robomem.records import FrameSet
from robomem_sim.worlds.mujoco import props

BOWL = {"id": "bowl", "shape": "bowl", "color": "white", "position": [0.5, -0.15]}


def block(name, color, x, y):
    return {"id": name, "shape": "block", "color": color, "position": [x, y]}


def rig_for(folder, instruction, objects, goal, config=None, **keys):
    scenario = {"instruction": instruction, "objects": objects, "goal": goal, **keys}
    (folder / "scenario.yaml").write_text(yaml.safe_dump(scenario))
    return Rig(folder, folder / "scenario.yaml", config=config)


def test_a_bowl_that_is_refilled_is_emptied_again(tmp_path):
    objects = [BOWL, block("r", "red", 0.5, -0.15), block("g", "green", 0.5, 0.2)]
    refill = [{"when": ["on", "r", "table"], "move": "g", "to": "bowl"}]
    goal = [["on", "r", "table"], ["on", "g", "table"]]
    with rig_for(tmp_path, "Empty the bowl.", objects, goal, disturbances=refill) as rig:
        rig.run()
        rig.assert_success()


def test_a_counted_placement_that_is_undone_is_put_back_only_when_an_operator_says_so(table):
    undo = [{"when": ["pressed", "button"], "move": "red", "to": "table"}]
    instruction = "Put the red block on the tray once, then press the button."
    rig = table("red tray button", instruction=instruction, goal=[["on", "red", "tray"]], disturbances=undo)
    assert "would add to its count" in rig.run().reason
    rig.tell("retry")
    rig.play()
    rig.assert_success()


def test_a_drop_onto_the_target_of_a_count_goes_to_review(table):
    rig = table("red tray", instruction="Put the red block on the tray twice.", goal=[["on", "red", "tray"]])
    execute, gripper = rig.execute, rig.config.robot.gripper

    def drop_on_the_way_back(attempt, keep_going):
        if attempt.skill.kind == "place" and attempt.skill.target.entity_id == "table":
            rig.execute = execute
            rig.driver.grip(gripper.open_position, 0.05)
            for _ in range(10):
                rig.driver.wait()
        return execute(attempt, keep_going)

    rig.execute = drop_on_the_way_back
    task = rig.run()
    assert (task.status, task.reason.split(":")[0]) == ("review", "an accident may have added to a count")


@pytest.mark.parametrize("has_wrist_camera", [True, False])
def test_all_means_also_what_the_fixed_camera_cannot_see(tmp_path, has_wrist_camera):
    objects = [BOWL, block("near", "red", 0.5, 0.1), block("far", "red", 0.66, 0.4)]
    goal = [["inside", "near", "bowl"], ["inside", "far", "bowl"]]
    with rig_for(tmp_path, "Put all the red blocks in the bowl.", objects, goal) as rig:

        def half_blind(frames):
            front = frames.frames[0]
            front.depth_m[:, 240:] = 0
            looks_around = any(event.action_type == "look" for event in rig.history("skill_started"))
            if not looks_around:
                frames.frames[1].depth_m[:] = 0
            return FrameSet(frames.frames if has_wrist_camera else (front,), frames.joints)

        rig.tamper = half_blind
        task = rig.run()
        assert len(rig.history("observation")[0].entity_ids) == 3  # the bowl, one block and the table
        if has_wrist_camera:
            rig.assert_success()
        else:
            assert (task.status, task.reason.split(",")[0]) == (
                "review",
                "no camera has seen a part of the workspace",
            )


def test_a_pile_that_is_seen_as_one_thing_goes_to_review(tmp_path):
    pile = [block(f"r{index}", "red", 0.45 + 0.033 * index, 0.15) for index in range(3)]
    objects = [BOWL, *pile, block("alone", "red", 0.62, 0.0)]
    with rig_for(tmp_path, "Put all the red blocks in the bowl.", objects, [["inside", "r1", "bowl"]]) as rig:
        assert (rig.run().status == "succeeded") == rig.world.score().success


@pytest.mark.parametrize("is_jammed", [False, True])
def test_a_press_counts_only_if_the_button_is_seen_to_move(table, monkeypatch, is_jammed):
    # The fingers are said to be longer than they are, so by the joints alone they always go deep enough.
    robot = panda().robot
    longer = robot.but(gripper=robot.gripper.but(fingertip_m=robot.gripper.fingertip_m + 0.005))
    if is_jammed:
        monkeypatch.setattr(props, "BUTTON_TRAVEL_M", 1e-5)
    config = panda(robot=longer) if is_jammed else None
    rig = table("button", config, instruction="Press the button.", goal=[["pressed", "button"]])
    task = rig.run()
    assert (task.status, "not seen to move" in task.reason) == (
        ("review", True) if is_jammed else ("succeeded", False)
    )
