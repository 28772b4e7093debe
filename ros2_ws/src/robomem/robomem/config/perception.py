"""Models that help the observer."""

from pydantic import Field

from robomem.config.model import ModelConfig
from robomem.records import Confidence, Name, Record


class DetectorConfig(Record):
    name: Name = "google/owlv2-base-patch16-ensemble"
    objects: dict[Name, Confidence] = Field(default_factory=dict, max_length=64)  # each with its threshold
    threshold: Confidence = 0.2  # for the names that only the instruction gives


class PerceptionConfig(Record):
    detector: DetectorConfig | None = None
    verifier: ModelConfig | None = None
