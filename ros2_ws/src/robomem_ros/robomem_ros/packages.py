"""Imports the ROS packages that only some robots need."""

from importlib import import_module
from types import ModuleType
from typing import Any

from robomem.errors import RobomemError


def require(module: str, needed_by: str, apt_name: str = "") -> ModuleType:
    """Import a module, or raise a `RobomemError` that says what needs it and how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        package = apt_name or module.partition(".")[0].replace("_", "-")
        raise RobomemError(
            f"{needed_by} needs {module}: install ros-$ROS_DISTRO-{package} and build robomem with colcon "
            "on that ROS (docs/install.md)"
        ) from error


def message_class(type_name: str) -> Any:
    """Return the class of a type name such as sensor_msgs/msg/Image."""
    package, _, name = type_name.split("/")
    return getattr(require(f"{package}.msg", type_name), name)
