"""The tutorial's camera scripts, with the arguments and the output that its page shows."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from robomem.recording.frame_folder import read_frame

ROOT = Path(__file__).parents[2]


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Return a function that runs a script as the tutorial does, and returns what the page says it prints."""
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.chdir(tmp_path)

    def run(script):
        page = (ROOT / "docs/tutorial.md").read_text()
        arguments, shown = re.search(rf"\$ python examples/{script} (.*)\n([^$`]*)", page).groups()
        monkeypatch.setattr(sys, "argv", [script, *arguments.split()])
        runpy.run_path(str(ROOT / "examples" / script))
        return shown

    return run


def test_a_saved_frame_reads_back_as_the_camera_gave_it(follow):
    from cameras import toy

    follow("save_frame.py")
    rgb, depth_m, intrinsics, _ = next(toy())
    saved = read_frame(Path("runs/frame"))
    assert np.array_equal(saved.rgb, rgb)
    assert saved.depth_m == pytest.approx(depth_m, abs=0.00051)
    assert saved.intrinsics == intrinsics


@pytest.mark.heavy
def test_watching_the_toy_table_prints_what_the_page_shows(follow, capsys):
    shown = follow("watch_table.py")
    assert "in the dish" in shown
    assert capsys.readouterr().out == shown
