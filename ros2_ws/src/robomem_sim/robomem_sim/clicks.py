"""Chooses the pixel at which a person would click on a thing."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from robomem.errors import RobomemError
from robomem_sim.relations import RigidBody
from robomem_sim.things import SimThing
from robomem_sim.world import Click, RenderedView

Mask = NDArray[np.bool_]

_CLEARLY_PX = 2.5  # from the click to the nearest pixel of anything else
_SURFACE_M = 0.002


def click_on(thing: SimThing, masks: Mapping[str, Mask]) -> Click:
    """Click farthest from the edge of what shows of it, in the first camera that shows it clearly."""
    depths = {
        name: ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1] for name, mask in masks.items()
    }
    camera = max(depths, key=lambda name: min(depths[name].max(), _CLEARLY_PX))
    if not depths[camera].any():
        raise RobomemError(f"no camera shows '{thing.id}', so nobody can click on it; move it into view")
    row, column = np.unravel_index(depths[camera].argmax(), depths[camera].shape)
    return Click(camera, (float(column), float(row)), thing.called)


def outlines_seen(view: RenderedView, bodies: Mapping[str, RigidBody]) -> dict[str, Mask]:
    """Return each thing's pixels by their depth, for a simulator that does not tell what a pixel shows."""
    fx, fy, cx, cy = view.intrinsics
    rows, columns = np.indices(view.depth_mm.shape)
    rays = np.dstack([(columns - cx) / fx, (rows - cy) / fy, np.ones(rows.shape)])
    pose, depth_m = view.camera_to_base, ndimage.median_filter(view.depth_mm, 3) / 1000
    points = rays * depth_m[..., np.newaxis] @ pose[:3, :3].T + pose[:3, 3]
    free, masks = points[..., 2] > 2 * _SURFACE_M, {}
    # Small things first, as they may be within the bounds of larger ones.
    for name, body in sorted(bodies.items(), key=lambda item: item[1].thing.size.reach):
        bounds = body.thing.hull.max(axis=0) + _SURFACE_M
        masks[name] = free & (np.abs((points - body.middle) @ body.rotation) < bounds).all(axis=2)
        free = free & ~masks[name]
    return masks
