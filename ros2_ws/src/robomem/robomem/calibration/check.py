"""Checks a fixed camera's configured pose against the arm, which shows errors that the table cannot."""

import itertools
import math

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.calibration.fit import FROM_AFAR, Estimate, Fit, judge, support
from robomem.calibration.fixed import fit_to_arm
from robomem.calibration.keyframes import Keyframe
from robomem.calibration.meshes import ArmMesh, arm_meshes
from robomem.calibration.surfaces import DepthSequence, moved
from robomem.config import Box, RobotConfig
from robomem.errors import RobomemError
from robomem.records import FrameSet
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import Array, transform

_OFF_M = 0.01
_LEAST_PIXELS = 200
_SHIFTS_M, _STARTS = np.linspace(-0.2, 0.2, 17), 3
_MOSTLY, _NEARLY_ALL = 0.5, 0.9
_FIRM_DEG = 1.0
_EXACT_M = 0.001
_LEVEL = math.cos(math.radians(10))  # the table has been checked, so a fit that tilts it more is wrong
_MISPLACED, _MEND = "from where the joints put it", "run `robomem calibrate`"


def check_by_arm(robot: RobotConfig, frames: FrameSet, camera: str) -> str:
    """Describe how well the camera sees the arm where the joints put it.

    Raise if its pose is clearly wrong.
    """
    kinematics, meshes = Kinematics(robot), arm_meshes(robot)
    try:
        quickest = next(meshes)
    except RobomemError as error:
        return f"a shift along the table is not judged, as {error}"
    sequence = DepthSequence([Keyframe.of(frames, {})], camera, kinematics.urdf.root_link, kinematics)
    pose, fits, agrees, missing = sequence.frame.camera_to_base, list[Fit](), False, False
    for mesh in itertools.chain([quickest], meshes):
        stated = judge(sequence, sequence.arm(mesh, pose, 0.0), Estimate(pose))
        agrees |= stated.count >= _LEAST_PIXELS and stated.agreeing > _NEARLY_ALL
        missing = stated.count >= _LEAST_PIXELS and stated.seen_through > _MOSTLY
        near = fit_to_arm(sequence, mesh, Estimate(pose), FROM_AFAR)
        found = [near] if _is_sound(near, pose) else _elsewhere(sequence, mesh)
        fits = sorted(fits + found, key=lambda fit: fit.misfit)
        if agrees and stated.mismatch_m < _EXACT_M:  # no other meshes could tell more
            break
    # A fit to a little of the arm can slide far, so it counts only against a pose that the depth belies.
    is_firm = bool(fits) and fits[0].error_deg < _FIRM_DEG
    if (
        fits
        and (is_firm or not agrees)
        and _is_surely_off(fits[0], pose, robot.workspace if is_firm else None)
    ):
        turn = Rotation.from_matrix(fits[0].estimate.pose[:3, :3] @ pose[:3, :3].T)
        turned = f" and {math.degrees(turn.magnitude()):.1f} degrees" * is_firm
        raise RobomemError(f"it sees the arm {_offset_mm(fits[0], pose)} mm{turned} {_MISPLACED}; {_MEND}")
    if is_firm:
        return f"it sees the arm {_offset_mm(fits[0], pose)} mm {_MISPLACED}"
    if agrees:
        return "it sees the arm where the joints put it, but a turn is not judged until the hand is in view"
    if missing:
        raise RobomemError(f"it sees no arm where the joints put it; {_MEND}")
    return "a shift along the table is not judged until the hand is in view"


def _is_sound(fit: Fit, stated: Array) -> bool:
    is_level = fit.estimate.pose[2, :3] @ stated[2, :3] > _LEVEL
    return bool(fit.fits_well and len(fit.points) >= _LEAST_PIXELS and is_level)


def _elsewhere(sequence: DepthSequence, mesh: ArmMesh) -> list[Fit]:
    """Search along the table for the arm, and return the good fits from the few most promising shifts."""
    pose = sequence.frame.camera_to_base
    surface = sequence.arm_all_round(mesh, pose)
    starts = [Estimate(transform((x, y, 0), np.eye(3)) @ pose) for x in _SHIFTS_M for y in _SHIFTS_M]
    starts.sort(key=lambda start: -support(sequence, surface, start))
    fits = [fit_to_arm(sequence, mesh, start, FROM_AFAR) for start in starts[:_STARTS]]
    return [fit for fit in fits if _is_sound(fit, pose)]


def _offset_mm(fit: Fit, stated: Array) -> int:
    middle = fit.points.mean(axis=0)
    return round(1000 * math.dist(moved(fit.estimate.pose, middle), moved(stated, middle)))


def _is_surely_off(fit: Fit, stated: Array, workspace: Box | None) -> bool:
    """Return whether the configured pose misplaces the arm or a corner of the workspace, beyond doubt."""
    found = fit.estimate.pose
    corners = itertools.product(*zip(workspace.min, workspace.max, strict=True)) if workspace else ()
    places = np.array([moved(found, fit.points.mean(axis=0)), *corners])
    misses = (moved(stated @ np.linalg.inv(found), places) - places) * (1, 1, 0)
    return any(
        miss_m > _OFF_M and miss_m > _OFF_M + fit.scatter_m(place, miss / miss_m)
        for place, miss, miss_m in zip(places, misses, np.linalg.norm(misses, axis=1), strict=True)
    )
