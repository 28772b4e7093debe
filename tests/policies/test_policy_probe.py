"""`robomem policy probe`, and the check that `doctor` makes."""

import json
import socket
import subprocess
from contextlib import suppress

import msgpack
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policy_bench import still
from policy_rig import with_policy
from policy_server import LoopbackServer, PolicyServer
from rig import panda
from robomem.execution.policy import PolicyError, check_server, probe


def command(*words):
    return subprocess.run(["robomem", "policy", "probe", *words], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(("protocol", "shape"), [("openpi", [15, 8]), ("g05", [16, 8])])
def test_it_prints_the_shape_and_the_latency_of_one_observation(protocol, shape):
    with PolicyServer(protocol, still) as server:
        done = command("--protocol", protocol, "--url", server.url, "--json")
    assert (done.returncode, done.stderr, len(server.observations)) == (0, "", 1)
    found = json.loads(done.stdout)
    assert found.pop("latency_ms") > 0
    assert found == {"action_shape": shape}


def test_it_exits_1_with_one_line_if_the_server_fails():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"ws://127.0.0.1:{mute.getsockname()[1]}"
        done = command("--protocol", "openpi", "--url", url, "--timeout", "0.2", "--json")
    cause = f"the policy server at {url} did not answer within 0.2 s"
    assert (done.returncode, done.stderr) == (1, f"robomem: {cause}\n")
    assert json.loads(done.stdout) == {"error": cause}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--protocol g05 --url 127.0.0.1", "such as ws://HOST:8000"),
        ("--protocol g05 --url ws://127.0.0.1:0 --timeout nan", "seconds above 0"),
        ("--protocol pi --url ws://127.0.0.1:0", "'openpi', 'g05'"),
    ],
)
def test_bad_input_exits_2(words, cause):
    done = command(*words.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


@pytest.mark.parametrize(("served", "asked"), [("openpi", "g05"), ("g05", "openpi")])
def test_the_wrong_protocol_is_named(served, asked):
    with (
        PolicyServer(served, lambda request: request["prompt"]) as server,
        pytest.raises(PolicyError, match=f"choose {served}"),
    ):
        probe(asked, server.url, 30)


@pytest.mark.parametrize(
    ("protocol", "chunk", "cause"),
    [
        ("openpi", np.full((15, 8), np.nan), "not a number"),
        ("g05", {"left_arm": np.zeros((16, 6))}, r"moves \['left_arm'\]"),
        ("g05", {"right_arm": np.zeros((16, 6))}, "expects 7 values"),
    ],
)
def test_a_chunk_that_no_arm_could_run_is_a_failure(protocol, chunk, cause):
    with PolicyServer(protocol, lambda _: chunk) as server, pytest.raises(PolicyError, match=cause):
        probe(protocol, server.url, 30)


def test_a_probe_reports_any_width_but_doctor_wants_the_robots():
    with PolicyServer("openpi", lambda _: np.zeros((10, 7))) as server:
        assert probe("openpi", server.url, 30).action_shape == (10, 7)
        with pytest.raises(PolicyError, match="expects 8 values"):
            check_server(with_policy(server.url, "droid"))
        server.model = still
        assert f"openpi at {server.url}: 20 steps of 8 values" in check_server(
            with_policy(server.url, "robomme")
        )
    assert check_server(panda()) is None


_ARRAYS = st.fixed_dictionaries(
    {
        "__ndarray__": st.just(True),
        "data": st.sampled_from([b"", bytes(8), bytes(64), "text"]),
        "dtype": st.sampled_from(["<f4", "<f8", "|b1", "|O", "<U2", "f4,f4", "(", 3]),
        "shape": st.lists(st.sampled_from([-1, 0, 1, 2, 8, 2**62]), max_size=3),
    }
)
_KEYS = st.sampled_from(["actions", "action", "right_arm", "need_obs", "error", "message", "__ndarray__"])
_VALUES = st.recursive(
    st.none() | st.floats() | st.text(max_size=3) | _ARRAYS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=5,
)
_FRAMES = st.binary(max_size=8) | st.text(max_size=8) | st.dictionaries(_KEYS, _VALUES).map(msgpack.packb)


@pytest.mark.parametrize(("protocol", "greeting"), [("openpi", {}), ("g05", {"action_steps": 16})])
def test_whatever_a_server_sends_ends_in_a_result_or_one_line(protocol, greeting):
    def talk(connection):
        connection.send(msgpack.packb(greeting))
        if protocol == "g05":
            connection.send(connection.recv())
        connection.recv()
        connection.send(frames[-1])

    @settings(max_examples=150, derandomize=True, deadline=None)
    @given(_FRAMES)
    def check(frame):
        frames.append(frame)
        with suppress(PolicyError):
            assert min(probe(protocol, server.url, 30).action_shape) > 0

    frames = []
    with LoopbackServer(talk) as server:
        check()
