"""Loads transformers models, once for each process."""

import threading
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from robomem.errors import RobomemError

IN_USE = threading.Lock()  # held to load or run any of them
FAILURES = (ImportError, OSError, RuntimeError, ValueError)  # no weights, the wrong kind, or no memory


def require_transformers() -> None:
    if not (find_spec("transformers") and find_spec("torch")):
        raise RobomemError("a local model needs torch and transformers; see docs/perception.md")


@cache
def load(name: str, auto_class: str) -> tuple[Any, Any]:
    """The processor and the network, on a GPU if there is one."""
    torch, transformers = import_module("torch"), import_module("transformers")
    device, dtype = ("cuda", "auto") if torch.cuda.is_available() else ("cpu", torch.float32)
    network = getattr(transformers, auto_class).from_pretrained(name, dtype=dtype)
    return transformers.AutoProcessor.from_pretrained(name), network.to(device)


def failure_of(name: str, error: Exception) -> str:
    cause = str(error).strip().partition("\n")[0]
    return f"{name} cannot be run: {cause}"
