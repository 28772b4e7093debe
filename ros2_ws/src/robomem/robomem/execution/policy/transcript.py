"""Keeps the newest exchanges with a policy: for each, a JSON file and a JPEG of each image."""

import json
import logging
import re
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import cv2

from robomem.execution.policy.client import ActionStep, Inputs

_OURS = re.compile(r"(\d{6,18})(\.json|-\d+\.jpg)")


class Transcript:
    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        self._max_bytes = max_bytes
        earlier = sorted((int(m[1]), path) for path in folder.glob("*") if (m := _OURS.fullmatch(path.name)))
        self._number = earlier[-1][0] if earlier else 0
        self._files = deque((path, path.stat().st_size) for _, path in earlier)
        self._bytes = sum(size for _, size in self._files)

    def add(
        self,
        stamp_ns: int,
        inputs: Inputs,
        latency_s: float,
        steps: Sequence[ActionStep] = (),
        error: str = "",
    ) -> None:
        if not self._max_bytes:
            return
        self._number += 1
        stem = f"{self._number:06}"
        names = {key: f"{stem}-{index}.jpg" for index, key in enumerate(inputs.images)}
        exchange = {
            "stamp_ns": stamp_ns,
            "instruction": inputs.instruction,
            "point": inputs.point,
            "images": names,
            "state": {key: vector.tolist() for key, vector in inputs.state.items()},
            "latency_ms": round(latency_s * 1000, 1),
            "actions": [{part: vector.tolist() for part, vector in step.items()} for step in steps],
            "error": error,
        }
        try:
            self._folder.mkdir(exist_ok=True)
            self._write(f"{stem}.json", json.dumps(exchange).encode())
            for key, name in names.items():
                self._write(name, cv2.imencode(".jpg", inputs.images[key][:, :, ::-1])[1].tobytes())
        except OSError as fault:  # a full disk must not leave the arm in mid-skill
            logging.getLogger(__name__).warning("exchange %s with the policy is not kept: %s", stem, fault)

    def _write(self, name: str, content: bytes) -> None:
        while self._files and self._bytes + len(content) > self._max_bytes:
            oldest, size = self._files.popleft()
            self._bytes -= size
            oldest.unlink(missing_ok=True)
        if len(content) <= self._max_bytes:
            (self._folder / name).write_bytes(content)
            self._files.append((self._folder / name, len(content)))
            self._bytes += len(content)
