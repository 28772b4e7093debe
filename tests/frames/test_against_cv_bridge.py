"""Our image decoding beside ROS 2's own cv_bridge."""

import numpy as np
import pytest
from sensor_msgs.msg import Image

from robomem_ros.conversions.images import to_depth_m, to_rgb

pytest.importorskip("cv_bridge.boost.cv_bridge_boost", reason="needs a system ROS with cv_bridge")
from cv_bridge import CvBridge

ROWS, COLUMNS = 6, 8


def image_of(pixels, encoding, *, big_endian=False, padding=0):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<")).view(np.uint8)
    rows = np.pad(rows.reshape(ROWS, -1), ((0, 0), (0, padding)))
    shape = {"height": ROWS, "width": COLUMNS, "step": rows.shape[1]}
    return Image(encoding=encoding, is_bigendian=big_endian, data=rows.tobytes(), **shape)


@pytest.mark.parametrize("padding", [0, 12])
@pytest.mark.parametrize(
    ("encoding", "channels"),
    [("rgb8", 3), ("bgr8", 3), ("rgba8", 4), ("bgra8", 4), ("mono8", 1), ("yuv422", 2), ("yuv422_yuy2", 2)],
)
def test_colour(encoding, channels, padding):
    pixels = np.random.default_rng(0).integers(0, 256, (ROWS, COLUMNS, channels), np.uint8)
    image = image_of(pixels, encoding, padding=padding)
    np.testing.assert_array_equal(to_rgb(image), CvBridge().imgmsg_to_cv2(image, "rgb8"))


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize(
    ("encoding", "kind", "per_metre"), [("16UC1", np.uint16, 1000), ("32FC1", np.float32, 1)]
)
def test_depth(encoding, kind, per_metre, big_endian):
    pixels = (np.random.default_rng(0).uniform(0.3, 2, (ROWS, COLUMNS)) * per_metre).astype(kind)
    image = image_of(pixels, encoding, big_endian=big_endian)
    np.testing.assert_allclose(to_depth_m(image), CvBridge().imgmsg_to_cv2(image) / per_metre, rtol=1e-6)
