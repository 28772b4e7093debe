"""Finds Gazebo's installation, and runs it as a child that can reach no network."""

import os
import subprocess
import sys
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from robomem.errors import RobomemError

_PREFIX_VARIABLE = "ROBOMEM_GAZEBO"
# A sourced ROS brings a Gazebo of its own, and a display would be used in place of EGL.
_FOREIGN = ("GZ_", "SDF_", "PYTHON", "LD_LIBRARY_PATH", "DISPLAY", "WAYLAND_DISPLAY")


def installation() -> Path:
    prefix = Path(os.environ.get(_PREFIX_VARIABLE) or Path(sys.prefix, "worlds", "gazebo")).absolute()
    if not any(prefix.glob("conda-meta/gz-sim-python-*.json")):
        raise RobomemError(
            f"Gazebo is not in {prefix}; run `./run setup gazebo`, or set {_PREFIX_VARIABLE} (docs/worlds.md)"
        )
    return prefix


class Gazebo:
    """Gazebo's server as a child process. It ends when its pipe closes, so it does not outlive this one."""

    def __init__(self, folder: Path) -> None:
        prefix = installation()
        environment = {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN)}
        environment |= {
            "OGRE2_RESOURCE_PATH": str(prefix / "lib/OGRE-Next"),
            "GZ_IP": "127.0.0.1",
            "GZ_PARTITION": folder.name,  # in a container with no network, episodes share its loopback
        }
        self._link, theirs = Pipe()
        with theirs:
            self._child = subprocess.Popen(
                [prefix / "bin/python", "-I", Path(__file__).with_name("server.py"), str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=sys.__stderr__,
                process_group=0,  # Ctrl-C is for the parent
            )
        if not self._reply():
            self.close()
            raise RobomemError(
                "Gazebo multicasts, and cannot be given a network namespace of its own here; allow "
                "unprivileged user namespaces, or use a container with no network (docs/worlds.md)"
            )

    def ask(self, request: object) -> Any:
        self._link.send(request)
        return self._reply()

    def close(self) -> None:
        self._link.close()
        self._child.kill()
        self._child.wait()

    def _reply(self) -> Any:
        try:
            return self._link.recv()
        except (EOFError, ConnectionError) as error:
            raise ChildProcessError(f"Gazebo ended with code {self._child.wait()}") from error
