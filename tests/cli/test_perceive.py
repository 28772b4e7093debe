"""`robomem perceive` writes what it promises, and refuses a bad frame in one line."""

import json
import sys
from functools import cache
from importlib.util import find_spec

import cv2
import numpy as np
import pytest

from labelled_frames import Score, save, score
from robomem.models import weights
from robomem.recording.frame_folder import read_frame
from robomem_cli import main
from robomem_eval.benchmarks.tabletop import CLUTTER, Prop, draw

drawn = cache(draw)


@pytest.fixture
def folder(tmp_path):
    return save(tmp_path / "desk", drawn()[0])


@pytest.fixture
def robomem(monkeypatch, tmp_path, capfd):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["robomem", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main.main()
        return ending.value.code, *capfd.readouterr()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    return run


def refusal(result):
    status, out, error = result
    assert (status, out, error.count("\n")) == (2, "", 1), error
    return error


def test_it_writes_both_pictures_at_the_frames_size(robomem, folder, tmp_path):
    frame, labels = drawn()
    assert robomem("perceive", folder, "--out", "out") == (
        0,
        "desk: 8 things, drawn in out/desk/annotated.png\n",
        "",
    )
    numbers = cv2.imread(str(tmp_path / "out/desk/instances.png"), cv2.IMREAD_UNCHANGED)
    assert score(labels, numbers) == Score(len(CLUTTER), len(CLUTTER), 0)
    picture = cv2.imread(str(tmp_path / "out/desk/annotated.png"), cv2.IMREAD_COLOR_RGB)
    changed = (picture != frame.rgb).any(axis=2)
    assert changed[numbers > 0].mean() > 0.99
    assert changed[numbers == 0].mean() < 0.001


def test_json_describes_each_instance_of_each_frame(robomem, folder, tmp_path):
    bare = save(tmp_path / "bare", draw([], size_px=(320, 240))[0])
    status, out, _ = robomem("perceive", folder, bare, "--out", "out", "--json")
    desk, nothing = json.loads(out)["frames"]
    assert (status, desk["name"], nothing["name"], nothing["instances"]) == (0, "desk", "bare", [])
    numbers = cv2.imread(str(tmp_path / "out/desk/instances.png"), cv2.IMREAD_UNCHANGED)
    assert [each["id"] for each in desk["instances"]] == list(range(1, 9))
    for each in desk["instances"]:
        column, row = each["pixel"]
        solid = CLUTTER[drawn()[1][row, column] - 1]
        assert (numbers[row, column], (numbers == each["id"]).sum()) == (each["id"], each["area_px"])
        assert each["top_m"] == pytest.approx(solid.foot[2] + solid.size[2], abs=0.01)


def test_a_full_table_is_segmented(robomem, tmp_path):
    rng = np.random.default_rng(1)
    boxes = [
        Prop(
            (x, y, 0),
            (0.1, 0.1, rng.uniform(0.03, 0.12)),
            tuple(rng.integers(30, 230, 3)),
            rng.uniform(-0.2, 0.2),
        )
        for x in np.arange(-0.2, 0.45, 0.15)
        for y in np.arange(-0.3, 0.31, 0.15)
    ]
    frame, labels = draw(boxes, pitch_rad=1.0)
    assert robomem("perceive", save(tmp_path / "full", frame), "--out", "out")[0] == 0
    total = score(labels, cv2.imread(str(tmp_path / "out/full/instances.png"), cv2.IMREAD_UNCHANGED))
    assert total.found >= 0.9 * total.objects


def test_the_current_folder_keeps_its_name(robomem, folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert robomem("perceive", ".", "--out", "out")[0] == 0
    assert (folder / "out/desk/instances.png").exists()


@pytest.mark.parametrize("name", ["color.png", "depth.png", "camera.json"])
def test_a_missing_file(robomem, folder, name):
    (folder / name).unlink()
    assert f"{name}: No such file" in refusal(robomem("perceive", folder, "--out", "out"))


@pytest.mark.parametrize("name", ["color.png", "depth.png"])
@pytest.mark.parametrize("kept_bytes", [0, 20, 20_000])
def test_a_picture_that_is_cut_short(robomem, folder, name, kept_bytes):
    (folder / name).write_bytes((folder / name).read_bytes()[:kept_bytes])
    assert f"{name}: not a picture, or damaged" in refusal(robomem("perceive", folder, "--out", "out"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fx: 525", "not JSON"),
        ("[525, 525, 320, 240]", "not a JSON object"),
        ('{"fx": 525, "cx": 320, "cy": 240}', "'fy' is missing"),
        ('{"fx": 0, "fy": 525, "cx": 320, "cy": 240}', "fx: Input should be greater than 0"),
        ('{"fx": 525, "fy": NaN, "cx": 320, "cy": 240}', "fy: Input should be a finite number"),
        ('{"fx": 1.9, "fy": 1.9, "cx": 320, "cy": 240}', "fit no usable lens"),
        ('{"fx": 920, "fy": 920, "cx": 640, "cy": 360}', "intrinsics of the 640x480 picture"),
    ],
)
def test_bad_intrinsics(robomem, folder, text, cause):
    (folder / "camera.json").write_text(text)
    assert cause in refusal(robomem("perceive", folder, "--out", "out"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_intrinsics_saved_on_windows_with_other_keys_read_the_same(folder, encoding):
    text = '{"model": "D435",\r\n"fx": "525", "fy": 5.26e2, "cx": 320, "cy": 240.5}\r\n'
    (folder / "camera.json").write_text(text, encoding=encoding)
    assert read_frame(folder).intrinsics == (525, 526, 320, 240.5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda mm: mm[::2, ::2], "depth.png is 320x240 and color.png is 640x480"),
        (lambda mm: mm // 10, "not to be millimetres"),
        (lambda mm: mm // 1000, "not to be millimetres"),
        (lambda mm: mm * 5, "not to be millimetres"),
        (lambda mm: mm * 10, "not to be millimetres"),
        (lambda mm: (mm // 16).astype(np.uint8), "it is 8-bit"),
        (lambda mm: np.dstack([mm] * 3), "it has 3 channels"),
        (lambda mm: mm * 0, "no readings"),
        (lambda mm: np.random.default_rng(0).integers(400, 2000, mm.shape, np.uint16), "no table is in view"),
    ],
)
def test_bad_depth(robomem, folder, tmp_path, change, cause):
    path = str(folder / "depth.png")
    cv2.imwrite(path, change(cv2.imread(path, cv2.IMREAD_UNCHANGED)))
    error = refusal(robomem("perceive", folder, "--out", "out", "--json"))
    assert cause in error
    assert "desk" in error
    assert not (tmp_path / "out").exists()


def test_bad_folders(robomem, folder, tmp_path):
    twin = save(tmp_path / "other/desk", drawn()[0])
    assert "have the same name" in refusal(robomem("perceive", folder, twin, "--out", "out"))
    assert "nowhere: no such folder" in refusal(robomem("perceive", "nowhere", "--out", "out"))
    assert "not a folder" in refusal(robomem("perceive", folder / "color.png", "--out", "out"))
    assert "choose another --out" in refusal(robomem("perceive", folder, "--out", folder / "color.png"))


def test_models_that_are_not_installed(robomem, folder, monkeypatch):
    monkeypatch.setattr(weights, "find_spec", lambda _: None)
    monkeypatch.setenv("TRANSFORMERS_VERBOSITY", "error")
    assert "needs torch and transformers" in refusal(robomem("perceive", folder, "--out", "out", "--models"))


@pytest.mark.skipif(bool(find_spec("open3d")), reason="Open3D is installed")
def test_the_benchmark_says_that_open3d_is_missing(robomem, folder):
    status, out, error = robomem("bench", "segmenter", "--frame", folder, "--json")
    assert (status, json.loads(out)) == (0, {"benchmarks": []})
    assert "its baseline needs Open3D" in error
