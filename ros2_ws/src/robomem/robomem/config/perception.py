"""Models that help the observer."""

from pydantic import Field

from robomem.config.model import ModelConfig
from robomem.records import Confidence, Name, Record


class DetectorConfig(Record):
    name: Name = "google/owlv2-base-patch16-ensemble"
    objects: dict[Name, Confidence] = Field(default_factory=dict, max_length=64)  # each with its threshold
    threshold: Confidence = 0.2  # for the names that only the instruction gives


class OutlinerConfig(Record):
    name: Name = "facebook/sam2.1-hiera-tiny"


class EncoderConfig(Record):
    name: Name = "google/siglip-base-patch16-224"


class PerceptionConfig(Record):
    outliner: OutlinerConfig | None = None
    encoder: EncoderConfig | None = None
    detector: DetectorConfig | None = None
    verifier: ModelConfig | None = None
