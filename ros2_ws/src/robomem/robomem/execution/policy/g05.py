"""G0.5's protocol. Its server hands a chunk out a step at a time, and the client gathers them."""

from typing import Any

import numpy as np

from robomem.execution.policy.client import MAX_STEPS, ActionStep, Inputs, PolicyClient
from robomem.execution.policy.connection import PolicyError

_ALIASES = {"joint_position": "right_arm", "gripper": "right_gripper"}  # which its DROID contract allows


class G05Client(PolicyClient):
    bytes_keys = False

    async def _greet(self) -> None:
        metadata = await self._connection.open()
        try:
            await self._connection.ask(
                {"__reset__": True}
            )  # in mid-chunk, a new instruction would be ignored
        except PolicyError as error:
            if "action_steps" in metadata:
                raise
            raise self._connection.failure(
                "does not greet as G0.5 does; choose openpi instead of g05"
            ) from error

    async def _infer(self, inputs: Inputs) -> list[ActionStep]:
        rate_hz = self._mapping.rate_hz
        request: dict[str, Any] = {
            "images": {key: image.transpose(2, 0, 1) for key, image in inputs.images.items()},
            "state": dict(inputs.state),
            "task": inputs.instruction.replace("[PLAN]", "[plan]"),  # the server would cut the task there
            "frequency": int(rate_hz) if rate_hz == int(rate_hz) else rate_hz,
        }
        if self._mapping.embodiment:
            request["embodiment_type"] = self._mapping.embodiment
        steps: list[ActionStep] = []
        while len(steps) < MAX_STEPS:
            reply = await self._connection.ask({} if steps else request)
            if not isinstance(action := reply.get("action"), dict):
                raise self._connection.failure(f"sent no 'action', only {list(reply)}; is it a G0.5 server?")
            step = {str(part): np.atleast_1d(self._numbers(part, value)) for part, value in action.items()}
            steps.append({name: step[alias] for alias, name in _ALIASES.items() if alias in step} | step)
            if reply.get("need_obs", True):
                return steps
        raise self._connection.failure(f"asked for no new observation in {MAX_STEPS} steps")
