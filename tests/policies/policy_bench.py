"""An executor with a policy for its back end, and an arm that is always where it was sent."""

import numpy as np

from policy_rig import with_policy
from robomem.execution import Executor, JointReading
from robomem.execution.policy import PolicyBackEnd
from robomem.records import SECOND_NS, Attempt, Frame, FrameSet, Skill, new_id

_TICK_NS = SECOND_NS // 10
_DEPTH_M = np.ones((240, 320), np.float32)
_LOOKING_DOWN = np.array([[0, -1, 0, 0.5], [-1, 0, 0, 0], [0, 0, -1, 1], [0, 0, 0, 1]], float)


class Bench:
    """The executor's driver and cameras. The front camera sees red, and the wrist camera blue."""

    def __init__(self, folder, url, preset="droid", *, config=None, **policy):
        self.config = config or with_policy(url, preset, **policy)
        self.robot = self.config.robot
        self.home = self.q = np.array(self.robot.home)
        self.finger = self.robot.gripper.open_position
        self.blocked_at = 0.0  # where something between the fingers stops them
        self.now_ns, self.images_lag_ns = SECOND_NS, 0
        self.segments, self.grips = [], []
        self.executor = Executor(
            self.robot,
            self,
            stepped=True,
            clock=lambda: 0.0,
            config=self.config.executor,
            back_ends={
                self.config.executor.kind: lambda arm: PolicyBackEnd(self.config, arm, self._frames, folder)
            },
        )

    def run(self, text="wipe the table", kind="instruct", cancelled=lambda: False, **fields):
        attempt = Attempt(attempt_id=new_id("a"), skill=Skill(kind=kind, text=text, **fields))
        return self.executor.run(attempt, 1, cancelled)

    def read(self):
        positions = dict(zip(self.robot.joints, self.q, strict=True))
        return JointReading(self.now_ns, positions | {self.robot.gripper.joint: self.finger, "torso": 0.3})

    def move(self, segment, start_ns):
        self.segments.append((segment, start_ns))

    def grip(self, position, duration_s):
        self.grips.append(position)
        self.finger = max(position, self.blocked_at)

    def wait(self):
        self.now_ns += _TICK_NS
        if self.segments:
            segment, start_ns = self.segments[-1]
            self.q = segment.at(np.array([(self.now_ns - start_ns) / SECOND_NS]))[0]

    def _frames(self):
        stamp_ns, lens = self.now_ns - self.images_lag_ns, (300, 300, 159.5, 119.5)
        frames = (
            Frame(name, name, stamp_ns, np.full((240, 320, 3), rgb, np.uint8), _DEPTH_M, lens, _LOOKING_DOWN)
            for name, rgb in (("front", (255, 0, 0)), ("wrist", (0, 0, 255)))
        )
        return FrameSet(tuple(frames), {})


def still(request):
    """For each preset, a chunk that leaves the arm where it is and the gripper open."""
    if "task" in request:
        return {part: np.tile(vector, (16, 1)) for part, vector in request["state"].items()}
    if "observation/state" in request:
        return np.tile([*request["observation/state"][:-1], 1.0], (20, 1))
    return np.zeros((15, 8), np.float32)
