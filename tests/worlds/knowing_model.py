"""A scripted model that knows a RoboMME episode's answers. It tests the skills, and is never a score."""

import json
import re
import subprocess
from pathlib import Path

import robomem_sim
from installed import require
from robomem_sim.worlds.maniskill.process import environment
from scripted_models import reply


def answers_for(task, episode):
    python = require("robomme")
    variables = environment() | {"PYTHONPATH": str(Path(robomem_sim.__file__).parents[1])}
    command = [python, Path(__file__).with_name("robomme_answers.py"), task, str(episode)]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)


def knowing(answers):
    """A script for a `ModelServer`. Once its replies are given, it says that the task is done."""
    replies = iter(answers["replies"])

    def script(asked):
        scale = int(re.search(r'view "front", (\d+) by', asked.text)[1]) / 256

        def fitted(part):
            return part | {axis: part[axis] * scale for axis in "xy" if axis in part}

        skills = json.loads(json.dumps(next(replies, [])), object_hook=fitted)
        return reply("act" if skills else "done", *skills)

    return script
