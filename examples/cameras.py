"""Sources of RGB-D frames for save_frame.py and watch_table.py. Add your own camera to CAMERAS.

Each yields colour (H×W×3 uint8), depth aligned to it (H×W, in metres), (fx, fy, cx, cy), and seconds.
"""

import time
from collections.abc import Iterator

import numpy as np

Frames = Iterator[tuple[np.ndarray, np.ndarray, tuple[float, float, float, float], float]]


def realsense() -> Frames:
    """Read the first RealSense that is plugged in. It needs `pip install pyrealsense2`."""
    import pyrealsense2 as rs

    pipeline, config, align = rs.pipeline(), rs.config(), rs.align(rs.stream.color)
    config.enable_stream(rs.stream.color, 640, 480, rs.format.rgb8, 30)
    config.enable_stream(rs.stream.depth, 640, 480, rs.format.z16, 30)
    pipeline.start(config)
    try:
        for _ in range(30):  # the exposure takes a moment to settle
            pipeline.wait_for_frames()
        while True:
            pair = align.process(pipeline.wait_for_frames())
            color, depth = pair.get_color_frame(), pair.get_depth_frame()
            lens = color.profile.as_video_stream_profile().intrinsics
            depth_m = np.asarray(depth.get_data()) * depth.get_units()
            yield np.asarray(color.get_data()), depth_m, (lens.fx, lens.fy, lens.ppx, lens.ppy), time.time()
    finally:
        pipeline.stop()


def toy() -> Frames:
    """Draw three seconds of a table, on which someone puts a block in a bowl."""
    from toy_table import BOWL, ON_TABLE, ToyTable, draw

    for step in range(15):
        picture = draw(ON_TABLE if step < 7 else BOWL)
        yield picture["rgb"], picture["depth"], ToyTable.intrinsics, step / 5


CAMERAS = {"realsense": realsense, "toy": toy}
