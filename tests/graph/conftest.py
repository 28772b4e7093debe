import pytest

from robomem_ros.launching.network import private_domain
from spinning import ros  # noqa: F401


@pytest.fixture
def domain():
    with private_domain() as number:
        yield number


@pytest.fixture
def one_block(tmp_path):
    """A short scenario with one repair."""
    path = tmp_path / "one block.yaml"
    path.write_text(
        """
instruction: Put the red block in the bowl.
objects:
  - {id: red, shape: block, color: red}
  - {id: bowl, shape: bowl, color: white}
disturbances:
  - {when: [inside, red, bowl], move: red, to: table}
goal:
  - [inside, red, bowl]
"""
    )
    return path
