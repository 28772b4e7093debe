"""A toy environment for policy_loop.py, to be replaced by your own: a block and a bowl on a table."""

from functools import cache

import gymnasium
import numpy as np

WAIT, INTO_BOWL = 0, 1
WIDTH, HEIGHT = 240, 180
CAMERA_M, TILT = 0.55, 0.6  # its height, and its angle from straight down
ON_TABLE, BOWL = (-0.12, 0.0), (0.1, 0.0)


class ToyTable(gymnasium.Env):
    """The action INTO_BOWL puts the block there at once. At step 15, someone takes it out."""

    intrinsics = (300.0, 300.0, WIDTH / 2, HEIGHT / 2)
    action_space = gymnasium.spaces.Discrete(2)
    observation_space = gymnasium.spaces.Dict(
        rgb=gymnasium.spaces.Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8),
        depth=gymnasium.spaces.Box(0.0, 2.0, (HEIGHT, WIDTH), np.float32),
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.block, self.steps = ON_TABLE, 0
        return draw(self.block), {}

    def step(self, action):
        self.steps += 1
        if self.steps == 15:
            self.block = ON_TABLE
        elif action == INTO_BOWL:
            self.block = BOWL
        return draw(self.block), float(self.block == BOWL), False, False, {}


@cache
def draw(block):
    """Paint the things in thin slices, from the table up."""
    fx, fy, cx, cy = ToyTable.intrinsics
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    right, below, sin, cos = (columns - cx) / fx, (rows - cy) / fy, np.sin(TILT), np.cos(TILT)
    ahead, down = sin - below * cos, cos + below * sin  # of each pixel's ray
    rgb = np.full((HEIGHT, WIDTH, 3), (185, 160, 130), np.uint8)
    depth = (CAMERA_M / down).astype(np.float32)
    for z in np.arange(0, 0.05, 0.001):
        along = (CAMERA_M - z) / down
        x, y = right * along, ahead * along - CAMERA_M * sin / cos
        from_bowl = np.hypot(x - BOWL[0], y - BOWL[1])
        bowl = (from_bowl < 0.085) & ((from_bowl > 0.078) | (z < 0.005))
        cube = (abs(x - block[0]) < 0.02) & (abs(y - block[1]) < 0.02) & (z < 0.042)
        rgb[bowl], rgb[cube], depth[bowl | cube] = (40, 80, 200), (200, 30, 30), along[bowl | cube]
    return {"rgb": rgb, "depth": depth}
