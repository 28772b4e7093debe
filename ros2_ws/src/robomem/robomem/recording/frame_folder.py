"""Reads a saved RGB-D frame: a folder with color.png, depth.png and camera.json."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PositiveFloat

from robomem.errors import RobomemError
from robomem.files import validate
from robomem.records import Frame

_NEAREST_M, _FARTHEST_M = 0.15, 2.5  # half the readings must be beyond the one, a fifth within the other
_SATURATED = 65535  # some drivers write this for no reading
_NARROWEST_PX = 64
_FOCAL_LENGTHS = (0.15, 10.0)  # in picture widths: fields of view from 147 down to 6 degrees


class _Intrinsics(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float


def read_frame(folder: Path) -> Frame:
    """Return the folder's frame, with the identity for its camera's pose."""
    if not folder.is_dir():
        cause = "not a folder" if folder.exists() else "no such folder"
        raise RobomemError(f"{folder}: {cause}; give one with color.png, depth.png and camera.json")
    rgb = _read_picture(folder / "color.png", cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    depth_m = _read_depth(folder / "depth.png")
    height, width = depth_m.shape
    if rgb.shape[:2] != depth_m.shape:
        raise RobomemError(
            f"{folder}: depth.png is {width}x{height} and color.png is {rgb.shape[1]}x{rgb.shape[0]}; "
            "save depth that is aligned to the colour picture"
        )
    if min(width, height) < _NARROWEST_PX:
        raise RobomemError(f"{folder}: {width}x{height} is too small; a side needs {_NARROWEST_PX} pixels")
    intrinsics = _read_intrinsics(folder / "camera.json", width, height)
    return Frame(folder.name, "camera", 0, rgb, depth_m, intrinsics, np.eye(4))


def _read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise RobomemError(
            f"{path}: {error.strerror}; a frame's folder has color.png, depth.png and camera.json"
        ) from error


def _read_picture(path: Path, flags: int) -> NDArray[Any]:
    data = _read_bytes(path)
    is_cut_short = data.startswith(b"\x89PNG") and b"IEND" not in data  # libpng would print its own line
    try:
        picture = None if is_cut_short else cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        picture = None
    if picture is None:
        raise RobomemError(f"{path}: not a picture, or damaged; save it again as a PNG")
    return picture


def _read_depth(path: Path) -> NDArray[np.float32]:
    depth = _read_picture(path, cv2.IMREAD_UNCHANGED)
    mend = "save depth as one 16-bit channel, in millimetres"
    if depth.ndim != 2:
        raise RobomemError(f"{path}: it has {depth.shape[2]} channels; {mend}")
    if depth.dtype != np.uint16:
        raise RobomemError(f"{path}: it is {8 * depth.itemsize}-bit; {mend}")
    depth_m = np.where(depth == _SATURATED, 0, depth).astype(np.float32) / 1000
    if not depth_m.any():
        raise RobomemError(f"{path}: it has no readings; {mend}")
    near_m, typical_m = np.quantile(depth_m[depth_m > 0], (0.2, 0.5))
    if typical_m < _NEAREST_M or near_m > _FARTHEST_M:
        raise RobomemError(
            f"{path}: its unit seems not to be millimetres, as the scene would be {typical_m:.3g} m away; "
            f"save millimetres, of a table {_NEAREST_M:g} to {_FARTHEST_M:g} m from the camera"
        )
    return depth_m


def _read_intrinsics(path: Path, width: int, height: int) -> tuple[float, float, float, float]:
    example = 'write it as {"fx": 525, "fy": 525, "cx": 319.5, "cy": 239.5}'
    try:
        document = json.loads(_read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise RobomemError(f"{path}: not JSON ({error}); {example}") from error
    if not isinstance(document, dict):
        raise RobomemError(f"{path}: not a JSON object; {example}")
    lens = validate(_Intrinsics, document, str(path))
    mend = f"give the intrinsics of the {width}x{height} picture, in pixels"
    if not all(_FOCAL_LENGTHS[0] < focal / width < _FOCAL_LENGTHS[1] for focal in (lens.fx, lens.fy)):
        raise RobomemError(f"{path}: fx {lens.fx:g} and fy {lens.fy:g} fit no usable lens; {mend}")
    if not (1 < lens.cx < width - 1 and 1 < lens.cy < height - 1):
        raise RobomemError(f"{path}: cx {lens.cx:g} and cy {lens.cy:g} are not within the picture; {mend}")
    return lens.fx, lens.fy, lens.cx, lens.cy
