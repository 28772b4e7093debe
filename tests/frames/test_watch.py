"""Watch points, on pictures spoiled as cameras spoil them, and `robomem watch` on video files."""

import json

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from clip_making import DRIFTS, painted, scene, spoiled, write_video
from robomem.errors import RobomemError
from robomem.recording.selection import choose
from robomem.recording.watch import Watch
from robomem_cli.commands.watch import watch

HERE, THERE, ELSEWHERE = (80, 60), (240, 180), (240, 60)
RED, GREEN, WHITE = (220, 30, 30), (30, 220, 30), (255, 255, 255)


def changes_in(pictures, pixels=(HERE, THERE)):
    pictures = iter(pictures)
    watcher = Watch(next(pictures), pixels)
    return [change for picture in pictures for change in watcher.see(picture)]


def changed(pictures, pixels=(HERE, THERE)):
    return sorted({change.index for change in changes_in(pictures, pixels)})


def story(kind="smooth", size=(320, 240)):
    """A flash at 10, a block that arrives at 25 and leaves at 45, and a flicker that nobody watches."""
    still = scene(kind, size)
    for index in range(60):
        picture = painted(still, ELSEWHERE, RED if index % 2 else GREEN)
        picture = painted(picture, THERE, WHITE) if index == 10 else picture
        yield painted(picture, HERE, RED) if 25 <= index < 45 else picture


def cli(*words):
    app = typer.Typer()
    app.command()(watch)
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


@pytest.mark.parametrize("kind", ["plain", "smooth", "harsh"])
@pytest.mark.parametrize("drift", DRIFTS)
def test_only_real_changes_count(kind, drift):
    assert changed(spoiled(story(kind), noise=5, drift=drift, quality=60)) == [10, 11, 25, 45]


def test_a_fade_too_slow_for_two_frames_to_differ_is_found():
    pictures = (painted(scene("plain"), HERE, RED, share=index / 80) for index in range(80))
    assert 2 <= len(changed(spoiled(pictures, noise=2))) <= 16


def test_a_flash_of_the_whole_picture_is_no_drift():
    still = scene("smooth")
    assert changed([still, still, np.full_like(still, 250), still, still]) == [2, 3]


@pytest.mark.parametrize("corner", [(0, 0), (319, 0), (0, 239), (319, 239)])
def test_a_point_in_a_corner_is_watched(corner):
    still = scene("smooth")
    assert changed([still, still, painted(still, corner, WHITE)], [corner]) == [2]


def test_over_the_cap_a_long_motion_does_not_crowd_out_brief_changes():
    still, flashes = scene("smooth"), (7, 31, 52)
    pictures = [painted(still, (HERE[0] - 12 + 6 * (n % 5), HERE[1]), RED) for n in range(60)]
    for index in flashes:
        pictures[index] = painted(pictures[index], THERE, WHITE)
    changes = changes_in(pictures)
    assert len({change.index for change in changes}) > 50
    chosen = choose(changes, cap=16)
    assert len(chosen) == 16
    assert set(flashes) <= set(chosen)


def test_over_the_cap_what_appears_comes_before_its_leaving():
    still = scene("smooth")
    pictures = [painted(still, HERE, RED) if n % 12 > 5 else still for n in range(40)]
    assert choose(changes_in(pictures), cap=3) == [6, 18, 30]


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format"),
    [("a.mp4", "libx264", "yuv420p"), ("b c.avi", "mjpeg", "yuvj420p"), ("d:é.avi", "mpeg4", "yuv420p")],
)
def test_the_command_reads_common_files(tmp_path, name, codec, pixel_format):
    path = write_video(tmp_path / name, spoiled(story(), noise=4, drift="gain"), codec, pixel_format, b="4M")
    points = ("--point", "80,60", "--point", "240, 180")
    assert json.loads(cli(path, *points, "--json")) == {"frames": 60, "selected": [10, 11, 25, 45]}
    assert cli(path, *points) == "4 of 60 frames selected: 10-11, 25, 45\n"
    assert json.loads(cli(path, "--point", "80,180", "--json"))["selected"] == []


@pytest.mark.parametrize(
    ("name", "point", "words"),
    [
        ("absent.mp4", "1,1", "no such file"),
        ("text.mp4", "1,1", "not a video"),
        ("clip.mp4", "320,10", "outside the 320x240"),
        ("clip.mp4", "nan,10", "outside"),
        ("clip.mp4", "10", "a column and a row"),
    ],
)
def test_the_command_refuses_bad_input(tmp_path, name, point, words):
    write_video(tmp_path / "clip.mp4", [scene("plain")] * 2)
    (tmp_path / "text.mp4").write_text("no video")
    with pytest.raises(RobomemError, match=words):
        cli(tmp_path / name, "--point", point)
