"""Asks a server for one chunk, with no robot."""

import time
from dataclasses import dataclass

import numpy as np

from robomem.config import Config
from robomem.config.policy import PolicyMapping, protocol_of
from robomem.execution.fault import SkillFaultError
from robomem.execution.policy.actions import read_chunk
from robomem.execution.policy.client import Inputs
from robomem.execution.policy.connection import PolicyError
from robomem.execution.policy.inputs import image_input, state_input
from robomem.execution.policy.protocols import open_client
from robomem.robot.transforms import Array

_FRANKA_AT_REST = (0.0, -0.63, 0.0, -2.51, 0.0, 1.88, 0.0)
_INSTRUCTION = "pick up the block"


@dataclass(frozen=True)
class Probe:
    action_shape: tuple[int, int]  # steps, values
    latency_ms: float  # from sending the observation to having the whole chunk

    def __str__(self) -> str:
        return "{} steps of {} values in {:.0f} ms".format(*self.action_shape, self.latency_ms)


def probe(protocol: str, url: str, timeout_s: float) -> Probe:
    """Ask a server for one chunk on a DROID-shaped observation. openpi's actions may have any width."""
    mapping = PolicyMapping.default_for(protocol)
    return _probe(url, mapping, np.array(_FRANKA_AT_REST), timeout_s, any_width=protocol == "openpi")


def check_server(config: Config) -> str | None:
    """A line on the config's own server and mapping; None if no skill goes to a policy."""
    protocol, policy = protocol_of(config.executor), config.policy
    if protocol is None or policy is None:
        return None
    found = _probe(policy.url, policy.mapping_for(protocol), np.array(config.robot.home), policy.timeout_s)
    return f"{protocol} at {policy.url}: {found}"


def _probe(url: str, mapping: PolicyMapping, q: Array, timeout_s: float, *, any_width: bool = False) -> Probe:
    other_joints = {
        item: 0.0 for layout in mapping.state.values() for item in layout if isinstance(item, str)
    }
    images = dict.fromkeys(mapping.cameras, image_input(mapping, None))
    inputs = Inputs(_INSTRUCTION, images, state_input(mapping, q, 1.0, other_joints))
    with open_client(url, mapping) as client:
        client.connect(timeout_s)
        start_s = time.monotonic()
        steps = client.infer(inputs, timeout_s)
        latency_ms = round((time.monotonic() - start_s) * 1000, 1)
    parts = [step[key] for step in steps for key in mapping.actions if key in step]
    if not parts:
        raise PolicyError(f"the policy server at {url} moves {list(steps[0])}, not {list(mapping.actions)}")
    if not all(np.isfinite(part).all() for part in parts):
        raise PolicyError(f"the policy server at {url} sent an action that is not a number")
    if any_width:
        return Probe((len(steps), len(parts[0])), latency_ms)
    try:
        read_chunk(mapping, steps, q)
    except SkillFaultError as fault:
        raise PolicyError(f"{url}: {fault}") from fault
    return Probe((len(steps), sum(map(len, mapping.actions.values())) + len(q) - 1), latency_ms)
