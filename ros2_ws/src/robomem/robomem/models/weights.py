"""Loads transformers models, once for each process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from numpy.typing import NDArray

from robomem.errors import RobomemError

IN_USE = threading.Lock()  # held to load or run any of them
FAILURES = (ImportError, OSError, RuntimeError, ValueError)  # no weights, the wrong kind, or no memory


def require_transformers() -> None:
    if not (find_spec("transformers") and find_spec("torch")):
        raise RobomemError("a local model needs torch and transformers; see docs/perception.md")


@cache
def load(name: str, auto_class: str) -> tuple[Any, Any]:
    """The processor and the network, on a GPU if there is one."""
    # The processor comes first, so that a package that it lacks is named before the weights are downloaded.
    return import_module("transformers").AutoProcessor.from_pretrained(name), network(name, auto_class)


@cache
def network(name: str, model_class: str) -> Any:
    """Return the network alone, on a GPU if there is one. Some processors would need torchvision."""
    torch, transformers = import_module("torch"), import_module("transformers")
    device, dtype = ("cuda", "auto") if torch.cuda.is_available() else ("cpu", torch.float32)
    return getattr(transformers, model_class).from_pretrained(name, dtype=dtype).to(device)


@cache
def tokenizer(name: str) -> Any:
    """Return the model's tokenizer.json, which needs no SentencePiece."""
    return import_module("transformers").PreTrainedTokenizerFast.from_pretrained(name)


def tensor_for(loaded: Any, values: NDArray[Any]) -> Any:
    """Return the values as a tensor of the network's type, on its device."""
    return import_module("torch").as_tensor(values).to(loaded.device, loaded.dtype).contiguous()


@contextmanager
def running(name: str) -> Iterator[None]:
    """Hold the lock while a model is loaded or run, and turn its failure into one line."""
    try:
        with IN_USE, import_module("torch").inference_mode():
            yield
    except FAILURES as error:
        raise RobomemError(failure_of(name, error)) from error


def failure_of(name: str, error: Exception) -> str:
    cause = str(error).strip().partition("\n")[0]
    return f"{name} cannot be run: {cause}"
