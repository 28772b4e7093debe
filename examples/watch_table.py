"""Remembers a table until Ctrl-C: python watch_table.py CAMERA DATABASE [NAME=X,Y]..."""

import sys
from contextlib import suppress

from cameras import CAMERAS

from robomem import SceneMemory

camera, database, *names = sys.argv[1:]

with SceneMemory(database) as memory, suppress(KeyboardInterrupt):
    for rgb, depth_m, intrinsics, stamp_s in CAMERAS[camera]():
        for event in memory.observe(rgb, depth_m, intrinsics=intrinsics, stamp_s=stamp_s):
            print(event.summary)
        while names:  # after the first frame
            name, pixel = names.pop().split("=")
            memory.name([int(number) for number in pixel.split(",")], name)
