"""`robomem-core` needs nothing that only the full install has."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
from mcp import Client, StdioServerParameters

from labelled_frames import save
from robomem.cli.main import COMMANDS
from robomem_eval.benchmarks.tabletop import draw

ROOT = Path(__file__).parents[2]
PYTHONS = os.environ.get("ROBOMEM_TEST_PYTHONS", sys._base_executable).split(os.pathsep)
FULL_INSTALL_ONLY = ("av", "msgpack", "mujoco", "PIL", "rclpy", "rosbags", "websockets")


def test_the_library_and_its_commands_import_without_the_full_installs_packages():
    wanted = ["robomem:SceneMemory", "robomem.gym", *(location for location, _ in COMMANDS.values())]
    program = (
        f"import pkgutil, sys; sys.modules.update(dict.fromkeys({FULL_INSTALL_ONLY}));"
        f"list(map(pkgutil.resolve_name, {wanted}))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.heavy
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("python", PYTHONS)
def test_the_last_commit_installs_alone_and_runs_its_example_and_commands(tmp_path, python):
    ros = ("PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH")
    environment = {name: value for name, value in os.environ.items() if name not in ros}
    binaries = tmp_path / "venv" / "bin"

    def run(*words, status=0):
        done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True, input="")
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    run(python, "-m", "venv", "venv")
    url = f"git+file://localhost{quote(str(ROOT))}#subdirectory=ros2_ws/src/robomem"
    run(binaries / "pip", "install", "--no-compile", "--only-binary", ":all:", f"robomem-core[gym] @ {url}")
    installed = run(binaries / "pip", "list", "--format", "freeze").splitlines()
    assert "robomem-core==0.1.0" in installed
    assert not [name for name in installed if name.startswith(("ros", "mujoco"))]

    assert "Broken: [('inside'" in run(binaries / "python", ROOT / "examples" / "policy_loop.py", "toy")
    robomem, db = binaries / "robomem", "toy/episode-1.db"
    assert "in the blue bowl" in run(robomem, "ask", "Where is the red block?", "--db", db)
    assert "--db" in run(robomem, "ask", "Where is the red block?", status=2)
    assert "red block" in run(robomem, "memory", "facts", "--db", db)
    assert "rule_1" in run(robomem, "rules", "--add", "red things go in the bowl", "--db", db)
    assert "in the blue bowl" in asyncio.run(where_over_mcp(robomem, tmp_path / db, "red block"))
    save(tmp_path / "desk", draw()[0])
    assert json.loads(run(robomem, "perceive", "desk", "--out", "seen", "--json"))["frames"][0]["instances"]
    run(robomem, "report", "--db", db)
    assert "<script" in (tmp_path / "toy" / "report.html").read_text()
    assert all(name in run(robomem, "--help") for name in COMMANDS)


async def where_over_mcp(robomem, db, thing):
    async with Client(StdioServerParameters(command=str(robomem), args=["mcp", "--db", str(db)])) as client:
        return (await client.call_tool("where", {"thing": thing})).structured_content["answer"]
