"""The observer with whichever models the config gives it."""

from pathlib import Path

from robomem import plugins
from robomem.config import Config
from robomem.models import model_for
from robomem.models.detector import Detector, OwlDetector
from robomem.perception.naming import Namer
from robomem.perception.observer import Observer
from robomem.perception.opinion import SecondOpinion


def observer_for(config: Config, run_folder: Path) -> Observer:
    detector, verifier = config.perception.detector, config.perception.verifier
    return Observer(
        config.robot,
        namer=Namer(detector, _detector(detector.name)) if detector else None,
        opinion=SecondOpinion(model_for(config, "verifier", run_folder)) if verifier else None,
    )


def _detector(name: str) -> Detector:
    if name in plugins.names(plugins.DETECTORS):
        return plugins.load(plugins.DETECTORS, name)()
    return OwlDetector(name)
