"""Builds the table, its light and camera, the things on it and the person's hands in an SDF world."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import cv2
import numpy as np
import trimesh
from numpy.typing import NDArray

from robomem.robot.transforms import transform
from robomem_sim import things
from robomem_sim.patterns import pattern, wood_grain
from robomem_sim.scene import SceneConditions
from robomem_sim.things import Dimensions, Point, SimThing
from robomem_sim.worlds.gazebo import sdf
from robomem_sim.worlds.gazebo.sdf import add

Part = dict[str, Any]  # a pose and a geometry

_AMBIENT, _DIRECT = 0.62, 0.38
_ROUND_SIDES = 32
_CLEAR_M = 0.0004  # parts that need not touch the table keep off it: each contact costs the solver time


def add_set(world: Element, scene: SceneConditions, folder: Path) -> None:
    strength = scene.light_strength**2
    add(world, "scene", {"ambient": (*3 * [_AMBIENT * strength], 1), "shadows": "false", "grid": "false"})
    sun = {"direction": scene.light_direction, "diffuse": (*3 * [_DIRECT * strength], 1)}
    add(
        world,
        "light",
        sun | {"specular": (0, 0, 0, 1), "cast_shadows": "false"},
        name="sun",
        type="directional",
    )
    look = sdf.paint(things.TABLE_RGB)
    if scene.switches.wood_grain:
        look = _printed(np.tile(wood_grain(scene.seed), (2, 2, 1)), folder / "wood.png")
    table = _static(world, "table", (0, 0, 0, 0, 0, 0))
    _add_visuals(table, [_box((0.45, 0, -0.02), (1.8, 2.2, 0.04))], look)
    _add_collisions(table, [_box((0.75, 0, -0.1), (1.2, 2.2, 0.2))])  # clear of the robot's base
    placed = transform(scene.camera_position, scene.camera_rotation() @ sdf.OPTICAL_TO_SENSOR.T)
    sdf.add_camera(_static(world, "front", sdf.pose(placed)), "front", front_fovy_deg(scene))


def front_fovy_deg(scene: SceneConditions) -> float:
    return scene.camera_fovy_deg(sdf.IMAGE_SIZE[0] / sdf.IMAGE_SIZE[1])


def add_thing(world: Element, name: str, thing: SimThing, scene: SceneConditions, folder: Path) -> None:
    """Add a thing as a model whose origin is its middle."""
    size, mass = thing.size, thing.mass_kg
    model = add(
        world, "model", {"pose": (*thing.middle, math.pi * thing.upside_down, 0, thing.yaw)}, name=name
    )
    inertia = dict(zip(("ixx", "iyy", "izz"), thing.inertia, strict=True))
    link = add(model, "link", {"inertial": {"mass": mass, "inertia": inertia}}, name="body")
    solid = drawn = list(_solid_parts(thing.shape, size))
    if thing.profile:
        mesh = trimesh.creation.revolve(np.array(thing.profile), sections=_ROUND_SIDES)
        mesh.export(folder / f"{name}.stl")
        drawn = [{"geometry": {"mesh": {"uri": folder / f"{name}.stl"}}}]
    look = sdf.paint(things.RGB[thing.color])
    if size.patterned:
        look = _printed(pattern(thing, scene.seed), folder / f"{name}.png")
    _add_collisions(link, solid)
    _add_visuals(link, drawn, look)
    if thing.shape == "button":
        add(link, "gravity", "false")
        spring = {"spring_stiffness": 400, "damping": 5}
        axis = {"xyz": (0, 0, 1), "limit": {"lower": -things.BUTTON_TRAVEL_M, "upper": 0}, "dynamics": spring}
        add(
            model,
            "joint",
            {"parent": "world", "child": "body", "axis": axis},
            name="travel",
            type="prismatic",
        )


def add_card(world: Element, name: str, card: SimThing) -> None:
    """Add a cue card, which is moved by its underside and touches nothing."""
    side, height = 2 * card.size.half_width, card.size.height
    link = _static(world, name, (*things.OUT_OF_SIGHT, 0, 0, 0))
    _add_visuals(link, [_box((0, 0, height / 2), (side, side, height))], sdf.paint(things.RGB[card.color]))


def add_hand(world: Element, name: str, *, forearm: bool = False) -> None:
    """Add a person's hand, with its wrist towards y. It is moved by its underside and touches nothing."""
    width, length, height = things.HAND_SIZE_M
    parts = [_box((0, length / 4, height / 2), (width, length / 2, height))]
    for x in np.linspace(height - width, width - height, 4) / 2:
        parts.append(_cylinder((x, -length / 4, height / 2), height / 2, length / 2, roll=math.pi / 2))
    if forearm:
        parts.append(_cylinder((0, 0.23, 0.05), 0.034, 0.38, roll=math.pi / 2 + 0.12))
    _add_visuals(_static(world, name, (*things.OUT_OF_SIGHT, 0, 0, 0)), parts, sdf.paint(things.SKIN_RGB))


def _solid_parts(shape: str, size: Dimensions) -> Iterator[Part]:
    length, width, top, wall = size.half_length, size.half_width, size.height / 2, size.wall
    floor, square = (0, 0, size.floor / 2 - top), width * math.sqrt(2)
    if shape in ("block", "box"):
        yield _box((0, 0, 0), (2 * length, 2 * width, size.height))
    elif shape == "can":
        yield _cylinder((0, 0, 0), width, size.height)
    elif shape == "button":  # its foot is left out, so that it can sink into the table
        yield _box((0, 0, top / 2), (square, square, top))
    elif shape == "bowl":
        yield _box(floor, (square, square, size.floor))
        yield _box(floor, (square, square, size.floor - 2 * _CLEAR_M), math.pi / 4)
        yield from _round_wall(size, 20, size.floor / 2)
    elif shape == "cup":
        yield _box((0, 0, top - wall), (square, square, 2 * wall))
        yield from _round_wall(size, 12, _CLEAR_M)
        for angle in np.arange(4) * math.tau / 4:
            foot = (
                (width - wall / 2) * math.cos(angle),
                (width - wall / 2) * math.sin(angle),
                wall / 2 - top,
            )
            yield {"pose": (*foot, 0, 0, 0), "geometry": {"sphere": {"radius": wall / 2}}}
    else:
        yield _box(floor, (2 * length, 2 * width, size.floor))
        rise = size.height - size.floor
        for side in (-1, 1):
            yield _box((side * (length - wall / 2), 0, size.floor / 2), (wall, 2 * width, rise))
            yield _box((0, side * (width - wall / 2), size.floor / 2), (2 * length, wall, rise))


def _round_wall(size: Dimensions, sides: int, lowest: float) -> Iterator[Part]:
    radius, chord = size.half_width - size.wall / 2, 2 * size.half_width * math.tan(math.pi / sides)
    for angle in np.arange(sides) * math.tau / sides:
        middle = (radius * math.cos(angle), radius * math.sin(angle), lowest / 2)
        yield _box(middle, (size.wall, chord, size.height - lowest), angle)


def _box(middle: Point, size: Point, yaw: float = 0.0) -> Part:
    return {"pose": (*middle, 0, 0, yaw), "geometry": {"box": {"size": size}}}


def _cylinder(middle: Point, radius: float, length: float, roll: float = 0.0) -> Part:
    return {"pose": (*middle, roll, 0, 0), "geometry": {"cylinder": {"radius": radius, "length": length}}}


def _static(world: Element, name: str, pose: tuple[float, ...]) -> Element:
    return add(add(world, "model", {"static": "true", "pose": pose}, name=name), "link", name="body")


def _add_collisions(link: Element, parts: list[Part]) -> None:
    for number, part in enumerate(parts):
        add(link, "collision", part, name=f"solid_{number}")


def _add_visuals(link: Element, parts: list[Part], look: dict[str, Any]) -> None:
    for number, part in enumerate(parts):
        add(link, "visual", part | {"material": look, "cast_shadows": "false"}, name=f"drawn_{number}")


def _printed(rgb: NDArray[np.uint8], path: Path) -> dict[str, Any]:
    cv2.imwrite(str(path), rgb[..., ::-1])
    return sdf.paint((1, 1, 1)) | {"pbr": {"metal": {"albedo_map": path, "metalness": 0, "roughness": 1}}}
