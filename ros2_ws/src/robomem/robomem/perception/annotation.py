"""Draws what the observer believes onto a frame."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.geometry import turned
from robomem.records import Entity, Frame, Vector
from robomem.robot.pinhole import project
from robomem.robot.transforms import Array
from robomem.volumes import outline

_MIN_WIDTH = 640  # for legible labels
_INK = {"visible": (255, 255, 255), "hidden": (255, 210, 0), "unresolved": (255, 80, 80)}
_TRAIL_INK, _WATCH_INK = (0, 220, 255), (255, 0, 255)


def annotate(
    frame: Frame,
    entities: Iterable[Entity],
    trails: Iterable[Sequence[Vector]] = (),
    watches: Iterable[Vector] = (),
) -> NDArray[np.uint8]:
    """Return the picture with the entities outlined and named, and any trails and watch points drawn."""
    scale = max(_MIN_WIDTH / frame.rgb.shape[1], 1.0)
    picture = np.asarray(cv2.resize(frame.rgb, None, fx=scale, fy=scale), dtype=np.uint8)

    def pixels_of(points: Array) -> NDArray[np.int32]:
        return ((project(frame, points).T + 0.5) * scale).clip(-1e4, 1e4).astype(np.int32)

    for trail in trails:
        cv2.polylines(picture, [pixels_of(np.array(trail).T)], False, _TRAIL_INK, 2, cv2.LINE_AA)
    for point in watches:
        (pixel,) = pixels_of(np.array([point]).T).tolist()
        cv2.drawMarker(picture, pixel, _WATCH_INK, cv2.MARKER_CROSS, 14, 2)
    for entity in entities:
        if ink := _INK.get(entity.state):
            edge = turned(outline(entity), entity.yaw) + entity.position[:2]
            hull = cv2.convexHull(pixels_of(np.vstack([edge.T, np.full(len(edge), entity.top_m)])))
            cv2.polylines(picture, [hull], True, ink, 1, cv2.LINE_AA)
            left, top = hull.reshape(-1, 2).min(axis=0).tolist()
            for shade, shift in (((0, 0, 0), 1), (ink, 0)):
                origin = (left + shift, top - 4 + shift)
                cv2.putText(
                    picture,
                    entity.name or entity.entity_id,
                    origin,
                    cv2.FONT_HERSHEY_SIMPLEX,
                    0.4,
                    shade,
                    1,
                    cv2.LINE_AA,
                )
    return picture
