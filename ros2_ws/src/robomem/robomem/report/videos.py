"""The videos that a page plays: inside it while they are small, and else from their own files."""

import os
from base64 import b64encode
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import quote

from robomem.recording.video_stamps import STAMPS_SUFFIX, TILE_SIZE, VIDEOS, read_stamps, rollout_of

MAX_BYTES = 20_000_000


def videos(folder: Path, rollout_ids: Collection[str], page: Path) -> list[dict[str, Any]]:
    """Return the run's own videos, and those of these rollouts."""
    owners = dict.fromkeys(folder.glob("*.mp4"), "")
    for path in (folder / VIDEOS).glob("*.mp4"):
        if owner := rollout_of(path, rollout_ids):
            owners[path] = owner
    found, room = [], MAX_BYTES
    for path in sorted(owners, key=lambda path: -path.stat().st_mtime_ns):
        if not path.with_suffix(STAMPS_SUFFIX).exists():
            continue
        stamps, is_inside = read_stamps(path), path.stat().st_size <= room
        room -= path.stat().st_size * is_inside
        found.append(
            {
                "rollout": owners[path],
                "cameras": stamps.cameras,
                "tile": TILE_SIZE,
                "stretches": [(video_ms, stamp_ns // 1_000_000) for video_ms, stamp_ns in stamps.stretches],
                "mp4": b64encode(path.read_bytes()).decode() if is_inside else "",
                "url": "" if is_inside else f"./{quote(os.path.relpath(path, page.parent))}",
            }
        )
    return found
