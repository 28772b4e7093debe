"""The segmenter, from a raw frame to instances, beside Open3D's plane fit and DBSCAN on 5 mm voxels."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from unittest.mock import patch

import cv2
import numpy as np

from robomem.perception.segmenting.geometric import GeometricSegmenter
from robomem.perception.sensing.unposed import view_over_table
from robomem.recording.frame_folder import read_frame
from robomem.records import Frame
from robomem_eval.benchmarks.result import BenchmarkResult
from robomem_eval.benchmarks.tabletop import draw

_ROUNDS = 11
_VOXEL_M = 0.005
_RANGE_M = 1.5  # Open3D is spared the room behind the table
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def run(folders: Sequence[Path] = ()) -> list[BenchmarkResult]:
    """Time both on these saved frames, or else on a generated one. Without Open3D there is no result."""
    frames = [read_frame(folder) for folder in folders] or [draw()[0]]
    # Thread pools take their size when their library is loaded, so the timing needs a new process.
    with patch.dict(os.environ, _ONE_THREAD), ProcessPoolExecutor(1, get_context("spawn")) as pool:
        ours_ms, open3d_ms = pool.submit(_measure, frames).result()
    height, width = frames[0].depth_m.shape
    name = f"segment a saved frame, of {len(frames)}" if folders else f"segment a {width}x{height} frame"
    if isinstance(open3d_ms, str):
        missing = f"its baseline needs Open3D ({open3d_ms}); see docs/segmenting.md"
        print(f"It takes {ours_ms:.1f} ms to {name}, but {missing}", file=sys.stderr)
        return []
    baseline = "Open3D's plane and DBSCAN, one thread"
    return [
        BenchmarkResult(
            name=name, value=ours_ms, unit="ms", baseline_name=baseline, baseline=open3d_ms, max_ratio=1 / 4
        )
    ]


def _measure(frames: list[Frame]) -> tuple[float, float | str]:
    """Return both costs, or in place of Open3D's why it cannot be loaded."""
    cv2.setNumThreads(1)
    try:
        utility = import_module("open3d").utility
    except (ImportError, OSError) as error:
        return _costs_ms([_segment], frames)[0], str(error)
    utility.random.seed(0)
    if hasattr(utility, "set_max_threads"):  # newer releases ignore OMP_NUM_THREADS
        utility.set_max_threads(1)
    ours_ms, open3d_ms = _costs_ms([_segment, _cluster], frames)
    return ours_ms, open3d_ms


def _costs_ms(methods: list[Callable[[Frame], object]], frames: list[Frame]) -> list[float]:
    """Return each one's CPU time: the mean over frames of the median round. They take turns."""
    times_s = np.zeros((len(frames), _ROUNDS, len(methods)))
    for frame, turn, method in np.ndindex(times_s.shape):
        started_s = process_time()
        methods[method](frames[frame])
        times_s[frame, turn, method] = process_time() - started_s
    return (np.median(times_s, axis=1).mean(axis=0) * 1000).tolist()


def _segment(frame: Frame) -> object:
    view = view_over_table(frame)
    return GeometricSegmenter().segment(view, view.matter)


def _cluster(frame: Frame) -> object:
    """Cluster what stands above the largest plane. The settings are cheaper than its tutorial's."""
    open3d = import_module("open3d")
    lens = open3d.camera.PinholeCameraIntrinsic(*frame.depth_m.shape[::-1], *frame.intrinsics)
    depth = open3d.geometry.Image(frame.depth_m)
    cloud = open3d.geometry.PointCloud.create_from_depth_image(
        depth, lens, depth_scale=1.0, depth_trunc=_RANGE_M
    )
    voxels = cloud.voxel_down_sample(_VOXEL_M)
    plane, _ = voxels.segment_plane(distance_threshold=0.01, ransac_n=3, num_iterations=100)
    heights_m = (np.asarray(voxels.points) @ plane[:3] + plane[3]) * np.sign(plane[3])
    return voxels.select_by_index(np.flatnonzero(heights_m > 0.01)).cluster_dbscan(eps=0.01, min_points=5)
