"""The observer with whichever models the config gives it."""

from pathlib import Path

from robomem.config import Config
from robomem.models import model_for
from robomem.models.detector import open_detector
from robomem.perception.naming import Namer
from robomem.perception.observer import Observer
from robomem.perception.opinion import SecondOpinion


def observer_for(config: Config, run_folder: Path) -> Observer:
    detector, verifier = config.perception.detector, config.perception.verifier
    return Observer(
        config.robot,
        namer=Namer(detector, open_detector(detector.name)) if detector else None,
        opinion=SecondOpinion(model_for(config, "verifier", run_folder)) if verifier else None,
    )
