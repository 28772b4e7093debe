"""Builds the table, the things on it and the person's hands in a MuJoCo model."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from robomem_sim import drawers
from robomem_sim.meshes.mesh import Mesh
from robomem_sim.patterns import pattern, wood_grain
from robomem_sim.scene import SceneConditions
from robomem_sim.things import (
    BUTTON_TRAVEL_M,
    DRAWER_TRAVEL_M,
    HAND_SIZE_M,
    OUT_OF_SIGHT,
    RGB,
    SKIN_RGB,
    TABLE_RGB,
    Dimensions,
    SimThing,
)
from robomem_sim.worlds.mujoco.contacts import INTANGIBLE, UNDRAWN_GROUP, Layer, solid, uneven

_BOX, _CYLINDER = mujoco.mjtGeom.mjGEOM_BOX, mujoco.mjtGeom.mjGEOM_CYLINDER
_BUTTON_N_M = 400.0
_RUNNERS_N, _RUNNERS_N_S_M = 2.0, 5.0  # a drawer's friction and damping
_DRAWER_PLAY_M = 0.002  # between its front and its cabinet
_TABLE_MIDDLE, _TABLE_HALF_SIZE = (0.45, 0.0, -0.02), (0.9, 1.1, 0.02)
_ROUND_SIDES = 32


def yaw_quaternion(yaw: float) -> tuple[float, float, float, float]:
    return math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2)


def add_table(spec: mujoco.MjSpec, scene: SceneConditions) -> None:
    plane = mujoco.mjtGeom.mjGEOM_PLANE
    spec.worldbody.add_geom(type=plane, size=(1, 1, 1), group=UNDRAWN_GROUP, **solid(Layer.TABLE))
    top = spec.worldbody.add_geom(type=_BOX, pos=_TABLE_MIDDLE, size=_TABLE_HALF_SIZE, **INTANGIBLE)
    if not scene.switches.wood_grain:
        top.rgba = (*TABLE_RGB, 1)
        return
    _add_material(spec, "wood", wood_grain(scene.seed), mujoco.mjtTexture.mjTEXTURE_2D).texrepeat = (2, 2)
    top.material = "wood"


def add_thing(spec: mujoco.MjSpec, thing: SimThing, scene: SceneConditions) -> mujoco.MjsBody:
    """Add a thing as a body whose origin is its middle."""
    size = thing.size
    body = spec.worldbody.add_body(pos=thing.middle, quat=thing.quaternion)
    half = (size.half_length, size.half_width, size.height / 2)
    if thing.shape == "drawer":
        for part in (body, _add_drawer(body, thing)):
            _paint(spec, part, thing, scene.seed)
        return body
    if thing.mesh:
        _add_mesh(spec, body, thing.mesh)
    elif thing.shape in ("block", "box"):
        body.add_geom(type=_BOX, size=half, **solid(Layer.BLOCK))
    elif thing.shape == "can":
        body.add_geom(type=_CYLINDER, size=(*half[1:], 0), **solid(Layer.BLOCK))
    elif thing.shape == "tray":
        _add_tray(body, size)
    elif thing.shape in ("basket", "bin"):
        _add_basket(body, size)
    elif thing.shape == "bowl":
        _add_bowl(body, size)
    elif thing.shape == "cup":
        _add_cup(body, size)
    else:
        body.add_geom(type=_CYLINDER, size=(*half[1:], 0), group=UNDRAWN_GROUP, **solid(Layer.BUTTON))
    if thing.profile:
        _draw_round(spec, body, thing.profile)
    if not thing.mesh:
        _paint(spec, body, thing, scene.seed)
    body.explicitinertial = True
    body.mass = thing.mass_kg
    body.ipos = thing.mesh.center_of_mass if thing.mesh else (0, 0, 0)
    body.inertia = thing.inertia
    if thing.shape == "button":
        body.gravcomp = 1.0
        slide = mujoco.mjtJoint.mjJNT_SLIDE
        joint = body.add_joint(type=slide, axis=(0, 0, 1), range=(-BUTTON_TRAVEL_M, 0), armature=0.2)
        joint.stiffness[0], joint.damping[0] = _BUTTON_N_M, 20.0
        stop = solid(Layer.BUTTON)
        joint.solref_limit, joint.solimp_limit = stop["solref"], stop["solimp"]
    else:
        body.add_freejoint()
    return body


def add_card(spec: mujoco.MjSpec, card: SimThing) -> mujoco.MjsBody:
    """Add a cue card, which is moved by its underside and touches nothing."""
    body = spec.worldbody.add_body(mocap=True, pos=OUT_OF_SIGHT, quat=yaw_quaternion(card.yaw))
    half = (card.size.half_width, card.size.half_width, card.size.height / 2)
    body.add_geom(type=_BOX, pos=(0, 0, half[2]), size=half, rgba=(*RGB[card.color], 1), **INTANGIBLE)
    return body


def add_hand(spec: mujoco.MjSpec, side: int = 1, *, forearm: bool = False) -> mujoco.MjsBody:
    """Add a person's hand, with its wrist towards y times `side`. It touches nothing."""
    body = spec.worldbody.add_body(
        mocap=True, pos=OUT_OF_SIGHT, quat=yaw_quaternion((1 - side) * math.pi / 2)
    )
    width, length, height = HAND_SIZE_M
    skin = {"rgba": (*SKIN_RGB, 1), **INTANGIBLE}
    body.add_geom(
        type=_BOX, pos=(0, length / 4, height / 2), size=(width / 2, length / 4, height / 2), **skin
    )
    radius, capsule = height / 2, mujoco.mjtGeom.mjGEOM_CAPSULE
    for x in np.linspace(radius - width / 2, width / 2 - radius, 4):
        ends = (x, 0, radius, x, radius - length / 2, radius)
        body.add_geom(type=capsule, fromto=ends, size=(radius, 0, 0), **skin)
    if forearm:
        body.add_geom(type=capsule, fromto=(0, 0.07, 0.03, 0, 0.4, 0.07), size=(0.034, 0, 0), **skin)
    return body


def _paint(spec: mujoco.MjSpec, body: mujoco.MjsBody, thing: SimThing, seed: int) -> None:
    if not thing.size.patterned:
        for geom in body.geoms:
            geom.rgba = (*RGB[thing.color], 1)
        return
    name = f"print {len(spec.textures)}"
    _add_material(spec, name, pattern(thing, seed), mujoco.mjtTexture.mjTEXTURE_CUBE)
    for geom in body.geoms:
        geom.material = name


def _add_mesh(spec: mujoco.MjSpec, body: mujoco.MjsBody, mesh: Mesh) -> None:
    name, skin, kind = f"mesh {len(spec.meshes)}", mesh.skin, mujoco.mjtGeom.mjGEOM_MESH
    contact = solid(Layer.BLOCK) if mesh.cavity else uneven()
    for number, part in enumerate(mesh.parts):
        spec.add_mesh(name=f"{name} part {number}", uservert=part.ravel())
        body.add_geom(type=kind, meshname=f"{name} part {number}", group=UNDRAWN_GROUP, **contact)
    spec.add_mesh(
        name=name,
        uservert=skin.vertices.ravel(),
        userface=skin.faces.ravel(),
        usertexcoord=skin.texture_coordinates.ravel(),
        userfacetexcoord=np.arange(skin.faces.size),
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,  # a scan need not be closed
    )
    body.add_geom(type=kind, meshname=name, material=name, **INTANGIBLE)
    _add_material(spec, name, skin.picture, mujoco.mjtTexture.mjTEXTURE_2D)


def _add_material(
    spec: mujoco.MjSpec, name: str, picture: NDArray[np.uint8], kind: mujoco.mjtTexture
) -> mujoco.MjsMaterial:
    height, width, channels = picture.shape
    texture = spec.add_texture(name=name, type=kind, width=width, height=height, nchannel=channels)
    texture.data = picture.tobytes()
    material = spec.add_material(name=name)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    return material


def _add_drawer(cabinet: mujoco.MjsBody, thing: SimThing) -> mujoco.MjsBody:
    """Build the cabinet, and return the child that slides. That has its origin in the tray's middle."""
    size, tray, kind = thing.size, drawers.tray_of(thing), solid(Layer.DISH)
    length, width, height, wall = size.half_length, size.half_width, size.height / 2, size.wall / 2
    cabinet.add_geom(type=_BOX, pos=(0, 0, height - wall), size=(length, width, wall), **kind)
    cabinet.add_geom(type=_BOX, pos=(wall - length, 0, 0), size=(wall, width, height), **kind)
    for side in (-1, 1):
        cabinet.add_geom(type=_BOX, pos=(0, side * (width - wall), 0), size=(length, wall, height), **kind)

    middle = np.subtract(tray.middle, thing.middle) @ thing.rotation
    body = cabinet.add_body(pos=middle, explicitinertial=True, mass=thing.mass_kg, inertia=thing.inertia)
    _add_basket(body, tray.size)
    face, table = length - middle[0], -tray.middle[2]
    half = np.array([drawers.FRONT_M / 2, width - size.wall, drawers.CEILING_M / 2])
    play = (0, _DRAWER_PLAY_M, _DRAWER_PLAY_M)
    body.add_geom(type=_BOX, pos=(face - half[0], 0, table + half[2]), size=half - play, **kind)
    x, y, z = face + drawers.HANDLE_OUT_M, drawers.HANDLE_LENGTH_M / 2, table + drawers.HANDLE_UP_M
    rod = {"type": mujoco.mjtGeom.mjGEOM_CAPSULE, "size": (drawers.HANDLE_RADIUS_M, 0, 0), **kind}
    for ends in ((x, -y, z, x, y, z), (face, -y, z, x, -y, z), (face, y, z, x, y, z)):
        body.add_geom(fromto=ends, **rod)

    joint = body.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(1, 0, 0), range=(0, DRAWER_TRAVEL_M))
    joint.frictionloss, joint.damping[0] = _RUNNERS_N, _RUNNERS_N_S_M
    joint.solref_limit, joint.solimp_limit = kind["solref"], kind["solimp"]
    return body


def _add_basket(body: mujoco.MjsBody, size: Dimensions) -> None:
    length, width, height, wall = size.half_length, size.half_width, size.height / 2, size.wall / 2
    boxes = [((0.0, 0.0, size.floor / 2 - height), (length, width, size.floor / 2))]
    for side in (-1, 1):
        boxes.append(((side * (length - wall), 0.0, size.floor / 2), (wall, width, height - size.floor / 2)))
        boxes.append(((0.0, side * (width - wall), size.floor / 2), (length, wall, height - size.floor / 2)))
    for middle, half in boxes:
        body.add_geom(type=_BOX, pos=middle, size=half, **solid(Layer.DISH))


def _add_tray(body: mujoco.MjsBody, size: Dimensions) -> None:
    half = (size.half_width, size.half_width, size.floor / 2)
    body.add_geom(type=_BOX, pos=(0, 0, (size.floor - size.height) / 2), size=half, **solid(Layer.DISH))
    _add_walls(body, size, 4, size.floor, solid(Layer.DISH))


def _add_bowl(body: mujoco.MjsBody, size: Dimensions) -> None:
    undrawn = {"group": UNDRAWN_GROUP, **solid(Layer.DISH)}
    # Two crossed squares make the floor: boxes rest on boxes more steadily than on a cylinder.
    half = (size.half_width / math.sqrt(2), size.half_width / math.sqrt(2), size.floor / 2)
    middle = (0, 0, (size.floor - size.height) / 2)
    for yaw in (0, math.pi / 4):
        body.add_geom(type=_BOX, pos=middle, quat=yaw_quaternion(yaw), size=half, **undrawn)
    _add_walls(body, size, 20, size.floor / 2, undrawn)


def _add_cup(body: mujoco.MjsBody, size: Dimensions) -> None:
    outer, top = size.half_width, size.height / 2
    body.add_geom(type=_CYLINDER, size=(outer, top, 0), group=UNDRAWN_GROUP, **solid(Layer.CUP))
    undrawn = {"group": UNDRAWN_GROUP, **solid(Layer.CUP_WALL)}
    _add_walls(body, size, 10, 0.0, undrawn)
    lid = (outer / math.sqrt(2), outer / math.sqrt(2), size.wall)
    body.add_geom(type=_BOX, pos=(0, 0, top - size.wall), size=lid, **undrawn)


def _add_walls(
    body: mujoco.MjsBody, size: Dimensions, sides: int, lowest: float, kind: dict[str, Any]
) -> None:
    radius = size.half_width - size.wall / 2
    half = (size.wall / 2, size.half_width * math.tan(math.pi / sides), (size.height - lowest) / 2)
    for angle in np.linspace(0, math.tau, sides, endpoint=False):
        middle = (radius * math.cos(angle), radius * math.sin(angle), lowest / 2)
        body.add_geom(type=_BOX, pos=middle, quat=yaw_quaternion(angle), size=half, **kind)


def _draw_round(spec: mujoco.MjSpec, body: mujoco.MjsBody, outline: Sequence[tuple[float, float]]) -> None:
    """Spins (radius, z) points, listed anticlockwise, about z. Bands share no vertex, so edges stay sharp."""
    angles = np.linspace(0, math.tau, _ROUND_SIDES, endpoint=False)
    vertices: list[tuple[float, float, float]] = []
    faces: list[tuple[int, int, int]] = []
    for start, end in pairwise(outline):
        first = len(vertices)
        vertices += [
            (r * math.cos(angle), r * math.sin(angle), z) for r, z in (start, end) for angle in angles
        ]
        for side in range(_ROUND_SIDES):
            here, beside = first + side, first + (side + 1) % _ROUND_SIDES
            if start[0]:
                faces.append((here, beside, beside + _ROUND_SIDES))
            if end[0]:
                faces.append((here, beside + _ROUND_SIDES, here + _ROUND_SIDES))
    name = f"round {len(spec.meshes)}"
    spec.add_mesh(name=name, uservert=np.ravel(vertices), userface=np.ravel(faces), smoothnormal=True)
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, **INTANGIBLE)
