"""Skips a test whose world is not installed."""

import pytest

from robomem.errors import RobomemError
from robomem_sim.worlds.gazebo.process import installation
from robomem_sim.worlds.maniskill.tasks import python_for


def require(world):
    try:
        return installation() if world == "gazebo" else python_for(world)
    except RobomemError as error:
        pytest.skip(str(error))
