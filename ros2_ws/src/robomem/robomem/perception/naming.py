"""Lets models name things, with the instruction's own words."""

import logging
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from robomem.background import in_background
from robomem.config import DetectorConfig
from robomem.errors import RobomemError
from robomem.models.detector import Detector, Found
from robomem.models.encoder import Encoder
from robomem.perception.segmenting.segmenter import Instance
from robomem.perception.tracking.track import Track
from robomem.perception.tracking.tracks import Tracks
from robomem.records import ARM, TABLE
from robomem.robot.transforms import Array

_LIKELY = 0.1  # an encoder's probability that a name fits
_MAX_NAMES = 16  # from one instruction
_MIN_OVERLAP = 0.4  # of a box with a thing's own, over their union
_ARTICLES = "the|a|an|every|each|all|both"
_ENDINGS = (
    f"{_ARTICLES}|and|or|then|that|which|with|to|in|into|inside|on|onto|from|of|off|out|over|under|next|"
    "near|beside|behind|at|up|down|back|away|twice|again|first|before|after|is"
)
_PHRASE = re.compile(rf"\b(?:{_ARTICLES})((?: (?!(?:{_ENDINGS})\b)[^\W\d][\w-]*){{1,4}})")


def names_in(instruction: str) -> list[str]:
    """Return an instruction's noun phrases: from an article to a preposition, conjunction or punctuation."""
    names = (name.strip() for name in _PHRASE.findall(" ".join(instruction.lower().split())))
    return [name for name in dict.fromkeys(names) if name not in (TABLE, ARM)][:_MAX_NAMES]


class NameSource(Protocol):
    """A model that can give names to things."""

    def names_for(self, names: Sequence[str], things: Mapping[Track, Instance]) -> dict[Track, str]:
        """Return a name for each thing that one fits. Raises RobomemError if the model cannot run."""
        ...


class DetectedNames:
    """Matches the boxes of an open-vocabulary detector, such as OWLv2, with the things."""

    def __init__(self, config: DetectorConfig, detector: Detector) -> None:
        self._config, self._detector = config, detector

    def names_for(self, names: Sequence[str], things: Mapping[Track, Instance]) -> dict[Track, str]:
        thresholds = dict.fromkeys(names, self._config.threshold) | self._config.objects
        view, named = next(iter(things.values())).view, {}
        boxes = self._detector.detect(view.frame.rgb, thresholds) if thresholds else []
        for track, instance in things.items():
            own = view.box_of(instance.pixels)
            if fitting := [found for found in boxes if _overlap(found, own) >= _MIN_OVERLAP]:
                # Scores differ widely between names, so each is taken relative to its threshold.
                named[track] = max(
                    fitting, key=lambda each: each.score / max(thresholds[each.name], 1e-6)
                ).name
        return named


class EncodedNames:
    """Compares each thing's picture with the names, in the space of an encoder such as SigLIP."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def names_for(self, names: Sequence[str], things: Mapping[Track, Instance]) -> dict[Track, str]:
        if not names:
            return {}
        pictures = self._encoder.embed_images([_crop_of(instance) for instance in things.values()])
        chances = self._encoder.probabilities(pictures, self._encoder.embed_texts(names))
        best = zip(things, chances.argmax(axis=1), chances.max(axis=1), strict=True)
        return {track: names[index] for track, index, chance in best if chance > _LIKELY}


class Namer:
    """Names the things that have no name, on a thread of its own. The first source that has one wins."""

    def __init__(self, *sources: NameSource) -> None:
        self._sources = sources
        self._sought: Sequence[str] | None = None
        self._search: Future[dict[Track, str]] | None = None

    def seek(self, names: Sequence[str]) -> None:
        """Set the names that the next `poll` looks for."""
        self._sought = names

    def poll(self, tracks: Tracks, *, waits: bool = False) -> bool:
        """Start or finish a search. Return False while a model works."""
        if self._sought is not None and not self._search:
            camera, known = (
                next(iter(tracks.cameras.values())),
                {e.name.casefold() for e in tracks.entities},
            )
            things = {t: camera.instance_of(pixels) for t, pixels in camera.kept.items() if not t.entity.name}
            names, self._sought = [name for name in self._sought if name.casefold() not in known], None
            self._search = in_background(lambda: self._name(names, things))
        if self._search and wait([self._search], None if waits else 0).done:
            search, self._search = self._search, None
            for track, name in search.result().items():
                track.entity = track.entity.but(name=track.entity.name or name)
        return self._search is None

    def _name(self, names: Sequence[str], things: Mapping[Track, Instance]) -> dict[Track, str]:
        named: dict[Track, str] = {}
        for source in self._sources if things else ():
            try:
                named = source.names_for(names, things) | named
            except RobomemError as error:  # the operator can still click, and the planner can point
                logging.getLogger(__name__).warning("no open-vocabulary proposals: %s", error)
        return named


def _crop_of(instance: Instance) -> NDArray[np.uint8]:
    left, top, right, bottom = instance.view.box_of(instance.pixels).astype(int)
    return instance.view.frame.rgb[top:bottom, left:right]


def _overlap(found: Found, own: Array) -> float:
    box = np.array(found.box)
    shared = (np.minimum(box[2:], own[2:]) - np.maximum(box[:2], own[:2])).clip(0).prod()
    return float(shared / ((box[2:] - box[:2]).prod() + (own[2:] - own[:2]).prod() - shared))
