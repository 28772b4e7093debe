"""Opens the client that a mapping calls for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from robomem.config.policy import PolicyMapping
from robomem.execution.policy.client import Client
from robomem.execution.policy.g05 import G05Client
from robomem.execution.policy.link import Link
from robomem.execution.policy.openpi import OpenpiClient

_CLIENTS: dict[str, type[Client]] = {"openpi": OpenpiClient, "g05": G05Client}


@contextmanager
def open_client(
    url: str, mapping: PolicyMapping, raise_if_interrupted: Callable[[], None] = lambda: None
) -> Iterator[Client]:
    kind = _CLIENTS[mapping.protocol]
    with Link(url, bytes_keys=kind.bytes_keys, raise_if_interrupted=raise_if_interrupted) as link:
        yield kind(link, mapping)
