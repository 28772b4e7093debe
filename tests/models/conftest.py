import itertools
from contextlib import ExitStack

import pytest
import yaml

from model_server import ModelServer
from vlm_rig import VlmRig, vlm_config

_OBJECTS = {
    "red": {"shape": "block", "color": "red", "position": [0.45, -0.2]},
    "blue": {"shape": "block", "color": "blue", "position": [0.6, -0.2]},
    "bowl": {"shape": "bowl", "color": "yellow", "position": [0.5, 0.1]},
    "tray": {"shape": "tray", "color": "green", "position": [0.5, 0.1]},
    "button": {"shape": "button", "color": "purple", "position": [0.6, -0.2]},
    "box": {"shape": "box", "color": "red", "position": [0.45, -0.2]},
    "can": {"shape": "can", "color": "blue", "position": [0.6, -0.2]},
    "basket": {"shape": "basket", "color": "green", "position": [0.52, 0.12]},
}


@pytest.fixture(autouse=True)
def _no_settings_of_the_user(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ROBOMEM_MODEL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def scenario_file(tmp_path):
    def write(names="red bowl", **keys):
        scenario = {
            "instruction": "Put the red block in the yellow bowl.",
            "objects": [{"id": name, **_OBJECTS[name]} for name in names.split()],
            **({} if "history" in keys else {"goal": [["inside", "red", "bowl"]]}),
            **keys,
        }
        (tmp_path / "scenario.yaml").write_text(yaml.safe_dump(scenario))
        return tmp_path / "scenario.yaml"

    return write


@pytest.fixture
def served(tmp_path, scenario_file):
    """Makes a rig whose model is the script behind a server. Keywords are the planner's settings."""
    with ExitStack() as stack:
        numbers = itertools.count(1)

        def make(script, scenario=None, seed=0, url=None, **planner):
            server = stack.enter_context(ModelServer(script))
            folder = tmp_path / f"run-{next(numbers)}"
            folder.mkdir()
            config = vlm_config(url or server.url, **planner)
            rig = stack.enter_context(VlmRig(folder, config, scenario or scenario_file(), seed))
            rig.requests = server.requests
            return rig

        yield make
