"""Images as camera drivers really encode them."""

import array
import struct

import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage, Image

from robomem.errors import RobomemError
from robomem_ros.conversions.images import to_depth_m, to_rgb

WIDTH, HEIGHT = 32, 24
LEFT, RIGHT = (200, 60, 30), (20, 90, 180)
RGB = np.array([[LEFT] * 16 + [RIGHT] * 16] * HEIGHT, np.uint8)
DEPTH_MM = np.arange(WIDTH * HEIGHT, dtype=np.uint16).reshape(HEIGHT, WIDTH) + 300
DEPTH_MM[3, 4] = 0


def image(pixels, encoding, *, padding=0, big=False):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big else "<")).reshape(len(pixels), -1)
    data = b"".join(row.tobytes() + b"\xaa" * padding for row in rows)
    layout = {"step": len(data) // len(rows), "is_bigendian": int(big), "data": array.array("B", data)}
    return Image(width=WIDTH, height=HEIGHT, encoding=encoding, **layout)


def compressed(form, suffix, pixels, header=b""):
    return CompressedImage(format=form, data=header + cv2.imencode(suffix, pixels)[1].tobytes())


def yuv():
    """BT.601, from its definition."""
    matrix = np.array([[0.257, 0.504, 0.098], [-0.148, -0.291, 0.439], [0.439, -0.368, -0.071]])
    return np.rint(RGB @ matrix.T + (16, 128, 128)).astype(np.uint8).transpose(2, 0, 1)


def encodings():
    (y, u, v), alpha = yuv(), np.full((HEIGHT, WIDTH, 1), 7, np.uint8)
    chroma = np.where(np.arange(WIDTH) % 2, v, u)
    rows, columns = np.indices((HEIGHT, WIDTH))
    return {
        "rgb8": RGB,
        "bgr8": RGB[..., ::-1],
        "rgba8": np.dstack([RGB, alpha]),
        "bgra8": np.dstack([RGB[..., ::-1], alpha]),
        "bgr16": RGB[..., ::-1].astype(np.uint16) * 256,
        "yuv422": np.dstack([chroma, y]),
        "yuv422_yuy2": np.dstack([y, chroma]),
        "nv12": np.vstack([y, chroma[::2]]),
        "nv21": np.vstack([y, np.where(np.arange(WIDTH) % 2, u, v)[::2]]),
        "bayer_rggb8": RGB[rows, columns, rows % 2 + columns % 2],
        "bayer_grbg8": RGB[rows, columns, np.array([[1, 0], [2, 1]])[rows % 2, columns % 2]],
    }


ENCODED = encodings()


def assert_shows_the_picture(rgb):
    assert rgb.shape == RGB.shape
    assert np.abs(rgb[12, [4, 27]].astype(int) - (LEFT, RIGHT)).max() <= 3


@pytest.mark.parametrize(("padding", "big"), [(0, False), (5, True)])
@pytest.mark.parametrize("encoding", ENCODED)
def test_colour(encoding, padding, big):
    assert_shows_the_picture(to_rgb(image(ENCODED[encoding], encoding, padding=padding, big=big)))


def test_mono():
    grey = RGB[..., 0]
    assert (to_rgb(image(grey, "mono8", padding=3)) == grey[..., None]).all()
    assert (to_rgb(image(grey.astype(np.uint16) * 256, "mono16", big=True)) == grey[..., None]).all()


@pytest.mark.parametrize(("form", "suffix"), [("rgb8; jpeg compressed bgr8", ".jpg"), ("png", ".png")])
def test_compressed_colour(form, suffix):
    assert_shows_the_picture(to_rgb(compressed(form, suffix, RGB[..., ::-1])))


@pytest.mark.parametrize(("padding", "big"), [(0, False), (6, False), (3, True)])
def test_depth_in_millimetres_and_in_metres(padding, big):
    metres = DEPTH_MM.astype(np.float32) / 1000
    for message in (
        image(DEPTH_MM, "16UC1", padding=padding, big=big),
        image(metres, "32FC1", padding=padding, big=big),
    ):
        assert to_depth_m(message) == pytest.approx(metres)


def test_every_kind_of_hole_is_zero():
    metres = np.ones((HEIGHT, WIDTH), np.float32)
    metres[0, :5] = np.nan, np.inf, -np.inf, 0, -1
    assert to_depth_m(image(metres, "32FC1"))[0, :6].tolist() == [0, 0, 0, 0, 0, 1]


def test_compressed_depth():
    plain = compressed("16UC1; compressedDepth png", ".png", DEPTH_MM, bytes(12))
    assert to_depth_m(plain) == pytest.approx(DEPTH_MM / 1000)
    scale, offset = 10100.0, -1009.0
    inverse = np.where(DEPTH_MM, scale / np.maximum(DEPTH_MM / 1000, 0.1) + offset, 0).astype(np.uint16)
    header = struct.pack("<iff", 0, scale, offset)
    quantised = compressed("32FC1; compressedDepth png", ".png", inverse, header)
    assert to_depth_m(quantised) == pytest.approx(DEPTH_MM / 1000, abs=0.001)


@pytest.mark.parametrize(
    ("read", "message", "words"),
    [
        (to_rgb, image(DEPTH_MM, "16UC1"), "carries depth"),
        (to_rgb, image(RGB, "h264"), "cannot be 'h264'"),
        (to_rgb, image(RGB[:10], "rgb8"), "cannot have 960 bytes"),
        (to_rgb, image(RGB[..., 0], "rgb8"), "step of 32"),
        (to_rgb, Image(encoding="rgb8"), "0x0"),
        (to_rgb, CompressedImage(format="jpeg", data=b"not a picture"), "cannot decode"),
        (to_depth_m, image(RGB, "rgb8"), "not 'rgb8'"),
        (to_depth_m, compressed("jpeg", ".jpg", RGB), "holds no depth"),
    ],
)
def test_what_cannot_be_read_is_named(read, message, words):
    with pytest.raises(RobomemError, match=words):
        read(message)
