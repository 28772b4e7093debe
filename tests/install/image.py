"""Follows docker/Dockerfile in a folder, with no Docker. The ROS wheels stand in for /opt/ros and apt."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from upstream import environment_with

ROOT = Path(__file__).parents[2]
SYSTEM_PYTHON = "/usr/bin/python3"
_NEEDS_UBUNTU = ("apt-get", "rosdep", "rm")
_FROM_APT = ("cmake", "ninja", "numpy", "pyqt5", "pyyaml")
_OF_THIS_PYTHON = ("PYTHON", "LD_LIBRARY_PATH", "_ROS_WHEELS", "AMENT_", "COLCON_", "CMAKE_", "VIRTUAL_ENV")


def moved(text, root):
    """Return a script with the image's absolute paths put under the root."""
    return re.sub(r"(?<![\w./])/(?=opt/|data\b|entrypoint\b)", f"{root}/", text)


class Image:
    def __init__(self, root):
        self.root = self.folder = root
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(_OF_THIS_PYTHON)}
        self.environment["PATH"] = "/usr/bin:/usr/sbin:/bin"
        self.entrypoint = []

    def build(self):
        self._install_ros()
        lines = (ROOT / "docker/Dockerfile").read_text().replace("\\\n", "").splitlines()
        for word, rest in (line.split(" ", 1) for line in lines if line and line[0] != "#"):
            if word not in ("FROM", "SHELL", "CMD"):
                getattr(self, f"_{word.lower()}")(moved(rest, self.root))

    def _workdir(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)

    def _run(self, line):
        commands = [command for command in line.split("&&") if command.split()[0] not in _NEEDS_UBUNTU]
        words = ["bash", "-o", "pipefail", "-c", "&&".join(commands)]
        subprocess.run(words, cwd=self.folder, env=self.environment, check=True)

    def _copy(self, line):
        source, target = line.split()
        if source == ".":
            listed = subprocess.check_output(
                ["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True
            )
            for name in listed.splitlines():
                (copy := self.folder / target / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, copy)
        else:
            copy = Path(shutil.copy(ROOT / source, self.folder / target))
            copy.write_text(moved(copy.read_text(), self.root))

    def _entrypoint(self, words):
        self.entrypoint = json.loads(words)

    def _install_ros(self):
        """Make /opt/ros/jazzy, whose `ros2` and `rqt` run the system's Python, as apt's do."""
        prefix, lock = self.root / "opt/ros/jazzy", ROOT / "requirements/lock.txt"
        wheels = re.findall(r"^ros-.*", lock.read_text(), re.MULTILINE)
        subprocess.run(
            [SYSTEM_PYTHON, "-m", "venv", "--without-pip", prefix], env=self.environment, check=True
        )
        install = [Path(sys.prefix, "bin/uv"), "pip", "install", "--quiet", "--python", prefix / "bin/python"]
        install += ["-c", lock, "-r", ROOT / "requirements/colcon.txt", *wheels, *_FROM_APT]
        subprocess.run(install, env=self.environment, check=True)

        (commands := prefix / "commands").mkdir()
        upstream = environment_with("ros2launch", "launch_ros", "rqt_gui", "rqt_gui_py")
        for name in ("ros2", "rqt"):
            script = Path(shutil.which(name, path=upstream["PATH"])).read_text().partition("\n")[2]
            (commands / name).write_text(f"#!{SYSTEM_PYTHON}\n{script}")
            (commands / name).chmod(0o755)
        for name in ("cmake", "ninja"):
            (commands / name).symlink_to(prefix / "bin" / name)
        (toolchain := prefix / "wheels.cmake").write_text(
            f'set(CMAKE_PROJECT_INCLUDE "{ROOT}/cmake/python_interfaces.cmake")\n'
            'set(BUILD_TESTING OFF CACHE BOOL "")\n'
        )

        prefixes = [prefix, *map(Path, os.environ["ROBOMEM_TEST_OVERLAY"].split(":"))]

        def found(*patterns):
            return ":".join(
                str(path) for one in prefixes for pattern in patterns for path in one.glob(pattern)
            )

        variables = {
            "AMENT_PREFIX_PATH": ":".join(map(str, prefixes)),
            "CMAKE_GENERATOR": "Ninja",
            "CMAKE_TOOLCHAIN_FILE": toolchain,
            "LD_LIBRARY_PATH": found("lib", "lib/python*/site-packages/ros_*.libs"),
            "PATH": f"{commands}:$PATH",
            "PYTHONPATH": found("python", "lib/python*/site-packages"),
        }
        setup = "".join(f'export {name}="{value}"\n' for name, value in variables.items())
        for name in ("setup.bash", "local_setup.bash"):  # a workspace's own script sources the second
            (prefix / name).write_text(setup)
        (prefix / ".colcon_install_layout").write_text("merged\n")
