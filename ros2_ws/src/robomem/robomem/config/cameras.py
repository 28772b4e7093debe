"""The cameras, and the recording that is kept of them."""

import math
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, model_validator

from robomem.config.topics import Topic
from robomem.records import Name, Pose, Record


class CameraConfig(Record):
    name: Name
    color_topic: Topic  # Image or CompressedImage
    depth_topic: Topic | None = None  # aligned to the colour image
    info_topic: Topic
    rectified: bool = False  # the driver has taken the lens distortion out
    max_skew_s: Annotated[float, Field(gt=0, le=0.5)] = 0.05  # between stamps that count as one moment
    # Where the optical frame is. Exactly one of the next three:
    pose_topic: Topic | None = None  # in the robot's base frame
    tf: bool = False
    pose: Pose | None = None  # in the frame of `link`
    link: Name | None = None  # of the URDF; by default the base

    @model_validator(mode="after")
    def _has_one_pose(self) -> Self:
        if bool(self.pose_topic) + self.tf + bool(self.pose) != 1:
            raise ValueError("give exactly one of pose, pose_topic and `tf: true`")
        if self.link and not self.pose:
            raise ValueError("link needs a pose")
        if self.pose and not math.isclose(math.hypot(*self.pose.orientation), 1, abs_tol=0.02):
            raise ValueError("pose.orientation must be a unit quaternion: x, y, z, w")
        return self


class RecordingConfig(Record):
    max_megabytes: Annotated[float, Field(ge=1)] = 256  # of all frames kept, demonstration included
    max_age_s: PositiveFloat = 300  # of frames that nobody has asked for
    watch_radius_px: Annotated[int, Field(ge=4, le=512)] | None = None  # by default it suits the picture
