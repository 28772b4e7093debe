"""The one YAML file that describes a robot, its cameras, and how the stack is to behave."""

from robomem.config.cameras import CameraConfig, RecordingConfig
from robomem.config.executor import ExecutorConfig
from robomem.config.model import ModelConfig
from robomem.config.perception import DetectorConfig, PerceptionConfig
from robomem.config.planner import PlannerConfig
from robomem.config.policy import PolicyConfig
from robomem.config.robot import Box, GripperConfig, RobotConfig
from robomem.config.simulation import SimulationConfig
from robomem.config.stack import Config, load_config
from robomem.config.supervisor import SupervisorConfig

__all__ = [
    "Box",
    "CameraConfig",
    "Config",
    "DetectorConfig",
    "ExecutorConfig",
    "GripperConfig",
    "ModelConfig",
    "PerceptionConfig",
    "PlannerConfig",
    "PolicyConfig",
    "RecordingConfig",
    "RobotConfig",
    "SimulationConfig",
    "SupervisorConfig",
    "load_config",
]
