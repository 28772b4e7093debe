"""The file beside a video that gives the robot's time of each moment in it."""

import re
from collections.abc import Collection
from pathlib import Path

from pydantic import ValidationError

from robomem.errors import RobomemError
from robomem.records import Record

VIDEOS = "videos"  # the folder beside the database that has a video of each task
STAMPS_SUFFIX = ".stamps"
TILE_SIZE = (480, 360)  # of each camera's picture; they stand side by side, the lead camera's first


class VideoStamps(Record):
    cameras: tuple[str, ...]
    # For each stretch without a cut: where it begins in the video in milliseconds, and its first stamp.
    stretches: tuple[tuple[int, int], ...] = ()


def rollout_of(video: Path, rollout_ids: Collection[str]) -> str:
    """Return which of the rollouts a video is named after, if any. A later part ends in `-2`, `-3`."""
    return next((name for name in (video.stem, re.sub(r"-\d+$", "", video.stem)) if name in rollout_ids), "")


def read_stamps(video: Path) -> VideoStamps:
    path = video.with_suffix(STAMPS_SUFFIX)
    try:
        return VideoStamps.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        raise RobomemError(f"{path} cannot be read; delete it to leave its video out") from error
