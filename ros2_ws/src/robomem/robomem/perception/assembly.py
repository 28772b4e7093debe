"""Builds an observer with the models that the config asks for."""

from pathlib import Path

from robomem.config import Config, PerceptionConfig
from robomem.models import model_for
from robomem.models.detector import open_detector
from robomem.models.encoder import SiglipEncoder
from robomem.models.outliner import SamOutliner
from robomem.perception.naming import DetectedNames, EncodedNames, Namer, NameSource
from robomem.perception.observer import Observer
from robomem.perception.opinion import SecondOpinion
from robomem.perception.segmenting.geometric import GeometricSegmenter
from robomem.perception.segmenting.learned import LearnedSegmenter
from robomem.perception.tracking.refining import Refiner


def observer_for(config: Config, run_folder: Path) -> Observer:
    verifier = config.perception.verifier
    return Observer(
        config.robot,
        namer=namer_for(config.perception),
        refiner=refiner_for(config.perception, waits=False),
        opinion=SecondOpinion(model_for(config, "verifier", run_folder)) if verifier else None,
    )


def namer_for(config: PerceptionConfig) -> Namer | None:
    sources: list[NameSource] = []
    if config.detector:
        sources.append(DetectedNames(config.detector, open_detector(config.detector.name)))
    if config.encoder:
        sources.append(EncodedNames(SiglipEncoder(config.encoder.name)))
    return Namer(*sources) if sources else None


def refiner_for(config: PerceptionConfig, *, waits: bool) -> Refiner | None:
    outliner = SamOutliner(config.outliner.name) if config.outliner else None
    segmenter = LearnedSegmenter(GeometricSegmenter(), outliner) if outliner else None
    encoder = SiglipEncoder(config.encoder.name) if config.encoder else None
    return Refiner(segmenter, encoder, waits=waits) if segmenter or encoder else None
