"""`demo` and `eval`, as a user runs them."""

import json
import re
import signal
import subprocess

import av
import pytest
from trajectory_msgs.msg import JointTrajectory

from robomem.memory import MemoryReader
from stack import Command, bystander, processes_in, until

pytestmark = pytest.mark.graph


def test_the_demo_tells_of_a_repair_and_leaves_a_video_and_a_memory(tmp_path, domain):
    with Command(tmp_path, domain, "robomem", "demo", "--out", "my run") as demo:
        assert demo.wait() == 0, demo.output
    assert re.search(r"(?s) ! .* falls .* repair .* did .* done .*agrees", demo.output)
    folder = tmp_path / "my run"
    with MemoryReader(folder / "memory.db") as memory:
        assert memory.check() == []
        events = memory.events()
    with av.open(str(folder / "episode.mp4")) as video:
        times_s = [frame.time for frame in video.decode(video=0)]
    assert times_s[-1] >= (events[-1].timestamp_ns - events[0].timestamp_ns) / 1e9 - 1
    report = (folder / "report.html").read_text()
    assert all(
        part in report for part in ("repair queued", '"judge":"scorer","text":"success"', '"mp4":"AAAA')
    )
    assert not any("Traceback" in log.read_text() for log in folder.glob("logs/*"))
    assert "revise" not in (folder / "config.yaml").read_text()
    assert processes_in(tmp_path) == []


@pytest.mark.heavy
def test_two_demos_hear_neither_each_other_nor_reach_a_driver(tmp_path, domain, one_block):
    heard = []
    with bystander(domain) as (driver, spin):
        for prefix in ("", "/robomem", "/robomem/sim"):
            driver.create_subscription(
                JointTrajectory, f"{prefix}/arm_controller/joint_trajectory", heard.append, 10
            )
        words = ("robomem", "demo", "--scenario", one_block)
        with (
            Command(tmp_path, domain, *words, "--seed", 1) as first,
            Command(tmp_path, domain, *words, "--seed", 2) as second,
        ):
            seen = set()
            while first.process.poll() is None or second.process.poll() is None:
                spin()
                seen.update(driver.get_node_names())
    assert (first.wait(), second.wait()) == (0, 0), first.output + second.output
    assert (heard, seen) == ([], {"bystander"})
    databases = list(tmp_path.glob("runs/*/memory.db"))
    assert len(databases) == 2
    for database in databases:
        with MemoryReader(database) as memory:
            assert [event.event_type for event in memory.events()].count("task_started") == 1


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_an_interrupted_demo_leaves_no_process_and_a_whole_memory(tmp_path, domain, ending):
    with Command(tmp_path, domain, "robomem", "demo", "--separate", "--out", "run") as demo:
        demo.wait_for(" next ")
        assert len(processes_in(tmp_path / "run")) == 7
        demo.process.send_signal(ending)
        demo.wait()
    if ending == signal.SIGINT:
        assert (demo.wait(), processes_in(tmp_path)) == (130, [])
        assert "Traceback" not in demo.output
    until(lambda: not processes_in(tmp_path), "the nodes to end")
    with MemoryReader(tmp_path / "run/memory.db") as memory:
        assert memory.check() == []


@pytest.mark.heavy
def test_eval_prints_one_json_document(tmp_path, one_block):
    words = ["robomem", "eval", "--scenario", one_block, "--seeds", "3-4", "--jobs", "2", "--json"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=240, check=True)
    summary = json.loads(done.stdout)
    totals = {"episodes": 2, "successes": 2, "false_successes": 0, "disturbances_fired": 2, "repairs": 2}
    assert summary.items() >= {**totals, "model_calls": 0, "images": 0, "tokens": 0}.items()
    assert [result["seed"] for result in summary["results"]] == [3, 4]


def test_a_claim_that_the_scorer_denies_is_a_false_success(tmp_path, domain, one_block):
    one_block.write_text(one_block.read_text().replace("  - [inside, red, bowl]", "  - [on, red, table]"))
    with Command(tmp_path, domain, "robomem", "demo", "--scenario", one_block) as demo:
        assert demo.wait() == 1
    assert "The scorer disagrees" in demo.output
