"""`SceneMemory` with colour pictures alone."""

from contextlib import suppress

import cv2
import numpy as np
import pytest

from robomem import SceneMemory
from robomem.errors import RobomemError
from robomem.memory import MemoryReader
from robomem.perception.sensing.shake import CameraMovedError
from robomem.perception.silhouettes.look_alikes import LookAlikes

RED, BLUE = (210, 40, 40), (40, 80, 210)


def room():
    """A table with knots in its wood, which give a moving camera away."""
    rng, picture = np.random.default_rng(0), np.full((240, 320, 3), (170, 140, 100), np.uint8)
    for x, y in rng.integers(0, (320, 240), (300, 2)).tolist():
        cv2.circle(picture, (x, y), 2, (130, 107, 76), -1)
    return picture


def picture(ball=None, cup=None):
    rgb = room()
    if ball:
        cv2.circle(rgb, ball, 8, BLUE, -1)
    if cup:
        cv2.fillConvexPoly(rgb, np.array([(-20, 14), (20, 14), (15, -40), (-15, -40)]) + cup, RED)
    return rgb


class Film:
    def __init__(self, memory):
        self.memory, self.now_s = memory, 1.0

    def show(self, *pictures, each=1):
        events = []
        for rgb in (rgb for rgb in pictures for _ in range(each)):
            self.now_s += 0.1
            events += self.memory.observe(rgb, stamp_s=self.now_s)
        return [event.summary for event in events]


@pytest.fixture
def film(tmp_path):
    with SceneMemory(tmp_path / "memory.db") as memory:
        yield Film(memory)


def test_what_goes_under_a_cup_goes_where_that_goes(film):
    film.show(picture((100, 150), (100, 90)), each=4)
    ball, cup = film.memory.name((100, 150), "ball"), film.memory.name((100, 80), "cup")
    film.show(*(picture((100, 150), (100, y)) for y in range(90, 151, 15)))
    film.show(*(picture(None, (x, 150)) for x in [100] * 4 + list(range(100, 221, 20)) + [220] * 4))
    assert film.memory.where("ball").state == "hidden"
    assert film.memory.where("ball").position[1] < ball.position[1] - 0.2
    assert film.memory.ask("What is under the cup?").entity_ids[0] in (ball.entity_id, cup.entity_id)
    assert "ball" in film.memory.ask("What is under the cup?").answer
    film.show(*(picture((220, 150), (220, y)) for y in [130, 110, *[90] * 6]))
    assert (film.memory.where("ball").state, len(film.memory.things())) == ("visible", 2)


def test_a_cup_that_only_stands_in_front_takes_nothing_along(film):
    film.show(picture((100, 130), (160, 160)), each=4)
    before = film.memory.name((100, 130), "ball")
    told = film.show(*(picture((100, 130), (x, 160)) for x in [140, 120, *[100] * 6, 120, 140, *[160] * 4]))
    assert not [summary for summary in told if "ball" in summary]
    assert film.memory.where("ball").position == pytest.approx(before.position, abs=0.005)


def test_a_shake_moves_nothing_and_a_moved_camera_is_named(film):
    still = picture((100, 150), (200, 120))
    film.show(still, each=4)
    before, shifts = film.memory.things(), np.random.default_rng(1).integers(-6, 7, (8, 2))
    for shift in shifts:
        assert film.show(np.roll(still, shift, (0, 1))) == []
        assert [t.position for t in film.memory.things()] == [t.position for t in before]
    with pytest.raises(RobomemError, match="camera 'camera' has moved"):
        film.show(np.roll(still, 25, 1), each=5)
    assert film.show(still, each=5) == []
    assert film.memory.things() == before


def test_a_change_of_light_is_no_event(film):
    still = picture((100, 150), (200, 120))
    film.show(still, each=4)
    assert film.show((still * (0.75, 0.7, 0.6)).astype(np.uint8), each=8) == []
    assert [thing.state for thing in film.memory.things()] == ["visible"] * 2


def test_things_keep_their_names_when_the_memory_is_opened_again(tmp_path):
    for opening in range(2):
        with SceneMemory(tmp_path / "memory.db") as memory:
            film = Film(memory)
            film.now_s += 10 * opening
            film.show(picture((100, 150), (200, 120)), each=5)
            if not opening:
                memory.name((100, 150), "ball")
            assert (memory.where("ball").state, len(memory.things())) == ("visible", 2)


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("shape", [(16, 16), (16, 900), (240, 320)])
def test_a_blank_picture_shows_nothing(film, shape, level):
    assert film.show(np.full((*shape, 3), level, np.uint8), each=4) == []


def test_bad_calls_name_their_cause(film):
    with pytest.raises(RobomemError, match="needs `intrinsics`"):
        film.memory.observe(room(), stamp_s=1, camera_to_base=np.eye(4))
    with pytest.raises(RobomemError, match="`intrinsics` must be"):
        film.memory.observe(room(), np.ones((240, 320)), stamp_s=1)
    film.show(room())
    with pytest.raises(RobomemError, match="with every frame or with none"):
        film.memory.observe(room(), np.ones((240, 320)), intrinsics=(300, 300, 160, 120), stamp_s=2)


@pytest.mark.parametrize(("pause", "expected"), [(0, ([1, 0], False)), (40, (None, True))])
def test_look_alikes_that_cross_keep_their_course_unless_they_stop_as_one(pause, expected):
    offsets = [*np.linspace(2, 0, 12), *[0] * pause, *np.linspace(0, 2, 12)[1:], *[2] * 10]
    paths, doubted = LookAlikes(np.array([(-2.0, 0), (2, 0)]), 0.0), False
    for count, offset in enumerate(offsets, start=1):
        places, alone = np.array([(-offset, 0), (offset, 0)]), np.full(2, min(2 * offset, 1))
        order, undecided = paths.update(places, alone, count / 30)
        doubted |= bool(undecided)
    assert (None if doubted else order, doubted) == expected


def test_a_film_that_fades_in_is_read_from_when_it_is_bright(film):
    still = picture((100, 150), (200, 120))
    film.show(*((still * min(share, 1)).astype(np.uint8) for share in np.arange(0, 2, 0.2)))
    assert sorted(thing.label.split()[0] for thing in film.memory.things()) == ["blue", "red"]


@pytest.mark.parametrize("seed", range(4))
def test_any_pictures_leave_a_ledger_that_replays(tmp_path, seed):
    """Shapes of any colour and size come, go, overlap and leave the picture."""
    rng = np.random.default_rng(seed)
    height, width = rng.integers(16, 200, 2)
    table, colours = rng.integers(40, 256, 3), rng.integers(0, 256, (3, 3))[rng.integers(3, size=6)]
    places, speeds = (
        rng.uniform(0, (width, height), (6, 2)),
        rng.normal(0, 6, (6, 2)) * (rng.random((6, 1)) < 0.6),
    )
    sides = rng.integers(1, max(height, width) // 4, (6, 2))
    with SceneMemory(tmp_path / "memory.db") as memory:
        film = Film(memory)
        for count in range(16):
            rgb = np.full((height, width, 3), table, np.uint8)
            for colour, place, side in zip(colours, places + speeds * max(count - 4, 0), sides, strict=True):
                if rng.random() < 0.95:
                    cv2.ellipse(
                        rgb, place.astype(int).tolist(), side.tolist(), 0, 0, 360, colour.tolist(), -1
                    )
            with suppress(CameraMovedError):
                film.show(rgb)
        assert np.isfinite([(*thing.position, *thing.size) for thing in memory.things()]).all()
    with MemoryReader(tmp_path / "memory.db") as reader:
        assert reader.check() == []
