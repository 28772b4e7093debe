"""Tells a plain thing from a coloured patch on a larger one, which must not become a block."""

from collections.abc import Sequence

import numpy as np

from robomem.perception.detection import Detection
from robomem.perception.geometry import MARGIN_M, edge_points, on_material
from robomem.perception.lumps import explained
from robomem.perception.newcomers import as_entity, standing_as
from robomem.records import Entity

_AROUND_M = 0.01
_FOREIGN = 0.3  # points of something nameless in and around it, for each of its own


def without_patches(
    detections: Sequence[Detection], known: Sequence[Entity], table_z_m: float
) -> list[Detection]:
    """Plain things may touch one another, but what merges into something nameless is a part of it."""
    while True:
        plausible = [detection for detection in detections if as_entity(detection, known, table_z_m)]
        kept = [d for d in detections if not _is_patch(d, plausible, known, table_z_m)]
        if len(kept) == len(detections):
            return kept
        detections = kept


def _is_patch(
    detection: Detection, plausible: Sequence[Detection], known: Sequence[Entity], table_z_m: float
) -> bool:
    view, entity = detection.blob.view, standing_as(detection, known, table_z_m)
    if entity.shape == "target":  # it has two colours
        return False
    if entity.shape == "tray":  # it is the lower part of a basket if its rim goes on up
        rim = edge_points(entity, 0.97, entity.top_m + MARGIN_M)
        if (view.heights_at(rim) > entity.top_m + MARGIN_M).mean() > 0.5:
            return True
    z = view.points[2]
    near = on_material(entity, view.points, _AROUND_M) & ~view.claimed & (view.hues != detection.blob.hue)
    members = np.flatnonzero(near & (z > entity.position[2] + MARGIN_M) & (z < entity.top_m + MARGIN_M))
    named = [standing_as(other, known, table_z_m) for other in plausible]
    named += [other for other in known if not other.pointed]
    return bool((~explained(view, named, members)).sum() > _FOREIGN * len(detection.blob.members))
