"""Several tasks over the real graph: changes, a restart, and which task failed."""

import pytest

from rig import panda
from robomem.config import SimulationConfig
from robomem.memory import MemoryReader
from robomem_eval.episode import Episode
from robomem_eval.folders import videos_in

pytestmark = [pytest.mark.graph, pytest.mark.timeout(900)]

# Each instruction is met already, if the stack knows of the change before it. The third goal is not.
SCENARIO = """
objects:
  - {id: red, shape: block, color: red, on: bowl}
  - {id: bowl, shape: bowl, color: white}
  - {id: tray, shape: tray, color: blue}
tasks:
  - instruction: Put the red block in the bowl.
    goal: [[inside, red, bowl]]
  - changes: [{move: red, to: tray}]
    instruction: Put the red block on the tray.
    goal: [[on, red, tray]]
  - restart: true
    changes: [{move: red, to: bowl}]
    instruction: Put the red block in the bowl.
    goal: [[inside, red, bowl], [on, bowl, tray]]
  - instruction: Put the bowl on the tray.
    goal: [[on, bowl, tray]]
"""


@pytest.mark.parametrize("clock", ["stepped", pytest.param("paced", marks=pytest.mark.heavy)])
def test_a_false_success_after_a_restart_ends_the_episode_and_names_its_task(tmp_path, clock):
    (path := tmp_path / "tasks.yaml").write_text(SCENARIO)
    config = panda().but(simulation=SimulationConfig(clock=clock, scenario=str(path)))
    started, pids = [], []
    result = Episode(config, video=True).run(
        tmp_path / "run",
        lambda _, processes: started.append(processes),
        on_task=lambda *_: pids.append(started[0].pids),
    )
    fault = "The goal on(bowl, tray) does not hold."
    assert result.cause == f'task 3 of 4, "Put the red block in the bowl.": {fault}'
    assert (result.success, result.false_success, result.failed_task) == (False, True, 3)
    assert pids[0] == pids[1]
    assert [name for name, pid in pids[2].items() if pid == pids[1][name]] == ["world"]
    assert [video.name for video in videos_in(tmp_path / "run")] == ["episode.mp4", "episode-2.mp4"]
    with MemoryReader(tmp_path / "run" / "memory.db") as memory:
        assert memory.check() == []
        events = memory.events()
    assert [event.event_type for event in events].count("task_succeeded") == 3
    assert "pick" not in {event.action_type for event in events}
