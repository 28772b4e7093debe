"""A process that dies is restarted for as long as that helps."""

import time
from types import SimpleNamespace

import pytest

from robomem.errors import RobomemError
from robomem_ros.launching import processes as tending
from robomem_ros.launching.graph import Process
from robomem_ros.launching.processes import Processes
from stack import until


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now_s=0.0, monotonic=lambda: clock.now_s)
    monkeypatch.setattr(tending, "time", clock)
    return clock


def ending_with(code, folder, monkeypatch):
    (folder / "mortal.py").write_text(f"raise SystemExit({code})")
    monkeypatch.setenv("PYTHONPATH", str(folder))
    return Processes([Process("mortal", "mortal", "", ())], folder)


def restart(processes):
    until(processes.restart_dead, "a death", lambda: time.sleep(0.005))


def test_only_short_lives_in_a_row_are_a_crash_loop(tmp_path, monkeypatch, clock):
    with ending_with(1, tmp_path, monkeypatch) as processes:
        for life_s in [1] * 5 + [3600] + [1] * 9:
            clock.now_s += life_s
            restart(processes)
        with pytest.raises(ChildProcessError, match=r"mortal process is in a crash loop.* see .*mortal\.log"):
            restart(processes)


def test_a_refusal_is_not_put_down_to_an_earlier_runs_error(tmp_path, monkeypatch):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/mortal.log").write_text("error: long mended\n")
    with ending_with(2, tmp_path, monkeypatch) as processes, pytest.raises(RobomemError, match=r"^see "):
        restart(processes)
