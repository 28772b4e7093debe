"""ROS packages that no wheel has, for the tests that can use them.

ROBOMEM_TEST_OVERLAY lists ament prefixes, separated by colons, in which such packages were built.
"""

import ctypes
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest


def environment_with(*modules):
    """The environment for a child process that can import them all. Skips the test if there is none."""
    environment = dict(os.environ)
    for name, patterns in {
        "PATH": ["bin"],
        "LD_LIBRARY_PATH": ["lib"],
        "PYTHONPATH": ["python", "lib/python*/site-packages"],
    }.items():
        environment[name] = ":".join(filter(None, [*_in_overlay(*patterns), environment.get(name)]))
    environment["AMENT_PREFIX_PATH"] = ":".join(
        [*map(str, _prefixes()), environment.get("AMENT_PREFIX_PATH", sys.prefix)]
    )
    probe = subprocess.run(
        [sys.executable, "-c", f"import {', '.join(modules)}"], env=environment, capture_output=True
    )
    if probe.returncode:
        pytest.skip(f"needs upstream's {', '.join(modules)}: list their prefixes in ROBOMEM_TEST_OVERLAY")
    return environment


def imported(module):
    """The module, in this process. Skips the test if there is none."""
    _load_overlay()
    reason = f"needs upstream's {module}: list its prefix in ROBOMEM_TEST_OVERLAY"
    return pytest.importorskip(module, reason=reason, exc_type=ModuleNotFoundError)


@cache
def _load_overlay():
    """It is too late for LD_LIBRARY_PATH, but a library that is loaded already is found by its name."""
    import rclpy  # noqa: F401  (its own libraries come first)

    sys.path += _in_overlay("python", "lib/python*/site-packages")
    waiting = _in_overlay("lib/*.so")
    for _ in range(len(waiting)):  # a round for each, as they need one another
        for library in list(waiting):
            with suppress(OSError):
                ctypes.CDLL(library)
                waiting.remove(library)


def _in_overlay(*patterns):
    return [str(path) for prefix in _prefixes() for pattern in patterns for path in prefix.glob(pattern)]


def _prefixes():
    return [Path(prefix) for prefix in os.environ.get("ROBOMEM_TEST_OVERLAY", "").split(":") if prefix]
