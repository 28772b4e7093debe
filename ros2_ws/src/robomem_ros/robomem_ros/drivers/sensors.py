"""Lists the sensor topics that a config has the stack subscribe to."""

from typing import NamedTuple

from robomem.config import Config

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
CAMERA_TYPES = {
    "color_topic": IMAGE_TYPES,
    "depth_topic": IMAGE_TYPES,
    "info_topic": ("sensor_msgs/msg/CameraInfo",),
    "pose_topic": ("geometry_msgs/msg/PoseStamped",),
}
_JOINTS, _TF = ("sensor_msgs/msg/JointState",), ("tf2_msgs/msg/TFMessage",)


class SensorTopic(NamedTuple):
    topic: str
    types: tuple[str, ...]
    key: str  # that asks for it in the config
    required: bool = True


def sensor_topics(config: Config) -> list[SensorTopic]:
    robot = config.robot
    sensors = [
        SensorTopic(topic, types, f"{key} of camera '{camera.name}'")
        for camera in config.cameras
        for key, types in CAMERA_TYPES.items()
        if (topic := getattr(camera, key))
    ]
    sensors.append(SensorTopic(robot.joint_states_topic, _JOINTS, "robot.joint_states_topic"))
    if robot.gripper.joint_states_topic and not config.simulation:
        sensors.append(
            SensorTopic(robot.gripper.joint_states_topic, _JOINTS, "robot.gripper.joint_states_topic")
        )
    if any(camera.tf for camera in config.cameras):  # a chain may be all static, or have nothing static
        sensors += [SensorTopic(topic, _TF, "tf", required=False) for topic in ("/tf", "/tf_static")]
    return list({sensor.topic: sensor for sensor in sensors}.values())
