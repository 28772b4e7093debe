"""The `learn` scenes of mOSD as a camera would give them: held still with noise, or one after another."""

import itertools
from collections import Counter

import numpy as np

from labelled_frames import labels_in
from robomem import SceneMemory
from robomem.recording.frame_folder import read_frame

# Model-labelled: for each scene, a letter for the object that each of its label numbers shows.
_OBJECTS = """
TC TC GT GT GT CF ET TE TE ET ET GE GT GET GTE EGT EGT YG GY YG YG YTG YGT YTG GTY CV VC TY YT GY
BP PT TP NKWMU NKW KNW NWK NWK UMNK NUMK NDK NK ND PNJ NPM
"""
OBJECTS = _OBJECTS.split()
HZ = 10


class Camera:
    """Adds the noise of a Kinect to saved frames, and gives them to a memory."""

    def __init__(self, memory, seed=0):
        self._memory, self._rng, self._ticks = memory, np.random.default_rng(seed), itertools.count()
        self._banks = None

    def show(self, frame, seconds, gains=(1, 1, 1)):
        """Return the events. `gains` change the exposure and the white balance."""
        height, width = frame.depth_m.shape
        if self._banks is None:
            bank = (height + 64, width + 64)
            self._banks = (
                self._rng.normal(0, 0.0015, bank).astype(np.float32),
                self._rng.normal(0, 3, (*bank, 3)).astype(np.int16),
                self._rng.random(bank) > 0.02,
            )
        lit, events = (frame.rgb * np.array(gains)).astype(np.int16), []
        for _ in range(round(seconds * HZ)):
            row, column = self._rng.integers(64, size=2)
            depth, colour, read = (each[row : row + height, column : column + width] for each in self._banks)
            events += self._memory.observe(
                (lit + colour).clip(0, 255).astype(np.uint8),
                (frame.depth_m + frame.depth_m**2 * depth) * read,
                intrinsics=frame.intrinsics,
                stamp_s=next(self._ticks) / HZ,
            )
        return events


def objects_seen(memory, folder):
    """Return the letter of the object that each visible thing lies on, the largest thing first."""
    labels, letters = labels_in(folder), "-" + OBJECTS[int(folder.name[-2:])]
    visible = sorted((thing for thing in memory.things() if thing.pixel), key=lambda t: -np.prod(t.size))
    return {thing.entity_id: letters[labels[thing.pixel[1], thing.pixel[0]]] for thing in visible}


def recognition(before, after, path, **options):
    """Count the objects that are in both scenes, those that keep their id, and those that take another's."""
    with SceneMemory(path, **options) as memory:
        camera, seen = Camera(memory), []
        for folder in (before, after):
            camera.show(read_frame(folder), 2.5)
            seen.append(objects_seen(memory, folder))
    both = set(OBJECTS[int(before.name[-2:])]) & set(OBJECTS[int(after.name[-2:])])
    kept = {letter for name, letter in seen[1].items() if seen[0].get(name) == letter} & both
    mistaken = {letter for name, letter in seen[1].items() if seen[0].get(name, letter) != letter} - {"-"}
    return Counter(
        both=len(both), known=len(kept), shown=len(OBJECTS[int(after.name[-2:])]), mistaken=len(mistaken)
    )
