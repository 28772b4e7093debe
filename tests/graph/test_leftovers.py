"""What an episode leaves behind, and what its folder gives away."""

import fcntl
import os

from robomem_eval.folders import anonymized
from robomem_ros.launching.shared_memory import free_dead_segments


def test_only_segments_whose_owner_has_ended_are_freed(tmp_path):
    dead, held, new = (f"fastrtps_{digit * 16}" for digit in "abc")
    for name in (dead, held, new, "fastrtps_port7411"):
        (tmp_path / name).touch()
        (tmp_path / f"{name}_el").touch()
        if name != new:
            os.utime(tmp_path / f"{name}_el", (0, 0))
    with (tmp_path / f"{held}_el").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        free_dead_segments(tmp_path)
    assert {path.name.removesuffix("_el") for path in tmp_path.iterdir()} == {held, new, "fastrtps_port7411"}


def test_a_running_episodes_path_names_neither_scenario_nor_seed(tmp_path):
    with anonymized(tmp_path / "count/seed-7", tmp_path) as running:
        (running / "memory.db").touch()
        assert running.parent == tmp_path
        assert "seed" not in running.name
    assert [path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.db")] == [
        "count/seed-7/memory.db"
    ]


def test_an_episode_that_two_commands_run_at_once_loses_neither_run(tmp_path):
    with anonymized(place := tmp_path / "seed-7", tmp_path) as slow:
        (slow / "memory.db").write_text("slow")
        with anonymized(place, tmp_path) as quick:
            (quick / "memory.db").write_text("quick")
    assert (place / "memory.db").read_text() == "slow"
    assert [path.read_text() for path in place.glob("earlier*/memory.db")] == ["quick"]
