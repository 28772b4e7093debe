"""Clips of shell games and colour cues, each with its right answer: drawn in 2D, or from the simulator."""

import math
from itertools import pairwise
from typing import NamedTuple

import av
import cv2
import numpy as np

from rig import panda
from robomem_sim.scenario import load_scenario
from robomem_sim.world import RobotSpec
from robomem_sim.worlds.mujoco import MujocoWorld

COLORS = {
    "red": (215, 40, 40),
    "orange": (240, 135, 25),
    "yellow": (238, 215, 40),
    "green": (45, 165, 70),
    "blue": (45, 90, 220),
    "purple": (140, 60, 190),
    "white": (240, 240, 240),
    "black": (25, 25, 28),
}
_TABLES = ((150, 111, 72), (196, 170, 130), (120, 125, 130), (38, 92, 60), (205, 205, 200), (52, 56, 70))
_WALLS = ((210, 214, 220), (160, 180, 200), (70, 72, 80), (222, 205, 180))
_SIZES = ((320, 240), (480, 270), (640, 360), (400, 400))


class Clip(NamedTuple):
    pictures: object  # an iterable of RGB
    rate: int
    answer: object  # the cup's number from the left and the count of cups, or the colours


def write(path, clip, crf=28):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("h264", rate=clip.rate, options={"crf": str(crf), "preset": "veryfast"})
        for index, picture in enumerate(clip.pictures):
            if index == 0:
                stream.height, stream.width = picture.shape[:2]
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        file.mux(stream.encode())
    return path


def simulated(name, seed, *, vary_scene=False):
    """The front camera during a scenario's show. The answer is read from the choreography."""
    scenario = load_scenario(name, seed, vary_scene=vary_scene)
    robot, show = panda().robot, scenario.show
    world, pictures = MujocoWorld(scenario, RobotSpec.of(robot)), []
    world.start_show()
    while not world.score().show_over:
        world.advance(0.1, lambda _: {})
        pictures.append((front := world.render()[0]).rgb)
    world.close()
    if show.cards:
        return Clip(pictures, 10, [card.color for card in show.cards])
    columns = {}
    for cup in (thing for thing in scenario.objects if thing.shape == "cup"):
        place = show.tracks[cup.id].points[-1] if cup.id in show.tracks else cup.position
        x, _, z, _ = np.linalg.inv(front.camera_to_base) @ [*place, 1]
        columns[cup.id] = x / z
    return Clip(pictures, 10, (sorted(columns, key=columns.get).index("cup1") + 1, len(columns)))


def drawn_cups(seed, *, solid=False, rate=None, swap_s=None, ball=True, feint=False):
    """Flat and from the front, or `solid`: from above, with perspective, shading, stripes and shadows."""
    rng = np.random.default_rng([seed, solid])
    room = _room(rng, textured=solid)
    height, width = room.shape[:2]
    count = int(rng.choice([3, 3, 3, 4, 5]))
    pitch = width * rng.uniform(0.6, 0.8) / count
    wide = min(pitch * rng.uniform(0.5, 0.78), height * 0.24)
    tall, floor = wide * rng.uniform(1.0, 1.35), height * rng.uniform(0.68, 0.76)
    cup_color, ball_color = (np.array(COLORS[name], float) for name in rng.permutation(list(COLORS))[:2])
    rise = wide * (rng.uniform(0.25, 0.7) if solid else rng.choice([0.0, 0.15, 0.4, 0.8]))  # of an arc
    loaded, striped = int(rng.integers(count)), solid and rng.random() < 0.5
    lifts = np.full(count, rng.choice([tall * 1.1, height]))
    if rng.random() < 0.3:
        lifts = np.where(np.arange(count) == loaded, tall * 1.1, 0)
    slots = np.arange(count, dtype=float)
    steps = [(0.8, slots, slots, lifts, lifts), (0.6, slots, slots, lifts, 0), (0.4, slots, slots, 0, 0)]
    ball_at, swap_s, pause_s = loaded, swap_s or rng.uniform(0.55, 1.3), rng.choice([0.0, 0.1, 0.3])
    for _ in range(rng.integers(3, 7)):
        pair, after = rng.choice(count, 2, replace=False), slots.copy()
        after[pair] = slots[pair[::-1]]
        if feint:  # part of the way, and back
            near = slots + (after - slots) * 0.2
            steps += [(swap_s / 2, slots, near, 0, 0), (swap_s / 2, near, slots, 0, 0)]
        steps += [(swap_s, slots, after, 0, 0), (pause_s, after, after, 0, 0)]
        slots = after
    steps.append((0.6, slots, slots, 0, 0))
    eased, rate = rng.random() < 0.7, rate or int(rng.choice([15, 24, 30]))

    def column(slot):
        return width / 2 + (slot - (count - 1) / 2) * pitch

    def draw(share, start, end, lift_before, lift_after):
        share = (1 - math.cos(share * math.pi)) / 2 if eased else share
        nearness = np.sign(end - start) * math.sin(share * math.pi)
        lift = np.broadcast_to(lift_before + (lift_after - lift_before) * share, count)
        scales = 1 + 0.16 * nearness * solid
        xs = width / 2 + (column(start + (end - start) * share) - width / 2) * scales
        ys, picture = floor + nearness * rise, room.copy()
        if solid:
            shade = np.zeros((height, width), np.uint8)
            for x, y, up in zip(xs, ys, lift, strict=True):
                _ellipse(
                    shade, x + wide * 0.3 + up * 0.2, y, wide * 0.6, wide * 0.2, 90 * int(up < height / 2)
                )
            picture = cv2.multiply(picture, cv2.merge([255 - cv2.blur(shade, (7, 7))] * 3), scale=1 / 255)
        if ball and np.any(lift_before):
            _ellipse(picture, column(ball_at), floor - wide * 0.24, wide * 0.22, wide * 0.22, ball_color)
        for cup in np.argsort(nearness, kind="stable"):
            size = np.array([wide, tall]) * scales[cup]
            _cup(picture, xs[cup], ys[cup] - lift[cup], *size, cup_color, solid, striped)
        return picture

    def pictures():
        ends = np.cumsum([0, *(step[0] for step in steps)])
        for (begin, finish), step in zip(pairwise(ends), steps, strict=True):
            for frame in range(math.ceil(begin * rate), math.ceil(finish * rate)):
                yield draw((frame / rate - begin) / step[0], *step[1:])

    return Clip(_noisy(pictures(), rng), rate, (int(slots[loaded]) + 1, count))


def drawn_cues(seed):
    """Two to five discs or cards, in one place or many, among blocks that stay. Some fade or slide in."""
    rng = np.random.default_rng([seed, 2])
    room = _room(rng, textured=rng.random() < 0.5)
    height, width = room.shape[:2]
    for index, name in enumerate(rng.permutation(list(COLORS))[: rng.integers(5)]):
        _ellipse(room, width * (0.15 + 0.2 * index), height * 0.9, height / 20, height / 20, COLORS[name])
    names = [str(name) for name in rng.choice(list(COLORS)[:6], rng.integers(2, 6))]
    rate, radius = int(rng.choice([8, 15, 24, 30])), height * rng.uniform(0.04, 0.2)
    shown_s, gap_s, lead_s = rng.uniform(0.5, 1.2), rng.uniform(0.25, 0.6), rng.choice([0, 0.5])
    gap_s *= rng.random() < 0.7 or any(a == b for a, b in pairwise(names))
    entry, square, roams = rng.choice(["cut", "cut", "fade", "slide"]), *(rng.random(2) < 0.5)
    places = (0.5 + roams * rng.uniform(-1, 1, (len(names), 2)) * (0.3, 0.1)) * (width, height)

    def pictures():
        for frame in range(round((2 * lead_s + len(names) * (shown_s + gap_s)) * rate)):
            index, since_s = divmod(frame / rate - lead_s, shown_s + gap_s)
            picture = room.copy()
            if 0 <= index < len(names) and since_s < shown_s:
                share = min(1, since_s / shown_s * 5, (1 - since_s / shown_s) * 5)
                (x, y), color = places[int(index)], COLORS[names[int(index)]]
                x -= (entry == "slide") * (1 - share) * (x + radius)
                if square:
                    _polygon(picture, (x, y) + radius * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]), color)
                else:
                    _ellipse(picture, x, y, radius, radius, color)
                if entry == "fade":
                    picture = cv2.addWeighted(picture, share, room, 1 - share, 0)
            yield picture

    return Clip(_noisy(pictures(), rng), rate, names)


def _room(rng, *, textured):
    width, height = _SIZES[rng.integers(len(_SIZES))]
    room = np.full((height, width, 3), _TABLES[rng.integers(len(_TABLES))], np.float32)
    if textured:
        grain = rng.normal(1, 0.08, (height // 3, width // 40)).astype(np.float32)
        room *= cv2.resize(grain, (width, height))[..., None]
    room[: int(height * rng.uniform(0.2, 0.6))] = _WALLS[rng.integers(len(_WALLS))]
    return (room * np.linspace(1, 0.85, width)[:, None]).clip(0, 255).astype(np.uint8)


def _noisy(pictures, rng):
    cv2.setRNGSeed(int(rng.integers(2**31)))
    sigma, noise = int(rng.choice([0, 2, 5])), None
    for picture in pictures:
        if noise is None:
            noise = cv2.randn(
                np.empty((len(picture) * 2, *picture.shape[1:]), np.int16), (0,) * 3, (sigma,) * 3
            )
        top = rng.integers(len(picture))
        yield cv2.add(picture, noise[top : top + len(picture)], dtype=cv2.CV_8U)


def _cup(picture, x, y, wide, tall, color, solid, striped):
    def band(left, right, bottom=0.0, top=1.0):
        corners = ((left, bottom), (right, bottom), (right, top), (left, top))
        return [(x + side * wide / 2 * (1 - 0.3 * up), y - up * tall) for side, up in corners]

    if not solid:
        _polygon(picture, band(-1, 1), color)
        return
    _ellipse(picture, x, y, wide / 2, wide / 7, color * 0.8)
    for left, right in pairwise(np.linspace(-1, 1, 9)):
        light = 1 - 0.3 * (left + 0.3) ** 2
        _polygon(picture, band(left, right), color * light)
        if striped:
            _polygon(picture, band(left, right, 0.4, 0.6), (255 - color * 0.6) * light)
    _ellipse(picture, x, y - tall, wide * 0.35, wide / 10, np.minimum(color + 25, 255))


def _polygon(picture, corners, color):
    cv2.fillConvexPoly(picture, np.int32(np.multiply(corners, 16)), np.ravel(color).tolist(), cv2.LINE_AA, 4)


def _ellipse(picture, x, y, across, down, color):
    center, axes = (int(x * 16), int(y * 16)), (int(across * 16), int(down * 16))
    cv2.ellipse(picture, center, axes, 0, 0, 360, np.ravel(color).tolist(), -1, cv2.LINE_AA, 4)
