"""A bag of real frames, of a table that is rearranged, through `robomem replay` and `robomem report`."""

import subprocess

import numpy as np
import pytest

from labelled_frames import labelled_folders
from robomem.memory import MemoryReader
from robomem.perception.sensing.table import pose_over_table
from robomem.recording.frame_folder import read_frame
from robomem.robot.transforms import transform
from still_bag import write_bag

pytestmark = pytest.mark.graph
SCENES = ("learn34", "learn35", "learn41")  # a tin, a pot and a bowl, from one tripod
FRAMES_EACH = 25


def record(frames, folder):
    """The arm stands still at home, across the table from the camera."""
    facing_the_arm = transform((1.25, 0, 0), np.diag([-1.0, -1.0, 1.0])) @ pose_over_table(frames[0])
    repeated = [frame for frame in frames for _ in range(FRAMES_EACH)]
    write_bag(folder / "bag", repeated, facing_the_arm, 10**12).save(folder / "table.yaml")


def test_the_report_has_the_things_their_moves_and_the_beliefs_that_fell(tmp_path):
    record([read_frame(folder) for folder in labelled_folders() if folder.name in SCENES], tmp_path)
    for words in ("replay bag --config table.yaml --out run", "report --db run/memory.db --out report.html"):
        subprocess.run(["robomem", *words.split()], cwd=tmp_path, check=True, timeout=200)
    with MemoryReader(tmp_path / "run/memory.db") as memory:
        first, *later = memory.events()
        tin_or_pot = {name for name in first.entity_ids if not name.startswith(("bowl", "table"))}
        assert len(first.entity_ids) == 4  # with the table
        assert {name for event in later for name in event.entity_ids} == set(first.entity_ids)
        assert any(event.action_type == "shift" for event in later)
        facts = memory.facts(include_inactive=True)
        standing = [f.proposition for f in facts if f.status == "active" and f.value == "true"]
        assert [set(p.arguments) for p in standing if p.predicate == "on" and p.object != "table"] == [
            tin_or_pot
        ]
        assert not any(p.subject.startswith("bowl") for p in standing)
    page = (tmp_path / "report.html").read_text()
    assert all(event.summary in page for event in later)
