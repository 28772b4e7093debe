"""Keeps the candidates of a colour camera, and tells when one has kept still enough to be a thing."""

import cv2
import numpy as np

from robomem.geometry import quantile
from robomem.perception.segmenting.color import filled_share
from robomem.perception.segmenting.segmenter import Instance, Segmenter
from robomem.perception.sensing.color_view import ColorView
from robomem.perception.silhouettes.detection import SolidDetection, Surroundings, may_bear
from robomem.perception.silhouettes.solids import Solid
from robomem.perception.tracking.appearance import difference
from robomem.perception.tracking.cameras import CameraState, Candidate
from robomem.perception.tracking.tracks import Tracks

_NEW_PX = 20
_BUSY, _BUSY_NS = 0.08, 90_000_000  # with this share of the picture cluttered, it is segmented so seldom
_SAME = 0.85  # the share of two instances that they have in common
_MOST = 0.6  # of a known thing, that its look-alike must show
_SHADE = -0.7  # the least likeness of a shade
_CLINGING = 0.75  # of its hull, that a stain fills where it clings to a bolder thing
_COMPACT = 0.93  # of its hull, that a thing fills and a shadow seldom does
_SHARP = 0.4  # the share of its contrast that an outline reaches within three pixels
_SAME_LEVELS, _LEAST_LEVELS = 8, 18
_CLEAR_NS, _KNOWN_NS, _HAND_NS = 60_000_000, 90_000_000, 1_200_000_000
_LARGEST_CUT_OFF = 0.06  # of the picture; what is larger and reaches its edge is somebody
_LEAST_FREE = 0.35  # of its outline


def update_candidates(camera: CameraState, tracks: Tracks, segmenter: Segmenter) -> None:
    """Segment the matter that no known thing explains. What has kept its place and colour keeps its age."""
    view = camera.view
    assert isinstance(view, ColorView)
    explained = cv2.dilate(camera.explained.view(np.uint8).reshape(view.shape), np.ones((3, 3), np.uint8))
    among = view.matter & (explained.ravel() == 0)
    on_surfaces = np.count_nonzero(among & view.background.extent.ravel())
    is_busy = np.count_nonzero(among) - on_surfaces > _BUSY * len(among)
    if is_busy and abs(tracks.now_ns - camera.segmented_ns) < _BUSY_NS:
        return
    last_ns, camera.segmented_ns, behind = camera.segmented_ns, tracks.now_ns, view.is_bare.copy()
    for track, pixels in camera.kept.items():
        behind[pixels] = may_bear(track.entity)
    instances, standing = segmenter.segment(view, among) if on_surfaces >= _NEW_PX else [], tracks.standing()
    missing = (track for track in tracks.free if not tracks.is_seen(track))
    forms = [(track.entity.appearance, Solid.of(track.entity, track.taper)) for track in missing]
    around = Surroundings(behind, standing, [form for form in forms if form[0]])
    detections = [SolidDetection(each, around) for each in instances if _may_be_thing(each, view)]
    old, camera.candidates = camera.candidates, []
    for detection in detections:
        if detection.outline.free_share >= _LEAST_FREE and not _is_shade_of_known(detection, camera):
            own = view.mask_of(detection.instance.pixels).ravel()
            same = next((each for each in old if _is_same(each, detection, own)), None)
            candidate = same or Candidate(detection, tracks.now_ns, not camera.is_new)
            if candidate.detection.is_partial and not detection.is_partial:  # it has come clear meanwhile
                candidate.detection = detection
            # What is partly hidden is worth measuring only once it is seen to keep still.
            is_early = not (same or camera.is_new) and detection.is_partial
            candidate.waiting = not is_early and (candidate.waiting or candidate.since_ns == last_ns)
            camera.candidates.append(candidate)


def has_settled(candidate: Candidate, tracks: Tracks, *, at_once: bool) -> bool:
    """What stands clear is a thing almost at once. What may be a hand or a shadow must keep still."""
    detection = candidate.detection
    age_ns = candidate.age_ns(tracks.cameras[detection.view.frame.camera].segmented_ns)
    assert isinstance(detection, SolidDetection)
    lead = tracks.views[0]
    is_lead = detection.view.frame.camera == lead.frame.camera
    if age_ns > _HAND_NS:  # unless the lead camera sees nothing there, so that it is a part of a tall thing
        pixel = -1 if is_lead else lead.pixels_at(detection.solid.middle[:, None])[0]
        return bool(pixel < 0 or lead.matter[pixel] or lead.robot[pixel])
    if detection.may_be_skin or _is_cut_off(detection.instance):
        return False
    if at_once:
        return True
    if detection.may_be_shadow and filled_share(detection.view, detection.instance.pixels) < _COMPACT:
        return False
    if not is_lead:  # it may be a known thing that is being lifted
        return age_ns >= _CLEAR_NS and bool(lead.pixels_at(detection.solid.middle[:, None])[0] < 0)
    if not detection.is_partial:
        return age_ns >= _CLEAR_NS
    kept = tracks.cameras[lead.frame.camera].kept
    return age_ns >= _KNOWN_NS and any(
        len(detection.instance) > _MOST * len(pixels)
        and difference(t.entity.appearance, detection.appearance) < 1
        for t, pixels in kept.items()
    )


def _may_be_thing(instance: Instance, view: ColorView) -> bool:
    """It must stand on the table or before a wall, and not be a person who reaches in."""
    if view.background.extent.ravel()[instance.pixels].mean() < 0.3:
        return False
    mask = view.mask_of(instance.pixels)
    if not cv2.erode(mask, np.ones((5, 5), np.uint8)).any():
        return False
    # Shadows and the stains of compression are faint, or have no sharp outline.
    rim = instance.pixels[cv2.erode(mask, np.ones((3, 3), np.uint8)).ravel()[instance.pixels] == 0]
    sharpness, contrast = quantile(view.edges[rim], 0.4), quantile(view.contrast[instance.pixels], 0.5)
    if contrast < _LEAST_LEVELS or sharpness < min(_LEAST_LEVELS, _SHARP * contrast):
        return False
    beside = view.contrast[view.widened(instance.pixels, 2) & view.matter]
    if beside.max(initial=0) > 2 * contrast and filled_share(view, instance.pixels) < _CLINGING:
        return False
    return not (len(instance) > _LARGEST_CUT_OFF * len(view.depth) and _is_cut_off(instance))


def _is_shade_of_known(detection: SolidDetection, camera: CameraState) -> bool:
    """Whether it lies within the silhouette of a known thing, and has nearly its colour."""
    view, pixels = detection.view, detection.instance.pixels
    row, column = divmod(int(pixels[len(pixels) // 2]), view.shape[1])
    for track in camera.kept:
        left, top, right, bottom = Solid.of(track.entity, track.taper).silhouette(view).box
        is_within = left <= column < right and top <= row < bottom and detection.is_partial
        if is_within and quantile(view.likeness_to(track.entity.appearance, pixels), 0.5) > _SHADE:
            return True
    return False


def _is_cut_off(instance: Instance) -> bool:
    left, top, width, height = cv2.boundingRect(instance.view.mask_of(instance.pixels))
    return min(left, top, instance.view.shape[1] - left - width, instance.view.shape[0] - top - height) < 1


def _is_same(candidate: Candidate, detection: SolidDetection, own: np.typing.NDArray[np.uint8]) -> bool:
    before = candidate.detection
    assert isinstance(before, SolidDetection)
    shared = np.count_nonzero(own[before.instance.pixels])
    is_in_place = shared > _SAME * max(len(before.instance), len(detection.instance))
    return is_in_place and bool(np.abs(before.rgb - detection.rgb).mean() < _SAME_LEVELS)
