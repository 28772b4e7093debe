"""Makes scenes, spoils them as cameras do, and writes them as video files."""

import av
import cv2
import numpy as np


def scene(kind, size=(320, 240), seed=0):
    rng, (width, height) = np.random.default_rng(seed), size
    if kind == "plain":
        return np.full((height, width, 3), (120, 125, 130), np.uint8)
    picture = cv2.resize(rng.integers(50, 190, (height // 20, width // 20, 3), dtype=np.uint8), size)
    if kind == "harsh":  # sharp edges between saturated colours, black and white
        for _ in range(width * height // 1500):
            corner = rng.integers((width, height))
            color = rng.choice([0, 30, 128, 230, 255], 3).tolist()
            cv2.rectangle(picture, corner.tolist(), (corner + rng.integers(2, 30, 2)).tolist(), color, -1)
    return picture


def painted(picture, pixel, color, side=16, share=1.0):
    """A copy with a square around the pixel."""
    result = picture.copy()
    left, top = (round(at) - side // 2 for at in pixel)
    square = result[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
    square[:] = np.rint(square * (1 - share) + np.array(color) * share)
    return result


# Each takes levels from 0 to 255, and how far the drift has gone, from -1 to 1.
DRIFTS = {
    "none": lambda levels, _: levels,
    "gain": lambda levels, far: levels * (1 + 0.35 * far),
    "offset": lambda levels, far: levels + 40 * far,
    "gamma": lambda levels, far: 255 * (levels / 255) ** (1 + 0.3 * far),
    "white balance": lambda levels, far: levels * (1 + far * np.array([0.15, 0, -0.15], np.float32)),
}


def spoiled(pictures, *, noise=0.0, drift="none", period=120, quality=None, seed=0):
    cv2.setRNGSeed(seed)
    for index, picture in enumerate(pictures):
        levels = DRIFTS[drift](picture.astype(np.float32), float(np.sin(2 * np.pi * index / period)))
        if noise:
            levels += cv2.randn(np.empty_like(levels), (0,) * 3, (noise,) * 3)
        result = np.rint(levels).clip(0, 255).astype(np.uint8)
        if quality:
            result = cv2.imdecode(cv2.imencode(".jpg", result, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1)
        yield result


def write_video(path, pictures, codec="libx264", pixel_format="yuv420p", **options):
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate=30, options=options)
        stream.pix_fmt = pixel_format
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.height, stream.width = picture.shape[:2]
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        file.mux(stream.encode())
    return path
