"""A running stack keeps within its disk budget."""

import pytest

from rig import panda
from robomem.config.storage import StorageConfig
from robomem.memory import MemoryReader
from stack import running, until

pytestmark = [pytest.mark.graph, pytest.mark.heavy]


def test_old_videos_and_frames_go_and_every_event_stays(tmp_path):
    config = panda(storage=StorageConfig(budget_mb=0.01, keep_hours=0))
    config = config.but(simulation=config.simulation.but(scenario="count"))
    with running(config, tmp_path) as (client, _, _):
        first = client.run("Put the block on the tray.")
        events = client.events(first.rollout_id)
        assert (tmp_path / "videos" / f"{first.rollout_id}.mp4").exists()
        second = client.run("Put the block on the table.")
        assert (first.status, second.status) == ("succeeded", "succeeded")
        kept = {f"{second.rollout_id}.mp4", f"{second.rollout_id}.stamps"}
        until(lambda: {path.name for path in tmp_path.glob("videos/*")} == kept, "the drop")
        assert client.ask("How often did you put the block on the tray?").answer.startswith("Once")
    with MemoryReader(tmp_path / "memory.db") as memory:
        assert memory.events(first.rollout_id)[: len(events)] == events
        assert memory.dropped_frames([frame for event in events for frame in event.evidence_refs])
        assert memory.check() == []
