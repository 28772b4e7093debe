"""The lists of dependencies agree."""

import tomllib

from image import ROOT
from robomem import __version__

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_a_system_ros_gets_every_dependency_but_the_ros_wheels():
    lines = (ROOT / "requirements/system-ros.txt").read_text().splitlines()
    listed = {line.partition("#")[0].strip() for line in lines} - {""}
    assert listed == {name for name in PROJECT["dependencies"] if not name.startswith("ros-")}


def test_the_library_knows_the_projects_version():
    assert PROJECT["version"] == __version__
