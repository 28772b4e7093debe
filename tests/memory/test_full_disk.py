"""Runs `on_a_full_disk.py` with a small tmpfs, in a mount namespace of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def test_a_disk_with_no_byte_free(tmp_path):
    mount = 'mount -t tmpfs -o size=4m tmpfs "$0" && exec "$@"'
    mounted = ("unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path)
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"]).returncode:
        pytest.skip("this user may not mount a tmpfs")
    tests = (sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("on_a_full_disk.py"))
    environment = {**os.environ, "ROBOMEM_TEST_SMALL_DISK": str(tmp_path)}
    done = subprocess.run([*mounted, *tests], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
