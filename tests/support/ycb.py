"""A repair scenario on scanned YCB objects, for tests that run only where those have been fetched."""

import os
from pathlib import Path

import pytest

_FOLDER = os.environ.get("ROBOMEM_TEST_YCB", "")
needs_ycb = pytest.mark.skipif(not _FOLDER, reason="set ROBOMEM_TEST_YCB to the folder that has apple.xml")

_REPAIR = """
vary:
  - {{names: [second], from: [apple, a_cups, c_cups]}}
  - {{names: [called], from: [prize, travel souvenir]}}
  - {{names: [spare], from: [banana, mug, mustard_bottle, sugar_box, gelatin_box, tomato_soup_can]}}
instruction: Put the strawberry and the $called in the bowl.
objects:
  - {{id: first, mesh: "{folder}/strawberry.xml", called: strawberry}}
  - {{id: second, mesh: "{folder}/$second.xml", called: $called}}
  - {{id: spare, mesh: "{folder}/$spare.xml"}}
  - {{id: bowl, mesh: "{folder}/bowl.xml", called: bowl}}
disturbances:
  - {{when: [inside, second, bowl], move: first, to: table}}
goal:
  - [inside, first, bowl]
  - [inside, second, bowl]
"""


def ycb_mesh(name):
    return str(Path(_FOLDER).resolve() / f"{name}.xml")


def write_repair_scenario(folder):
    path = folder / "ycb-repair.yaml"
    path.write_text(_REPAIR.format(folder=Path(_FOLDER).resolve()))
    return path
