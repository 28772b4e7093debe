"""The cameras, and the recording that is kept of them."""

from robomem.config.topics import Topic
from robomem.records import Name, Record


class CameraConfig(Record):
    name: Name
    color_topic: Topic
    depth_topic: Topic  # aligned to the colour image
    info_topic: Topic
    pose_topic: Topic  # of the optical frame, in the robot's base frame


class RecordingConfig(Record):
    pass
