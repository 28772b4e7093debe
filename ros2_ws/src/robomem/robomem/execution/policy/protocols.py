"""Opens the client that a mapping calls for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from robomem.config.policy import PolicyMapping
from robomem.execution.policy.client import PolicyClient
from robomem.execution.policy.connection import PolicyConnection
from robomem.execution.policy.g05 import G05Client
from robomem.execution.policy.openpi import OpenpiClient

_CLIENTS: dict[str, type[PolicyClient]] = {"openpi": OpenpiClient, "g05": G05Client}


@contextmanager
def open_client(
    url: str, mapping: PolicyMapping, raise_if_interrupted: Callable[[], None] = lambda: None
) -> Iterator[PolicyClient]:
    kind = _CLIENTS[mapping.protocol]
    with PolicyConnection(
        url, bytes_keys=kind.bytes_keys, raise_if_interrupted=raise_if_interrupted
    ) as connection:
        yield kind(connection, mapping)
