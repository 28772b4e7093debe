import pytest

from model_server import ModelServer
from robomem.memory import Memory
from robomem.recording.video import VideoWriter
from robomem.records import Delta, Event, Proposal, Proposition
from scripted_models import plan_revise
from vlm_rig import VlmRig, vlm_config


@pytest.fixture(scope="session")
def recorded_run(tmp_path_factory):
    """The database of a `revise` episode that a scripted model planned, with its video and a rejection."""
    folder = tmp_path_factory.mktemp("run")
    with ModelServer(plan_revise) as server, VlmRig(folder, vlm_config(server.url), "revise", 0) as rig:
        video = VideoWriter(folder / "episode.mp4", ["front", "wrist"])
        rig.driver.listeners.append(video.write)
        rig.run()
        video.close()
        (seen,) = rig.history("external_disturbance")
        doubtful = seen.but(event_id="doubtful", confidence=0.42)
        assert rig.commit(Proposal(gate="scene_relation", event=doubtful), None).outcome == "rejected"
    return folder / "memory.db"


@pytest.fixture
def ledger(tmp_path):
    """Makes a database of events, each of which puts a thing in a dish."""

    def make(things, summary="Seen"):
        with Memory(tmp_path / "memory.db") as memory, memory.transaction():
            for number, thing in enumerate(things):
                delta = Delta(fact=Proposition.of("inside", thing, f"dish_{number % 3}"), after="true")
                fields = {"trajectory_id": "r", "event_type": "seen", "summary": summary}
                memory.append(
                    Event(event_id=f"e{number}", timestamp_ns=number, predicate_deltas=[delta], **fields)
                )
        return tmp_path / "memory.db"

    return make
