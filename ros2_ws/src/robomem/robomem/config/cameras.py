"""The cameras, and the recording that is kept of them."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from robomem.config.topics import Topic
from robomem.records import Name, Record


class CameraConfig(Record):
    name: Name
    color_topic: Topic
    depth_topic: Topic  # aligned to the colour image
    info_topic: Topic
    pose_topic: Topic  # of the optical frame, in the robot's base frame


class RecordingConfig(Record):
    max_megabytes: Annotated[float, Field(ge=1)] = 256  # of all frames kept, demonstration included
    max_age_s: PositiveFloat = 300  # of frames that nobody has asked for
    watch_radius_px: Annotated[int, Field(ge=4, le=512)] | None = None  # by default it suits the picture
