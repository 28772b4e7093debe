"""Draws what the observer believes onto a frame."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.perception.geometry import outline, turned
from robomem.records import Entity, Frame
from robomem.robot.pinhole import project

_MIN_WIDTH = 640  # for legible labels
_INK = {"visible": (255, 255, 255), "hidden": (255, 210, 0), "unresolved": (255, 80, 80)}


def annotate(frame: Frame, entities: Iterable[Entity]) -> NDArray[np.uint8]:
    scale = max(_MIN_WIDTH / frame.rgb.shape[1], 1.0)
    picture = np.asarray(cv2.resize(frame.rgb, None, fx=scale, fy=scale), dtype=np.uint8)
    for entity in entities:
        if ink := _INK.get(entity.state):
            edge = turned(outline(entity), entity.yaw) + entity.position[:2]
            pixels = project(frame, np.vstack([edge.T, np.full(len(edge), entity.top_m)])).T
            hull = cv2.convexHull(((pixels + 0.5) * scale).clip(-1e4, 1e4).astype(np.int32))
            cv2.polylines(picture, [hull], True, ink, 1, cv2.LINE_AA)
            left, top = hull.reshape(-1, 2).min(axis=0).tolist()
            for shade, shift in (((0, 0, 0), 1), (ink, 0)):
                origin = (left + shift, top - 4 + shift)
                cv2.putText(
                    picture, entity.entity_id, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.4, shade, 1, cv2.LINE_AA
                )
    return picture
