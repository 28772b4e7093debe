"""The rig with the VLM planner in it."""

from rig import Rig, panda
from robomem.config import ModelConfig, PlannerConfig
from robomem.models import model_for
from robomem.planning.vlm import VlmPlanner
from robomem.recording.recording import Recording


def vlm_config(url="", model=None, **planner):
    model = ModelConfig(name="scripted", base_url=url, **(model or {}))
    return panda(planner=PlannerConfig(kind="vlm", model=model, **planner))


class VlmRig(Rig):
    def __init__(self, folder, config, scenario="revise", seed=0, *, model=None, **options):
        super().__init__(folder, scenario, seed, config=config, **options)
        self.recording = Recording(config.recording)
        self.driver.listeners.append(self._record)
        self.pauses_s = []
        model = model or model_for(config, "planner", folder)
        self.planner = VlmPlanner(
            config, model, self.recording, self._point, self.memory.query, self.pauses_s.append
        )

    def has_changed(self, point, since_ns, until_ns):
        return bool(self.recording.changed_near([point], since_ns, until_ns, cap=1))

    def _record(self, frames):
        self.recording.follow_task(self.task.rollout_id, watching=self.task.status == "watching")
        if frames := self.tamper(frames):
            self.recording.add(frames)

    def _point(self, position, label):
        entity = self.observer.point(position, label)
        self.loop.report()
        return entity
