"""The `openpi` back end: π0.5 and other policies that openpi serves. The config chooses the protocol."""

from robomem_ros.back_ends.policy import build

__all__ = ["build"]
