"""The VLM planner in a real ROS graph, from the command line, with only the three variables set."""

import json
import os
import subprocess

import av
import numpy as np
import pytest
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from model_server import ModelServer, Say
from robomem.config import ModelConfig, PerceptionConfig, SimulationConfig
from robomem_ros.conversions.images import to_image
from scripted_models import HOUSEHOLD, captioned, fill, mask_of, reply
from stack import Command, bystander, running, until
from vlm_rig import vlm_config

pytestmark = pytest.mark.graph
KEY = "sk-only-for-this-test"
RED, BLUE = (220, 20, 20), (20, 60, 220)


def evaluate(*words, **variables):
    command = ["robomem", "eval", "--planner", "vlm", "--seeds", "0", "--json", *map(str, words)]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.heavy
def test_household_things_are_repaired_and_the_key_is_stored_nowhere(tmp_path, scenario_file):
    scenario, out = scenario_file("box can basket", **HOUSEHOLD), tmp_path / "out"
    with ModelServer(fill) as server:
        settings = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": KEY, "ROBOMEM_MODEL": "scripted"}
        summary = evaluate("--scenario", scenario, "--out", out, **settings)
    assert [summary[name] for name in ("successes", "repairs", "model_calls", "images")] == [1, 1, 1, 2]
    assert summary["tokens_estimated"]
    assert server.requests[0].authorization == f"Bearer {KEY}"
    assert not [path for path in out.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


@pytest.mark.heavy
def test_loglook_with_a_verifier_replays_in_separate_processes_without_the_server(tmp_path, scenario_file):
    def script(asked):
        return {"reason": "So it is.", "outcome": "success"} if "You check" in asked.system else fill(asked)

    file, out = tmp_path / "config.yaml", tmp_path / "out"
    words = ("--config", file, "--scenario", scenario_file(), "--memory", "loglook")
    with ModelServer(script) as server:
        verifier = ModelConfig(name="scripted", base_url=server.url)
        vlm_config(server.url).but(perception=PerceptionConfig(verifier=verifier)).save(file)
        first = evaluate(*words, "--out", out)
    assert captioned(server.requests[-1], r"^[\d.]+ s:"), "the hand came near the watched bowl"
    again = evaluate(*words, "--replay", out, "--separate")
    assert (first["successes"], first["model_calls"]) == (again["successes"], again["model_calls"]) == (1, 4)


@pytest.mark.heavy
def test_a_demonstration_reaches_the_model_from_a_file_and_from_a_topic(tmp_path, scenario_file):
    with av.open(tmp_path / "show.mp4", "w") as file:
        stream = file.add_stream("h264", rate=30, width=64, height=48)
        for color in [BLUE] * 12 + [RED] * 2 + [BLUE] * 6:
            file.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), color, np.uint8), "rgb24"))
            )
        file.mux(stream.encode())
    script = [reply("inspect", ranges=[{"first": 10, "last": 14}]), reply("refuse", note="Seen,\x00 thanks.")]
    with ModelServer(script) as server:
        simulation = SimulationConfig(clock="stepped", scenario=str(scenario_file()))
        config = vlm_config(server.url).but(simulation=simulation)
        with running(config, tmp_path) as (client, _, domain), bystander(domain) as (node, spin):
            with Command(tmp_path, domain, "robomem", "do", "Copy it.", "--demonstration", "show.mp4") as do:
                assert do.wait() == 1, do.output
            skim, closer = (
                {
                    int(match[1]): mask_of(jpeg, "red").all()
                    for match, jpeg in captioned(asked, r"frame (\d+)")
                }
                for asked in server.requests
            )
            assert (skim, closer) == ({0: False}, {10: False, 12: True, 14: False})

            phone, sent = node.create_publisher(Image, "/phone/image", 10), []

            def film():
                if phone.get_subscription_count():
                    sent.append(
                        phone.publish(to_image(np.full((48, 64, 3), RED, np.uint8), "rgb8", Header()))
                    )
                spin()

            with Command(tmp_path, domain, "robomem", "do", "Copy.", "--demonstration", "/phone/image") as do:
                until(lambda: len(sent) >= 20, "the stack to take the topic", film)
                client.answer("continue")
                assert do.wait() == 1, do.output
    shown = captioned(server.requests[2], r"frame (\d+)")
    assert shown
    assert all(mask_of(jpeg, "red").all() for _, jpeg in shown)


@pytest.mark.heavy
def test_a_demo_with_another_memory_waits_for_a_change_and_tells_of_a_refused_schema(tmp_path, scenario_file):
    def script(asked):
        if "response_format" in asked.body:
            return Say("maxItems is not supported", status=400)
        if "Did not work: nothing changed near the point" in asked.text:
            return reply("refuse", note="Nobody came.")
        return reply("act", {"skill": "wait", "duration_s": 1, "until_change": {"x": 100, "y": 400}})

    words = ["robomem", "demo", "--planner", "vlm", "--memory", "loglook", "--scenario", scenario_file()]
    with ModelServer(script) as server:
        variables = os.environ | {"OPENAI_BASE_URL": server.url, "ROBOMEM_MODEL": "scripted"}
        done = subprocess.run(words, env=variables, cwd=tmp_path, capture_output=True, text=True, timeout=280)
    assert "without the reply's schema, as its server said: maxItems" in done.stdout, done.stderr
    assert "Nobody came." in done.stdout
    assert "Give only the next step" in server.requests[0].system
