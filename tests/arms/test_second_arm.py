"""A UR5 in simulation, from its config file alone."""

from rig import Rig
from robomem.config import SimulationConfig, load_config
from robomem_bringup import config_dir


def test_a_ur5_picks_places_and_repairs(tmp_path):
    config = load_config(config_dir() / "ur5_sim.yaml").but(simulation=SimulationConfig(clock="stepped"))
    with Rig(tmp_path, "revise", config=config) as rig:
        rig.run()
        rig.assert_success()
        assert rig.history("repair_queued")
