"""The `robomem` command of the full install: the library's commands, and those that need ROS."""

import os
from typing import TYPE_CHECKING

from robomem.cli import main as library

if TYPE_CHECKING:
    from robomem_cli.stack import StackClient

# Each command's module:attribute in `commands`, and its line in the help.
_COMMANDS = {
    "demo": ("demo:demo", "Play one narrated episode in simulation."),
    "eval": ("evaluate:evaluate", "Run many episodes and score them."),
    "results": ("results:results", "Merge a sweep's shards, and compare two sweeps."),
    "up": ("up:up", "Start the stack."),
    "do": ("do:do", "Give a running stack a task, and follow it."),
    "name": ("name:name", "Tell a running stack what a thing is called."),
    "review": ("review:review", "Answer a review, state a fact, or amend the task."),
    "pause": ("review:pause", "Pause after the current skill."),
    "continue": ("review:go_on", "Go on after a pause, a stop or --watch-first."),
    "stop": ("review:stop", "Brake the arm at once."),
    "doctor": ("doctor:doctor", "Check cameras, calibration, arm and servers without moving anything."),
    "dds-profile": ("dds_profile:dds_profile", "Print the path of the DDS profile for a camera's driver."),
    "calibrate": ("calibrate:calibrate", "Find the cameras' poses from the arm itself."),
    "policy": ("policy:app", "Try a policy server."),
    "replay": ("replay:replay", "Fill a memory from a rosbag2, or answer a question about a video."),
    "watch": ("watch:watch", "List the frames of a video that change near some points."),
    "view": ("view:view", "Open the memory's window, on a running stack or a database."),
    "rerun": ("rerun:rerun", "Export a run for the Rerun viewer, with its bag's point clouds."),
    "label": ("label:label", "Record your verdict on a trial."),
    "summary": ("label:summary", "Count verdicts on trials beside the stack's claims."),
    "stress": ("stress:stress", "Play episodes with injected faults."),
    "bench": ("bench:bench", "Run the micro-benchmarks, each beside its baseline."),
}


def main() -> None:
    # The arrays are small, so the idle threads of these pools would only spin and take the other cores.
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    own = {name: (f"robomem_cli.commands.{where}", summary) for name, (where, summary) in _COMMANDS.items()}
    library.main(own | {name: line for name, line in library.COMMANDS.items() if name not in own}, _connect)


def _connect(namespace: str | None) -> "StackClient":
    from robomem_cli.stack import StackClient  # loads ROS, which a question to a database does not need

    return StackClient() if namespace is None else StackClient(namespace)
