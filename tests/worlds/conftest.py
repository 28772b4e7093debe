import json
import os
import subprocess

import pytest

from installed import require


@pytest.fixture
def evaluate(tmp_path):
    """Runs one episode of a world, or skips if that world is not installed. Its folder is `tmp_path/out`."""

    def run(world, scenario, seed, *words, **variables):
        require(world)
        command = ["robomem", "eval", "--world", world, "--scenario", scenario, "--seeds", seed, "--json"]
        command = [str(word) for word in (*command, "--out", tmp_path / "out", *words)]
        done = subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True, timeout=580
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["results"][0]

    return run
