"""MuJoCo picks its renderer when it is first imported, and some tests import it before the world does."""

import os

os.environ.setdefault("MUJOCO_GL", "egl")
