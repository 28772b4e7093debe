"""Open-vocabulary proposals: depth says what stands on the table, and a detector says what it is called."""

import logging
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import Future

import numpy as np

from robomem.background import in_background
from robomem.config import DetectorConfig
from robomem.errors import RobomemError
from robomem.models.detector import Detector, Found
from robomem.perception.lumps import Lump, lumps_of
from robomem.perception.recent import Look
from robomem.records import ARM, TABLE, Entity, Vector
from robomem.robot.pinhole import project
from robomem.robot.transforms import Array, vector

_MAX_NAMES = 16  # from one instruction
_MIN_OVERLAP = 0.4  # of a box with a lump's own, over their union
_ARTICLES = "the|a|an|every|each|all|both"
_ENDINGS = (
    f"{_ARTICLES}|and|or|then|that|which|with|to|in|into|inside|on|onto|from|of|off|out|over|under|next|"
    "near|beside|behind|at|up|down|back|away|twice|again|first|before|after|is"
)
_PHRASE = re.compile(rf"\b(?:{_ARTICLES})((?: (?!(?:{_ENDINGS})\b)[^\W\d][\w-]*){{1,4}})")


def names_in(instruction: str) -> list[str]:
    """The words from an article to the next preposition, conjunction or punctuation."""
    names = (name.strip() for name in _PHRASE.findall(" ".join(instruction.lower().split())))
    return [name for name in dict.fromkeys(names) if name not in (TABLE, ARM)][:_MAX_NAMES]


class Namer:
    def __init__(self, config: DetectorConfig, detector: Detector) -> None:
        self._config, self._detector = config, detector
        self.instruction: str | None = None  # set to ask for a search
        self._search: Future[list[tuple[Vector, str]]] | None = None

    def poll(self, look: Look, standing: Sequence[Entity]) -> list[tuple[Vector, str]] | None:
        """A point on each newly named thing, with its name; None while the detector works."""
        if self.instruction is not None and not self._search:
            thresholds = dict.fromkeys(names_in(self.instruction), self._config.threshold)
            thresholds |= self._config.objects
            lumps = lumps_of(look.views[0], standing, look.table.z_m)
            if thresholds and lumps:
                self._search = in_background(lambda: self._name(lumps, thresholds))
            self.instruction = None
        if not self._search:
            return []
        if not self._search.done():
            return None
        search, self._search = self._search, None
        return search.result()

    def _name(self, lumps: Sequence[Lump], thresholds: Mapping[str, float]) -> list[tuple[Vector, str]]:
        frame, named = lumps[0].view.frame, []
        try:
            boxes = self._detector.detect(frame.rgb, thresholds)
        except RobomemError as error:  # the planner can still point
            logging.getLogger(__name__).warning("no open-vocabulary proposals: %s", error)
            return []
        for lump in lumps:
            points = lump.view.points[:, lump.members].astype(float)
            pixels = project(frame, points)
            own = np.concatenate([pixels.min(axis=1), pixels.max(axis=1) + 1])
            if fitting := [found for found in boxes if _overlap(found, own) >= _MIN_OVERLAP]:
                # Scores differ widely between names, so each is taken relative to its threshold.
                best = max(fitting, key=lambda found: found.score / max(thresholds[found.name], 1e-6))
                named.append((vector(points[:, points[2].argmax()]), best.name))
        return named


def _overlap(found: Found, own: Array) -> float:
    box = np.array(found.box)
    shared = (np.minimum(box[2:], own[2:]) - np.maximum(box[:2], own[:2])).clip(0).prod()
    return float(shared / ((box[2:] - box[:2]).prod() + (own[2:] - own[:2]).prod() - shared))
