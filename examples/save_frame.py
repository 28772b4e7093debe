"""Saves one frame for `robomem perceive`: python save_frame.py CAMERA FOLDER"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from cameras import CAMERAS

rgb, depth_m, (fx, fy, cx, cy), _ = next(CAMERAS[sys.argv[1]]())
folder = Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)
cv2.imwrite(str(folder / "color.png"), cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
depth_mm = np.nan_to_num(depth_m * 1000, posinf=0).round().astype(np.uint16)
cv2.imwrite(str(folder / "depth.png"), depth_mm)
(folder / "camera.json").write_text(json.dumps({"fx": fx, "fy": fy, "cx": cx, "cy": cy}))
