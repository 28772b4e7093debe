"""Mesh files keep their size, stance, colours and cavities, and bad ones are refused in one line."""

import math

import numpy as np
import pytest
import trimesh
from PIL import Image

from robomem.config import SimulationConfig
from robomem.errors import RobomemError
from robomem_sim.catalog import prepare

RED, BLUE = (220, 20, 20), (20, 20, 220)
CUP_MM = [(0, 0), (30, 0), (38, 70), (35, 70), (27, 4), (0, 4)]
SCAN = """
<mujoco>
  <asset>
    <mesh name="scan" file="scan.obj"/>
    <texture name="print" type="2d" file="print.png"/>
    <material name="print" texture="print"/>
  </asset>
  <worldbody><body><freejoint/>
    <geom type="mesh" mesh="scan" material="print" contype="0" conaffinity="0"/>
    <geom type="mesh" mesh="scan" group="3"/>
  </body></worldbody>
</mujoco>
"""


@pytest.fixture
def scans(tmp_path):
    """A finely meshed box, far from its origin, which is red towards -y and blue towards +y."""
    folder = tmp_path / "my scans"
    folder.mkdir()
    box = trimesh.creation.box((0.05, 0.12, 0.04)).subdivide_to_size(0.004)
    lines = ["mtllib scan.mtl", "usemtl print"]
    for x, y, z in box.vertices:
        lines += [f"v {x + 1} {y - 2} {z + 3}", f"vt 0.5 {0.5 + y / 0.13}"]
    lines += ["f " + " ".join(f"{n}/{n}" for n in face) for face in box.faces + 1]
    (folder / "scan.obj").write_text("\n".join(lines))
    (folder / "scan.mtl").write_text("newmtl print\nmap_Kd print.png\n")
    Image.fromarray(np.array([[BLUE] * 8] * 4 + [[RED] * 8] * 4, dtype=np.uint8)).save(folder / "print.png")
    (folder / "scan.xml").write_text(SCAN)
    return folder


def write_cup(path, scale=(1, 1, 1)):
    trimesh.creation.revolve(np.array(CUP_MM) / 1000).apply_scale(scale).export(path)


@pytest.mark.parametrize("file", ["my scans/scan.obj", "my scans/scan.xml", "my scans\\scan.xml"])
def test_a_scan_stands_as_its_file_has_it_with_its_print(scans, scenario_of, arm_in, file):
    scenario = scenario_of(a={"mesh": file, "position": [0.5, 0]})
    world = arm_in(scenario).world
    corners = world.bodies()["a"].corners
    assert corners.min(axis=0) == pytest.approx((0.475, -0.06, 0), abs=0.001)
    assert corners.max(axis=0) == pytest.approx((0.525, 0.06, 0.04), abs=0.001)
    assert len(scenario.objects[0].mesh.skin.faces) <= 400
    rgb = world.render()[0].rgb  # the front camera has +y on its right
    assert (rgb[118, 150, 0] > 150 > rgb[118, 150, 1], rgb[118, 170, 2] > 150 > rgb[118, 170, 1]) == (
        True,
        True,
    )


@pytest.mark.parametrize("flipped", [False, True])
def test_a_cup_from_a_file_is_hollow_whichever_way_the_file_has_it(tmp_path, scenario_of, arm_in, flipped):
    write_cup(tmp_path / "cup.STL", (1, 1, -1 if flipped else 1))
    cup = {"mesh": "cup.STL", "upside_down": flipped}
    arm = arm_in(scenario_of("goal: [[inside, a, cup]]", a={"mesh": "strawberry", "on": "cup"}, cup=cup))
    arm.wait(2)
    assert arm.world.score().faults == ()
    assert arm.where("a")[2] == pytest.approx(0.004, abs=0.001)


def test_a_bulge_that_a_scanner_left_inside_a_cup_stops_nothing(tmp_path, scenario_of, arm_in):
    outline_mm = [(0, 0), (36, 0), (36, 80), (32, 80), (32, 40), (15, 25), (32, 8), (32, 4), (0, 4)]
    trimesh.creation.revolve(np.array(outline_mm) / 1000).export(tmp_path / "cup.stl")
    arm = arm_in(scenario_of(a={"mesh": "cup.stl"}, b={"mesh": "strawberry", "on": "a"}))
    arm.wait(1)
    assert math.dist(arm.where("b"), arm.where("a")) < 0.012


def test_an_mjcf_of_plain_shapes_is_one_thing_whose_notch_stays_free(tmp_path, scenario_of):
    (tmp_path / "angle.xml").write_text("""
<mujoco><worldbody><geom type="plane" size="1 1 1"/><body>
  <geom type="box" size=".06 .02 .01" mass=".1"/>
  <geom type="cylinder" size=".015 .04" pos=".045 0 .05" mass=".1"/>
</body></worldbody></mujoco>""")
    mesh = scenario_of(a={"mesh": "angle.xml"}).objects[0].mesh
    assert (*mesh.extent, mesh.mass_kg) == pytest.approx((0.12, 0.04, 0.1, 0.2))
    true_m3 = 0.12 * 0.04 * 0.02 + math.pi * 0.015**2 * 0.08
    assert sum(trimesh.convex.convex_hull(part).volume for part in mesh.parts) < 1.3 * true_m3


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("gone.obj", None, r"there is no file .*gone\.obj"),
        ("mugg", None, "did you mean 'mug'"),
        ("cup.ply", b"ply", "give an MJCF"),
        ("empty.stl", b"", "has no surface"),
        ("noise.obj", bytes(range(256)), "cannot be read|has no surface"),
        ("cut.xml", b"<mujoco><worldbody>", "cannot be read"),
        ("lone.xml", SCAN.encode(), r"cannot be read .*scan\.obj"),
        ("flat.obj", b"v 0 0 0\nv .1 0 0\nv 0 .1 0\nf 1 2 3", "is flat"),
        ("mm.obj", b"v 0 0 0\nv 90 0 0\nv 0 90 0\nf 1 2 3", "is 90 m long.*scale it to metres"),
    ],
)
def test_a_bad_mesh_is_refused_in_one_line(tmp_path, scenario_of, file, content, message):
    if content is not None:
        (tmp_path / file).write_bytes(content)
    with pytest.raises(RobomemError, match=rf"mine\.yaml: objects\[0\]\.mesh: .*({message})") as refusal:
        scenario_of(a={"mesh": file})
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("file", ["scan.obj", "scan.xml"])
def test_a_missing_texture_is_named(scans, scenario_of, file):
    (scans / "print.png").unlink()
    with pytest.raises(RobomemError, match=r"cannot be read .*print\.png"):
        scenario_of(a={"mesh": str(scans / file)})


def test_gazebo_refuses_a_mesh_before_it_starts():
    with pytest.raises(
        RobomemError, match="'bowl' is a mesh, which Gazebo does not take; use --world mujoco"
    ):
        prepare(SimulationConfig(world="gazebo", scenario="household"))
