"""Servers that are slow, gone or wrong, and actions that the arm must not follow."""

import socket
import threading
import time
from http import HTTPStatus

import msgpack
import numpy as np
import pytest

from policy_bench import Bench, still
from policy_rig import with_policy
from policy_server import LoopbackServer, PolicyServer
from robomem.config import ExecutorConfig
from robomem.execution.policy import back_end
from robomem.records import SkillError

both_protocols = pytest.mark.parametrize("preset", ["droid", "droid_franka"])


@pytest.fixture(autouse=True)
def retry_at_once(monkeypatch):
    monkeypatch.setattr(back_end, "_BETWEEN_TRIES_S", 0.0)


@pytest.fixture
def never():
    """What a model waits for, to hang until the test is over."""
    yield (over := threading.Event())
    over.set()


def in_turn(*models):
    """The last one stays."""
    remaining = list(models)
    return lambda request: (remaining.pop(0) if len(remaining) > 1 else remaining[0])(request)


def turned(request, by=0.05):
    chunk = still(request)
    (chunk["right_arm"] if "task" in request else chunk)[:, 0] += by
    return chunk


def assert_unmoved(bench, result, code, cause):
    assert (result.error_code, bench.segments, bench.grips) == (code, [], []), result.message
    assert cause in result.message and "\n" not in result.message


@both_protocols
def test_a_refused_connection_is_not_tried_for_ever(tmp_path, preset):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        alone = Bench(tmp_path, f"ws://127.0.0.1:{unheard.getsockname()[1]}", preset)
        assert_unmoved(alone, alone.run(), SkillError.BACK_END_FAILED, "cannot be reached")


@both_protocols
def test_a_server_that_never_answers_times_out(bench, never, preset):
    silent = bench(preset, lambda _: never.wait(), timeout_s=0.2, warm_up_s=0.2)
    assert_unmoved(silent, silent.run(), SkillError.BACK_END_FAILED, "did not answer within 0.2 s")


@both_protocols
def test_a_late_reply_is_not_taken_for_the_next_one(bench, preset):
    asked_again, sent_late = threading.Event(), threading.Event()

    def late(request):
        asked_again.wait(30)
        sent_late.set()
        return turned(request)

    def prompt(request):
        asked_again.set()
        sent_late.wait(30)
        return still(request)

    slow = bench(preset, in_turn(late, prompt), timeout_s=1, warm_up_s=1, check_every_chunks=2)
    assert slow.run().error_code == SkillError.NONE
    assert sent_late.is_set() and len(slow.server.sockets) >= 2
    assert slow.q == pytest.approx(slow.home)


def test_a_first_inference_may_compile_but_its_stale_chunk_is_dropped(bench):
    def compiling(request):
        time.sleep(1.1)
        return turned(request)

    cold = bench("droid", in_turn(compiling, still), timeout_s=1, warm_up_s=60)
    result = cold.run()
    assert (result.error_code, result.chunks, len(cold.server.sockets)) == (SkillError.NONE, 2, 1)
    assert cold.q == pytest.approx(cold.home)


@both_protocols
def test_it_reconnects_when_the_server_hangs_up_in_mid_skill(bench, preset):
    def hang_up(request):
        flaky.server.sockets[-1].socket.shutdown(socket.SHUT_RDWR)
        return turned(request)

    flaky = bench(preset, in_turn(still, hang_up, still), check_every_chunks=3)
    result = flaky.run()
    assert (result.error_code, result.chunks, len(flaky.server.sockets)) == (SkillError.NONE, 3, 2)
    assert flaky.q == pytest.approx(flaky.home)


@both_protocols
def test_a_servers_error_is_quoted_in_one_line_and_the_next_skill_may_run(bench, preset):
    def fail(_):
        raise KeyError("observation/state" + " and more" * 1000)

    broken = bench(preset, fail)
    result = broken.run()
    assert_unmoved(broken, result, SkillError.BACK_END_FAILED, "observation/state and more")
    assert len(result.message) < 400
    broken.server.model = still
    assert broken.run().error_code == SkillError.NONE


@both_protocols
@pytest.mark.parametrize("code", [SkillError.STOPPED, SkillError.CANCELLED])
def test_a_stop_or_a_cancel_does_not_wait_for_the_server(bench, never, preset, code):
    cancelled = threading.Event()

    def think(_):
        cancelled.set() if code == SkillError.CANCELLED else busy.executor.stop("stopped")
        never.wait()

    busy = bench(preset, think, timeout_s=1000)
    assert_unmoved(busy, busy.run(cancelled=cancelled.is_set), code, code.name.lower())


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize(("preset", "part"), [("droid", 2), ("droid", 7), ("droid_franka", "right_gripper")])
def test_a_value_that_is_no_number_stops_the_arm_until_continue(bench, preset, part, value):
    def spoil(request):
        chunk = turned(request)
        (chunk[part] if isinstance(part, str) else chunk[:, part])[5] = value
        return chunk

    spoilt = bench(preset, in_turn(spoil, still))
    assert_unmoved(spoilt, spoilt.run(), SkillError.SAFETY_VIOLATION, "not a number")
    assert_unmoved(spoilt, spoilt.run(), SkillError.STOPPED, "not a number")
    spoilt.executor.release()
    assert spoilt.run().error_code == SkillError.NONE


@pytest.mark.parametrize(
    ("preset", "chunk", "code", "cause"),
    [
        ("droid", np.zeros((10, 7)), SkillError.SAFETY_VIOLATION, "expects 8 values"),  # LIBERO's
        ("droid", np.zeros((15, 32)), SkillError.SAFETY_VIOLATION, "expects 8 values"),
        ("droid", np.zeros(8), SkillError.BACK_END_FAILED, "shape (8,)"),
        ("droid", np.zeros((1, 15, 8)), SkillError.BACK_END_FAILED, "shape (1, 15, 8)"),
        ("droid", np.zeros((0, 8)), SkillError.BACK_END_FAILED, "shape (0, 8)"),
        ("droid", np.zeros((1001, 8)), SkillError.BACK_END_FAILED, "1 to 1000 steps"),
        ("droid", np.zeros((15, 8), complex), SkillError.BACK_END_FAILED, "not of numbers"),
        ("droid", [[0.0] * 8, [0.0]], SkillError.BACK_END_FAILED, "other than an array of numbers"),
        ("droid", None, SkillError.BACK_END_FAILED, "other than an array of numbers"),
        ("droid_franka", {"right_arm": np.zeros((16, 6))}, SkillError.SAFETY_VIOLATION, "expects 7 values"),
        ("droid_franka", {"right_arm": np.zeros((2, 1, 7))}, SkillError.SAFETY_VIOLATION, "shape (1, 7)"),
        ("droid_franka", {"right_arm": ["left"]}, SkillError.BACK_END_FAILED, "array of numbers"),
        ("droid_franka", {"gripper": np.ones((1001, 1))}, SkillError.BACK_END_FAILED, "in 1000 steps"),
    ],
)
def test_a_chunk_of_the_wrong_shape_moves_nothing(bench, monkeypatch, preset, chunk, code, cause):
    monkeypatch.setattr(back_end, "_TRIES", 1)
    wrong = bench(preset, lambda _: chunk, timeout_s=100)
    assert_unmoved(wrong, wrong.run(), code, cause)


@pytest.mark.parametrize(
    ("joint", "step_rad", "cause"),
    [
        (0, 0.3, "panda_joint1 would pass the step limit"),
        (6, 0.1, "panda_joint7 would pass its position limit"),
        (0, 0.1, "would leave the workspace"),
        (1, 0.1, "would leave the workspace"),
    ],
)
def test_a_policy_that_runs_away_is_stopped_within_the_limits(bench, joint, step_rad, cause):
    def run_away(request):
        chunk = still(request)
        chunk["right_arm"][:, joint] += step_rad * np.arange(1, 17)
        return {part: steps[:4] for part, steps in chunk.items()}

    wild = bench("droid_franka", run_away, check_every_chunks=30)
    result = wild.run()
    assert result.error_code == SkillError.SAFETY_VIOLATION and cause in result.message
    box, tool = wild.robot.workspace, np.array(result.tool_pose.position)
    assert (box.min <= tool).all() and (tool <= box.max).all() and wild.q[6] < 2.9


def test_an_image_from_before_the_last_chunk_is_not_sent(bench):
    lagging = bench()
    lagging.images_lag_ns = 1
    assert_unmoved(lagging, lagging.run(), SkillError.STALE_DATA, "camera 'front'")
    assert not lagging.server.observations


def test_a_dry_run_asks_the_policy_and_moves_nothing(tmp_path):
    with PolicyServer("openpi", lambda _: np.full((15, 8), [0.1, 0, 0, 0, 0, 0, 0, 1])) as server:
        config = with_policy(server.url, "droid", check_every_chunks=2)
        dry = Bench(tmp_path, "", config=config.but(executor=ExecutorConfig(kind="openpi", dry_run=True)))
        result = dry.run()
    assert (result.error_code, result.chunks, dry.grips) == (SkillError.DRY_RUN, 2, [])
    assert all((segment.positions == dry.home).all() for segment, _ in dry.segments)


def test_a_folder_that_cannot_be_written_does_not_end_the_skill(bench, tmp_path, caplog):
    (tmp_path / "policy").write_text("in the way")
    assert bench().run().error_code == SkillError.NONE
    assert "is not kept" in caplog.text


def test_the_key_goes_in_a_header_and_never_into_a_message(tmp_path, monkeypatch):
    def admit(connection, request):
        assert "Sec-WebSocket-Extensions" not in request.headers  # no compression
        if request.headers.get("Authorization") != "Api-Key sesame":
            return connection.respond(HTTPStatus.UNAUTHORIZED, "who are you?")

    def complain(connection):
        connection.send(msgpack.packb({}))
        connection.recv()
        connection.send("sesame has run out of credit")

    monkeypatch.delenv("ROBOMEM_POLICY_API_KEY", raising=False)
    with LoopbackServer(complain, process_request=admit) as server:
        guest = Bench(tmp_path, server.url)
        assert "HTTP 401; check ROBOMEM_POLICY_API_KEY" in guest.run().message
        monkeypatch.setenv("ROBOMEM_POLICY_API_KEY", "sesame\n")
        assert guest.run().message.endswith("failed: [key] has run out of credit")
    assert not any(b"sesame" in path.read_bytes() for path in tmp_path.glob("policy/*"))
