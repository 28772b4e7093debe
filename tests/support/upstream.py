"""ROS packages that no wheel has, for the tests that can use them.

ROBOMEM_TEST_OVERLAY lists ament prefixes, separated by colons, in which such packages were built.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest


def environment_with(*modules):
    """The environment for a child process that can import them all. Skips the test if there is none."""
    prefixes = [Path(prefix) for prefix in os.environ.get("ROBOMEM_TEST_OVERLAY", "").split(":") if prefix]
    environment = dict(os.environ)
    for name, patterns in {
        "PATH": ["bin"],
        "LD_LIBRARY_PATH": ["lib"],
        "PYTHONPATH": ["python", "lib/python*/site-packages"],
    }.items():
        paths = [str(path) for prefix in prefixes for pattern in patterns for path in prefix.glob(pattern)]
        environment[name] = ":".join(filter(None, [*paths, environment.get(name)]))
    environment["AMENT_PREFIX_PATH"] = ":".join(
        [*map(str, prefixes), environment.get("AMENT_PREFIX_PATH", sys.prefix)]
    )
    probe = subprocess.run(
        [sys.executable, "-c", f"import {', '.join(modules)}"], env=environment, capture_output=True
    )
    if probe.returncode:
        pytest.skip(f"needs upstream's {', '.join(modules)}: list their prefixes in ROBOMEM_TEST_OVERLAY")
    return environment
