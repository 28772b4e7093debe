"""The clients against upstream's own codec and servers. Only the model is the test's.

Each variable in CHECKOUTS names a checkout that has its environment in `.venv`.
"""

import os
import pickle
import socket
import subprocess
import threading
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from policy_bench import Bench, still
from policy_rig import PROTOCOLS, PolicyRig, with_policy
from rig import panda
from robomem.config.policy import PolicyMapping
from robomem.execution.policy import PolicyError, check_server, probe
from robomem.execution.policy.codec import pack, unpack
from robomem.execution.policy.inputs import image_input
from robomem.records import SkillError
from stack import until
from word_policy import WordPolicy

pytestmark = pytest.mark.heavy

CHECKOUTS = {
    "droid": ("ROBOMEM_TEST_OPENPI", "Physical-Intelligence/openpi"),
    "robomme": ("ROBOMEM_TEST_ROBOMME", "RoboMME/robomme_policy_learning"),
    "droid_franka": ("ROBOMEM_TEST_G05", "OpenGalaxea/GalaxeaVLA"),
}


def start(preset, *words, **options):
    variable, project = CHECKOUTS[preset]
    if not (checkout := os.environ.get(variable)):
        pytest.skip(f"needs a checkout of {project} with its .venv: name it in {variable}")
    environment = os.environ | {"PYTHONPATH": "src:scripts:packages/openpi-client/src"}
    python = Path(checkout).resolve() / ".venv/bin/python"
    return subprocess.Popen([python, *map(str, words)], cwd=checkout, env=environment, **options)


def with_openpi_client(expression, given):
    program = (
        "import pickle, sys; from openpi_client import image_tools, msgpack_numpy;"
        f"given = pickle.load(sys.stdin.buffer); pickle.dump({expression}, sys.stdout.buffer)"
    )
    process = start("droid", "-c", program, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    return pickle.loads(process.communicate(pickle.dumps(given, 5))[0])  # 4 swaps byte order


@pytest.fixture(scope="module", params=CHECKOUTS)
def upstream(request):
    """Set its `model`."""

    def answer():
        with suppress(EOFError):
            while True:
                observation = ours.recv()
                try:
                    ours.send(server.model(observation))
                except Exception as error:
                    ours.send(error)

    def listens():
        assert process.poll() is None
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", port)) == 0

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = SimpleNamespace(preset=request.param, url=f"ws://127.0.0.1:{port}", model=still)
    ours, theirs = Pipe()
    script = Path(__file__).with_name("upstream_policy_server.py")
    with theirs:
        process = start(
            server.preset, script, server.preset, port, theirs.fileno(), pass_fds=[theirs.fileno()]
        )
    with process:
        try:
            threading.Thread(target=answer, daemon=True).start()
            until(listens, "upstream's server")
            yield server
        finally:
            process.kill()


def test_the_codec_agrees_with_openpi_client_byte_for_byte():
    random = np.random.default_rng(0)
    arrays = [
        (random.normal(size=shape) * 50).astype(dtype).T
        for dtype in ("u1", "?", "<i4", "<f2", "<f4", ">f4", "<f8")
        for shape in ((0,), (7,), (8, 15), (3, 224, 224))
    ]
    messages = [{"observation": {"x": array}, "prompt": "缶を取る", "steps": 3} for array in arrays]
    scalars = {"ms": np.float32(1.5), "done": np.True_}
    *frames, of_scalars = with_openpi_client("list(map(msgpack_numpy.packb, given))", [*messages, scalars])
    assert [pack(message, bytes_keys=True) for message in messages] == frames
    np.testing.assert_equal(list(map(unpack, frames)), messages)
    assert unpack(of_scalars) == scalars


def test_images_are_padded_as_openpi_client_pads_them():
    images = [
        np.dstack([*np.meshgrid(np.linspace(9, 250, w), np.linspace(9, 250, h)), np.full((h, w), 99)]).astype(
            np.uint8
        )
        for h, w in ((240, 320), (720, 1280), (480, 848), (641, 479), (100, 101), (224, 224))
    ]
    wanted = with_openpi_client("[image_tools.resize_with_pad(image, 224, 224) for image in given]", images)
    for image, theirs in zip(images, wanted, strict=True):
        ours = image_input(PolicyMapping.default_for("openpi"), image)
        assert np.abs(ours.astype(int) - theirs).max() <= 2


def test_a_probe(upstream):
    upstream.model, steps = still, {"droid": 15, "robomme": 20, "droid_franka": 16}[upstream.preset]
    assert f"{steps} steps of 8 values" in check_server(with_policy(upstream.url, upstream.preset))
    if upstream.preset != "robomme":
        assert probe(PROTOCOLS[upstream.preset], upstream.url, 30).action_shape == (steps, 8)


def test_a_missing_input_is_named_in_the_servers_words(upstream):
    upstream.model = still
    config = with_policy(
        upstream.url, upstream.preset, mapping={"preset": upstream.preset, "cameras": {"x": 0}}
    )
    with pytest.raises(PolicyError, match=r"failed: .*image"):
        check_server(config)


def test_a_skill_outlives_an_error_in_the_model(upstream, tmp_path):
    models = [still, lambda _: 1 / 0, still]
    upstream.model = lambda request: models.pop(0)(request)
    result = Bench(tmp_path, upstream.url, upstream.preset, check_every_chunks=2).run()
    assert (result.error_code, result.chunks, models) == (SkillError.NONE, 2, [])


@pytest.mark.parametrize("upstream", ["droid_franka"], indirect=True)
def test_g05_takes_the_r1_lites_keys_for_an_arm_of_six_joints(upstream):
    upstream.model, config = still, with_policy(upstream.url, "r1_lite")
    with pytest.raises(PolicyError, match="dim=7, expected raw_shape 6"):
        check_server(config)
    six = config.robot.but(joints=config.robot.joints[:6], home=config.robot.home[:6])
    assert "16 steps of 7 values" in check_server(config.but(robot=six))


@pytest.mark.parametrize("task", ["revise", "recall-order", "shell-game"])
def test_a_whole_task(upstream, tmp_path, task):
    upstream.model = getattr(WordPolicy(panda().robot), upstream.preset)
    with PolicyRig(tmp_path, task, 1, config=with_policy(upstream.url, upstream.preset)) as rig:
        rig.run()
        rig.assert_success()
