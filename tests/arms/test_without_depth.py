"""What is left when the cameras measure no depth."""

from dataclasses import replace

from paper_arm import attempt
from rig import Rig
from robomem.records import Pose, Skill, Target
from robomem.robot.pinhole import depth_of_plane, pixel_of, point_at

SCENARIO = """
instruction: Put the red block on the tray.
objects:
  - {id: red, shape: block, color: red, position: [0.5, 0.0]}
  - {id: tray, shape: tray, color: grey, position: [0.5, 0.3]}
goal: [["on", red, tray]]
"""


def test_nothing_is_tracked_but_a_block_is_picked_at_its_pixel(tmp_path):
    seen = []

    def without_depth(frames):
        flat = tuple(replace(f, depth_m=depth_of_plane(f, 0.0), has_depth=False) for f in frames.frames)
        seen.append(flat[0])
        return replace(frames, frames=flat)

    (scenario := tmp_path / "scenario.yaml").write_text(SCENARIO)
    with Rig(tmp_path, scenario) as rig:
        rig.tamper = without_depth
        rig.execute(attempt(Skill(kind="wait", duration_s=1.0)), lambda: True)
        assert rig.observer.entities == ()
        point = point_at(seen[-1], pixel_of(seen[-1], rig.world.bodies()["red"].middle))
        skill = rig.ground(Skill(kind="pick", target=Target(pose=Pose(position=point)))).skill
        assert not rig.execute(attempt(skill), lambda: True).error_code
        assert rig.world.bodies()["red"].middle[2] > 0.1
