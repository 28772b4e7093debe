"""The back end of a learned policy: observes, asks for a chunk and runs it, for one round."""

import time
from collections.abc import Callable
from pathlib import Path

from robomem.config import Config
from robomem.config.policy import protocol_of
from robomem.execution.arm import GuardedArm
from robomem.execution.fault import SkillFaultError
from robomem.execution.policy.actions import Chunk, read_chunk
from robomem.execution.policy.client import Inputs, PolicyClient
from robomem.execution.policy.connection import PolicyError
from robomem.execution.policy.inputs import image_input, point_input, state_input
from robomem.execution.policy.protocols import open_client
from robomem.execution.policy.round import Round
from robomem.execution.policy.transcript import Transcript
from robomem.records import Frame, FrameSet, Skill, SkillError

_TRIES = 3  # for one chunk, each on a new connection and with a new observation
_BETWEEN_TRIES_S = 0.5
_POLL_S = 0.005


class PolicyBackEnd:
    """Runs a skill by sending its `text` to a policy server. The arm rests while the server thinks."""

    def __init__(
        self, config: Config, arm: GuardedArm, newest_frames: Callable[[], FrameSet | None], folder: Path
    ) -> None:
        protocol = protocol_of(config.executor)
        assert config.policy and protocol, "the config has checked this"
        self._policy, self._robot = config.policy, config.robot
        self._mapping = config.policy.mapping_for(protocol)
        self._cameras = self._mapping.cameras_among([camera.name for camera in config.cameras])
        self._arm = arm
        self._newest_frames = newest_frames
        self._transcript = Transcript(folder / "policy", round(config.policy.keep_mb * 1e6))
        self._warm = False
        self.chunks = 0

    def run(self, skill: Skill) -> None:
        self.chunks = 0
        if not skill.text:
            raise SkillFaultError(
                SkillError.UNSUPPORTED, f"there are no words for a policy to '{skill.kind}'"
            )
        this_round = Round(skill, self._arm, self._robot.gripper, self._mapping.rate_hz)
        # A connection lasts one round, so nothing of an earlier instruction is left at either end.
        with open_client(self._policy.url, self._mapping, self._arm.raise_if_interrupted) as client:
            while not this_round.over and self.chunks < self._policy.check_every_chunks:
                this_round.run(self._next_chunk(client, skill))

    def _next_chunk(self, client: PolicyClient, skill: Skill) -> Chunk:
        for tried in range(_TRIES):
            self._pause(_BETWEEN_TRIES_S * tried)
            try:
                return self._ask(client, skill)
            except PolicyError as error:
                failure = error
        raise SkillFaultError(SkillError.BACK_END_FAILED, str(failure))

    def _ask(self, client: PolicyClient, skill: Skill) -> Chunk:
        timeout_s = self._policy.timeout_s
        client.connect(timeout_s)
        stamp_ns = self._arm.read().stamp_ns
        inputs = self._observe(skill, stamp_ns)
        patience_s = timeout_s if self._warm else max(self._policy.warm_up_s, timeout_s)
        self._warm, start_s = True, time.monotonic()
        try:
            steps = client.infer(inputs, patience_s)
            self.chunks += 1
            if (latency_s := time.monotonic() - start_s) > timeout_s:  # the scene may have changed since
                raise PolicyError(f"the policy server at {self._policy.url} took {latency_s:.1f} s to answer")
        except (PolicyError, SkillFaultError) as error:
            self._transcript.add(stamp_ns, inputs, time.monotonic() - start_s, error=str(error))
            raise
        self._transcript.add(stamp_ns, inputs, latency_s, steps)
        return read_chunk(self._mapping, steps, self._arm.q)

    def _observe(self, skill: Skill, since_ns: int) -> Inputs:
        arm, mapping, frames = self._arm, self._mapping, self._frames_since(since_ns)
        images = {
            key: image_input(mapping, frames[name].rgb if name else None)
            for key, name in self._cameras.items()
        }
        opening = arm.gripper_width_m / self._robot.gripper.open_width_m
        point = None
        if mapping.pointed_prompt_keys and skill.target.pose and (lead := next(iter(self._cameras.values()))):
            point = point_input(mapping, frames[lead], skill.target.pose.position)
        return Inputs(skill.text, images, state_input(mapping, arm.q, opening, arm.read().positions), point)

    def _frames_since(self, stamp_ns: int) -> dict[str, Frame]:
        """Wait for a frame from each camera since a time.

        An older one would have the policy repeat a chunk.
        """
        deadline_s = time.monotonic() + self._robot.stale_after_s
        while True:
            newest = self._newest_frames()
            frames = {f.camera: f for f in newest.frames if f.stamp_ns >= stamp_ns} if newest else {}
            lacking = [name for name in self._cameras.values() if name and name not in frames]
            if not lacking:
                return frames
            if time.monotonic() > deadline_s:
                raise SkillFaultError(SkillError.STALE_DATA, f"camera '{lacking[0]}' sends no images")
            self._pause(_POLL_S)

    def _pause(self, duration_s: float) -> None:
        end_s = time.monotonic() + duration_s
        while time.monotonic() < end_s:
            self._arm.raise_if_interrupted()
            time.sleep(_POLL_S)
