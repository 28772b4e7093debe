"""Writes the pictures that commands draw."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.errors import RobomemError


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise RobomemError(f"{path}: a picture's name must end in .png or .jpg")


def write_picture(path: Path, rgb: NDArray[np.uint8]) -> None:
    try:
        path.write_bytes(cv2.imencode(path.suffix, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes())
    except OSError as error:
        raise RobomemError(f"cannot write {path}: {error.strerror}; name another file") from error
