"""The Docker image, as far as it can be made and run without Docker."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from image import ROOT, SYSTEM_PYTHON, Image, moved
from robomem_ros.client import Client
from robomem_ros.launching.network import private_domain
from stack import Command, bystander, processes_in, until
from upstream import environment_with

SCENARIO = """
instruction: Put the red block in the bowl.
objects:
  - {id: block, shape: block, color: red}
  - {id: bowl, shape: bowl, color: blue}
goal: [[inside, block, bowl]]
"""


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    environment_with("ros2launch", "launch_ros", "rqt_gui", "rqt_gui_py")
    if not Path(sys.prefix, "bin/uv").exists() or "ROBOMEM_TEST_OVERLAY" not in os.environ:
        pytest.skip("needs the ROS wheels and ROBOMEM_TEST_OVERLAY; on a system ROS, build the image itself")
    image = Image(tmp_path_factory.mktemp("image"))
    probe = f"import importlib.util as u, sys; assert sys.version_info[:2] == {sys.version_info[:2]}"
    probe += "; assert not u.find_spec('pydantic')"
    if subprocess.run([SYSTEM_PYTHON, "-c", probe], env=image.environment).returncode:
        pytest.skip(f"needs a {SYSTEM_PYTHON} of this Python's version, without pydantic")
    image.build()
    return image


@pytest.fixture
def container(image, tmp_path):
    """Start a command as `docker run` would, and give the ROS domain that it is in."""
    environment = image.environment | {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(tmp_path)}
    with private_domain() as domain:
        yield (
            lambda *words: Command(tmp_path, domain, *image.entrypoint, *words, environment=environment),
            domain,
        )


@pytest.mark.heavy
@pytest.mark.graph
@pytest.mark.timeout(1800)
class TestBuilt:
    def test_the_launch_file_runs_a_task_and_rqt_follows_it(self, container, tmp_path):
        run, domain = container
        (tmp_path / "one.yaml").write_text(SCENARIO)
        arguments = ("scenario:=one.yaml", "clock:=stepped", "composed:=true")
        with (
            run("ros2", "launch", "robomem_bringup", "sim.launch.py", *arguments) as launch,
            run("rqt", "--standalone", "robomem_rqt") as rqt,
        ):
            launch.wait_for("Give it a task")
            with bystander(domain) as (node, spin):
                until(lambda: rqt.process.poll() or node.count_subscribers("/robomem/queue"), "rqt", spin)
            with Client(domain=domain, timeout_s=120) as client:
                until(lambda: client.ready, "the stack")
            with run("robomem", "do", "Put the red block in the bowl.") as task:
                assert task.wait() == 0, task.output
            assert rqt.process.poll() is None, rqt.output
            assert rqt.interrupt() == 0, rqt.output
            assert launch.interrupt() == 0
        assert "Traceback" not in launch.output + rqt.output
        assert processes_in(tmp_path) == []

    @pytest.mark.parametrize("file", sorted(path.name for path in ROOT.glob("launch/*.py")))
    def test_each_launch_file_loads(self, container, file):
        with container[0]("ros2", "launch", "robomem_bringup", file, "--show-args") as shown:
            assert shown.wait() == 0, shown.output
        assert "'namespace'" in shown.output


@pytest.fixture
def enter():
    """Run a shell command through the entrypoint, over an empty workspace, in a folder of user 1234."""
    if os.geteuid() or not shutil.which("setpriv"):
        pytest.skip("needs root and setpriv, as a container has")
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, 1234, 5678)
        for name in ("venv/bin/activate", "install/setup.bash"):
            (script := Path(folder, "opt/robomem", name)).parent.mkdir(parents=True)
            script.touch()
        entrypoint = moved((ROOT / "docker/entrypoint").read_text(), folder)

        def run(command, **variables):
            environment = {
                "PATH": os.environ["PATH"],
                "TMPDIR": folder,
                "AMENT_PREFIX_PATH": "/ros",
                **variables,
            }
            words = ["bash", "-c", entrypoint, "entrypoint", "/bin/sh", "-c", command]
            return subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)

        yield run


def test_the_entrypoint_becomes_the_folders_owner_and_gives_them_a_home(enter):
    assert enter('touch "$HOME/log" && id -u && id -G').stdout.split() == ["1234", "5678"]
    assert enter("id -u", ROBOMEM_USER="0:0").stdout == "0\n"


def test_the_entrypoint_finds_the_packages_of_the_drivers_workspace(enter, tmp_path):
    refused = enter("true", DRIVER_WS=str(tmp_path))
    assert (refused.returncode, "has no install folder" in refused.stderr) == (2, True)
    (tmp_path / "install/arm_description/share").mkdir(parents=True)
    found = enter("echo $AMENT_PREFIX_PATH", DRIVER_WS=str(tmp_path)).stdout
    assert found == f"{tmp_path}/install/arm_description:/ros\n"
