"""The `g05` back end: Galaxea's G0.5. The config chooses the protocol."""

from robomem_ros.back_ends.policy import build

__all__ = ["build"]
