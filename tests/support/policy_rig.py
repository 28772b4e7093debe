"""The rig with a policy for its back end."""

from contextlib import contextmanager

from policy_server import PolicyServer
from rig import Rig, panda
from robomem.config import ExecutorConfig, PolicyConfig
from robomem.execution import Executor
from robomem.execution.policy import PolicyBackEnd
from robomem.supervision import PolicyPrompter, Supervisor
from word_policy import WordPolicy

PROTOCOLS = dict.fromkeys(("droid", "droid_jointpos", "robomme"), "openpi")
PROTOCOLS |= dict.fromkeys(("droid_franka", "r1_lite"), "g05")


def with_policy(url, preset, **policy):
    policy = PolicyConfig.model_validate({"url": url, "mapping": preset, **policy})
    return panda(executor=ExecutorConfig(kind=PROTOCOLS[preset]), policy=policy)


@contextmanager
def word_policy_server(preset):
    policy = WordPolicy(panda().robot)
    with PolicyServer(PROTOCOLS[preset], getattr(policy, preset)) as server:
        server.instructions = policy.instructions
        yield server


class PolicyRig(Rig):
    def __init__(self, folder, *arguments, **options):
        self.folder, self.frames = folder, None
        super().__init__(folder, *arguments, **options)
        self.driver.listeners.append(lambda frames: setattr(self, "frames", frames))

    def make_executor(self):
        def build(arm):
            return PolicyBackEnd(self.config, arm, lambda: self.frames, self.folder)

        return Executor(
            self.config.robot,
            self.driver,
            stepped=True,
            clock=lambda: 0.0,
            config=self.config.executor,
            back_ends={"openpi": build, "g05": build},
        )

    def make_supervisor(self):
        return Supervisor(self, self.config.supervisor, self.epoch, prompter=PolicyPrompter.of(self.config))

    @property
    def chunks(self):
        """Of each round."""
        return [int(e.metadata["chunks"]) for e in self.history("skill_ended") if "chunks" in e.metadata]
