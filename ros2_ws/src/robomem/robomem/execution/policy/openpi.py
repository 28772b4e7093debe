"""openpi's protocol, which RoboMME's π0.5 extends."""

from typing import Any

from robomem.execution.policy.client import MAX_STEPS, ActionStep, Inputs, PolicyClient


class OpenpiClient(PolicyClient):
    bytes_keys = True

    async def _greet(self) -> None:
        if "action_steps" in (metadata := await self._connection.open()) and len(metadata) == 1:
            raise self._connection.failure("greets as G0.5 does; choose g05 instead of openpi")
        if self._mapping.reset:
            await self._connection.ask({"reset": True})

    async def _infer(self, inputs: Inputs) -> list[ActionStep]:
        pointed = inputs.instruction + (" at <{}, {}>".format(*inputs.point) if inputs.point else "")
        request: dict[str, Any] = {**inputs.images, **inputs.state}
        request |= dict.fromkeys(self._mapping.prompt_keys, inputs.instruction)
        request |= dict.fromkeys(self._mapping.pointed_prompt_keys, pointed)
        reply = await self._connection.ask(request)
        parts = {}
        for key in self._mapping.actions:
            if key not in reply:
                raise self._connection.failure(f"sent no '{key}', only {list(reply)}")
            part = parts[key] = self._numbers(key, reply[key])
            if part.ndim != 2 or not part.size or len(part) > MAX_STEPS:
                raise self._connection.failure(
                    f"sent '{key}' of the shape {part.shape}, not (1 to {MAX_STEPS} steps, values)"
                )
        return [dict(zip(parts, rows, strict=True)) for rows in zip(*parts.values(), strict=False)]
