"""Calibrates each camera of a config, or says why the keyframes do not determine its pose."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robomem.calibration.fit import FROM_NEARBY, Fit
from robomem.calibration.fixed import fit_to_arm, fits_to_arm, moving_pixels
from robomem.calibration.keyframes import Keyframe
from robomem.calibration.meshes import ArmMesh
from robomem.calibration.search import distance_m
from robomem.calibration.surfaces import DepthSequence
from robomem.calibration.wrist import TableTop, fits_to_scene
from robomem.config import CameraConfig, Config
from robomem.errors import RobomemError
from robomem.perception.sensing.table import dominant_plane
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import Array, from_pose

TOLERANCE_M = 0.005  # the fingers pass a block with 9 mm to spare
_DEGREES_A_METRE = 100  # of the tolerance
_LEAST_POSES = 4
_LEAST_PIXELS = 100  # of the arm, for a pose to count
_LEAST_READINGS = 0.02  # as a share of the pixels
_STRETCHED, _MISMATCH_M = 0.005, 0.0015  # from which these are named as the cause of a loose fit
_OTHER_POSE_M, _RIVAL_MISFIT = 0.01, 0.1
_RIGID_M = 0.02
_NO_TABLE_DEG = 30  # a plane that is steeper is something else
_MORE_POSES = "move the hand all over the workspace, turned and tilted, or let --move do so"
_INTO_VIEW = "move the hand about in its view, or aim it at the arm"
_BOXES = "put a few boxes of different sizes where both cameras see them"
_ADD_DEPTH = "give a depth_topic, or calibrate with a marker"
_CHECK = (
    "check that the arm is in view, that the guess is of the optical frame (z forward, y down) and within "
    "20 cm and 20 degrees, that the URDF is this arm's, and that the depth is aligned and in its right unit"
)


@dataclass(frozen=True, eq=False)
class CalibrationResult:
    """One camera's fitted pose, with the data and the guess that it was found from."""

    sequence: DepthSequence
    mesh: ArmMesh
    guess: Array
    fit: Fit
    scene: TableTop | None = None  # what a camera on the arm was fitted to


def calibrate(
    config: Config, meshes: Sequence[ArmMesh], keyframes: Sequence[Keyframe], tolerance_m: float = TOLERANCE_M
) -> tuple[list[CalibrationResult], dict[str, str]]:
    """Return the result for each camera that could be calibrated, and for each other one the reason."""
    kinematics, found, refusals = Kinematics(config.robot), list[CalibrationResult](), {}
    for camera in config.cameras:
        try:
            _require_keyframes(camera, keyframes)
            link, guess = _mount(config, camera, keyframes, kinematics)
            sequence = DepthSequence(keyframes, camera.name, link, kinematics)
            if link == kinematics.urdf.root_link:
                calibration = _against_arm(sequence, meshes, guess)
                _require_level(calibration, tolerance_m)
            elif fixed := next((each for each in found if not each.scene), None):
                calibration = _against_scene(config, sequence, fixed, guess)
            else:
                raise RobomemError("it is on the arm, so it needs a calibrated fixed camera listed before it")
            _require_within(calibration, tolerance_m)
            found.append(calibration)
        except RobomemError as error:
            refusals[camera.name] = str(error)
    return found, refusals


def require_depth(config: Config) -> None:
    """Raise if no camera has depth, without which none can be calibrated."""
    if not any(camera.depth_topic for camera in config.cameras):
        raise RobomemError(f"no camera has depth; {_ADD_DEPTH}")


def _require_keyframes(camera: CameraConfig, keyframes: Sequence[Keyframe]) -> None:
    if not camera.depth_topic:
        raise RobomemError(f"it has no depth; {_ADD_DEPTH}")
    frames = [keyframe.frames[camera.name] for keyframe in keyframes if camera.name in keyframe.frames]
    if not frames:
        raise RobomemError("none of its images made a frame; `robomem doctor` says why")
    if max(np.mean(frame.depth_m > 0) for frame in frames) < _LEAST_READINGS:
        raise RobomemError("its depth images are empty; check the driver, and the camera's range")
    if len(frames) < _LEAST_POSES:
        poses = "only one pose" if len(frames) == 1 else f"only {len(frames)} poses"
        raise RobomemError(f"the arm took {poses}, and {_LEAST_POSES} are the least; {_MORE_POSES}")


def _mount(
    config: Config, camera: CameraConfig, keyframes: Sequence[Keyframe], kinematics: Kinematics
) -> tuple[str, Array]:
    """Return the link that carries a camera, and its guessed pose there. TF or a topic names no link."""
    root = kinematics.urdf.root_link
    if camera.pose:
        return camera.link or root, from_pose(camera.pose)
    guesses: dict[str, list[Array]] = {root: [], config.robot.tool_link: []}
    for keyframe in (keyframe for keyframe in keyframes if camera.name in keyframe.frames):
        for link, pose in kinematics.link_poses(keyframe.joints_for(camera.name, 0.0)).items():
            guesses.setdefault(link, []).append(
                np.linalg.inv(pose) @ keyframe.frames[camera.name].camera_to_base
            )
    spreads_m = {link: np.std(poses, axis=0).max() for link, poses in guesses.items()}
    least_m = min(spreads_m.values())
    link = next(link for link, spread_m in spreads_m.items() if spread_m < least_m + _RIGID_M)
    return link, guesses[link][-1]


def _against_arm(sequence: DepthSequence, meshes: Sequence[ArmMesh], guess: Array) -> CalibrationResult:
    moving = moving_pixels(sequence)
    if (moving.sum(axis=(1, 2)) < _LEAST_PIXELS).all():
        raise RobomemError(f"it sees nothing move in {len(moving)} poses of the arm; {_INTO_VIEW}")
    first, *others = meshes
    fits = dict.fromkeys(fits_to_arm(sequence, first, guess, moving), first)
    fits |= {fit_to_arm(sequence, mesh, fit.estimate, FROM_NEARBY): mesh for mesh in others for fit in fits}
    best = _settled(list(fits), "the arm's meshes", _CHECK, _MORE_POSES)
    if (seen := (np.bincount(best.keyframes) >= _LEAST_PIXELS).sum()) < _LEAST_POSES:
        raise RobomemError(f"it sees the arm in only {seen} of {len(moving)} poses; {_INTO_VIEW}")
    return CalibrationResult(sequence, fits[best], guess, best)


def _against_scene(
    config: Config, sequence: DepthSequence, fixed: CalibrationResult, guess: Array
) -> CalibrationResult:
    scene = TableTop(fixed.sequence, fixed.mesh, fixed.fit.estimate, config.robot.workspace)
    fits = fits_to_scene(sequence, fixed.mesh, scene, guess)
    best = _settled(fits, "the fixed camera's scene", f"{_BOXES}, and check the guess and its link", _BOXES)
    return CalibrationResult(sequence, fixed.mesh, guess, best, scene)


def _require_level(calibration: CalibrationResult, tolerance_m: float) -> None:
    """Refuse a fit that tilts the table.

    The table had no part in the fit, so it shows a joint's wrong zero.
    """
    try:
        up = dominant_plane(calibration.sequence.frame)[:3]
    except RobomemError:  # there is no table to check by
        return
    tilt_deg = math.degrees(math.acos(np.clip(calibration.fit.estimate.pose[2, :3] @ up, -1, 1)))
    if 2 * tolerance_m * _DEGREES_A_METRE < tilt_deg < _NO_TABLE_DEG:
        raise RobomemError(
            f"the pose that fits the arm tilts the table by {tilt_deg:.1f} degrees; check the joints' zeros "
            "and that the arm stands level, or accept that with --tolerance"
        )


def _settled(fits: Sequence[Fit], model: str, if_poor: str, if_ambiguous: str) -> Fit:
    """Return the best fit, unless it is poor or another pose fits about as well."""
    if not fits:
        raise RobomemError(f"nothing that it sees is near {model}; {if_poor}")
    best = min(fits, key=lambda fit: fit.misfit)
    if not best.fits_well:
        raise RobomemError(
            f"the fit is poor: its depth meets {best.agreeing:.0%} of {model}, "
            f"and passes through {best.seen_through:.0%}; {if_poor}"
        )
    for rival in fits:
        apart_m = distance_m(best.estimate.pose, rival.estimate.pose, best.points)
        if apart_m > _OTHER_POSE_M and rival.misfit < best.misfit + _RIVAL_MISFIT:
            raise RobomemError(f"two poses {apart_m * 1000:.0f} mm apart fit {model} alike; {if_ambiguous}")
    return best


def _require_within(calibration: CalibrationResult, tolerance_m: float) -> None:
    fit = calibration.fit
    if fit.error_m <= tolerance_m and fit.error_deg <= tolerance_m * _DEGREES_A_METRE:
        return
    mend = _MORE_POSES
    if calibration.scene:
        mend = f"{_BOXES}, and {mend}"
    elif np.linalg.norm(fit.stretch_bias[3:]) > tolerance_m and abs(fit.stretch) > _STRETCHED:
        cause = f"its depth seems to read {abs(fit.stretch):.1%} too {'long' if fit.stretch > 0 else 'short'}"
        mend = f"{cause}: check the camera's own calibration, and the joints' zeros"
    elif fit.mismatch_m > _MISMATCH_M:
        cause = f"the {calibration.mesh.kind} meshes miss the depth by {fit.mismatch_m * 1000:.0f} mm"
        mend = f"{cause}: check the URDF's visual meshes and the joints' zeros"
    raise RobomemError(
        f"the poses settle it only to {fit.error_m * 1000:.0f} mm and {fit.error_deg:.1f} degrees; "
        f"{mend}, or accept that with --tolerance"
    )
