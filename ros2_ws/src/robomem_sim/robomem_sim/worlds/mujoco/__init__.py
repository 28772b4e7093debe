"""The MuJoCo world."""

import os

# MuJoCo and Mesa read these once, as they load.
os.environ.setdefault("MUJOCO_GL", "egl")
os.environ.setdefault("LP_NUM_THREADS", "0")  # small images draw faster without a hand-over to threads

from robomem_sim.worlds.mujoco.simulation import MujocoWorld

__all__ = ["MujocoWorld"]
