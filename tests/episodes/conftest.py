from contextlib import ExitStack

import pytest
import yaml

from rig import Rig

_OBJECTS = {
    "red": {"shape": "block", "color": "red", "position": [0.45, -0.2]},
    "blue": {"shape": "block", "color": "blue", "position": [0.6, -0.2]},
    "bowl": {"shape": "bowl", "color": "white", "position": [0.45, 0.05]},
    "tray": {"shape": "tray", "color": "grey", "position": [0.55, 0.28]},
    "cup": {"shape": "cup", "color": "green", "position": [0.6, 0.0]},
    "button": {"shape": "button", "color": "yellow", "position": [0.6, -0.05]},
}


@pytest.fixture
def table(tmp_path):
    """Makes a rig with the named objects. Keywords are the scenario's keys, or the rig's `config`."""
    with ExitStack() as stack:

        def make(names, config=None, **scenario):
            scenario = {
                "instruction": "Put the red block in the bowl.",
                "objects": [{"id": name, **_OBJECTS[name]} for name in names.split()],
                **({} if "history" in scenario else {"goal": [["inside", "red", "bowl"]]}),
                **scenario,
            }
            path = tmp_path / "scenario.yaml"
            path.write_text(yaml.safe_dump(scenario))
            return stack.enter_context(Rig(tmp_path, path, config=config))

        yield make
