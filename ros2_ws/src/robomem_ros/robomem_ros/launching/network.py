"""Limits who can hear the stack: by default this host alone, and for an episode nobody else at all."""

import os
import random
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from robomem.errors import RobomemError

PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
PROFILE = Path(__file__).parents[1] / "fastdds.xml"
_WAYS_OUT = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY")
_DOMAINS = range(20, 101)  # the ports of higher ones are in Linux's ephemeral range
_PORTS_PROBED = 80  # a domain's multicast ports, and those of its first 35 participants


def restrict_discovery(network: str = "localhost") -> None:
    """Limit ROS discovery to `localhost` or the `subnet`, for this process and its children.

    It also sets robomem's DDS profile, unless the user has one. Call it before ROS is initialised.
    """
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = network.upper()
    os.environ.setdefault(PROFILE_VARIABLE, str(PROFILE))
    if network == "localhost":
        for name in _WAYS_OUT:
            os.environ.pop(name, None)


def users_domain() -> str:
    """Return ROS_DOMAIN_ID without leading zeros, so "" for domain 0."""
    return os.environ.get("ROS_DOMAIN_ID", "").strip().lstrip("0")


@contextmanager
def host_lock(name: str) -> Iterator[None]:
    """Hold a lock that this whole host shares. Raise `OSError` if another process has it.

    It is an abstract socket, which goes with its process and leaves no file.
    """
    with socket.socket(socket.AF_UNIX) as lock:
        lock.bind(f"\0robomem-{name}")
        yield


@contextmanager
def private_domain() -> Iterator[int]:
    """Reserve and yield a ROS domain that is not the user's, and that nothing on this host is in."""
    for name in (PROFILE_VARIABLE, "FASTDDS_DEFAULT_PROFILES_FILE"):  # a user's profile may name other hosts
        os.environ.pop(name, None)
    restrict_discovery()
    for domain in random.sample(_DOMAINS, len(_DOMAINS)):
        with ExitStack() as claim:
            try:
                claim.enter_context(host_lock(f"domain-{domain}"))
                for port in range(_PORTS_PROBED):
                    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
                        probe.bind(("127.0.0.1", 7400 + 250 * domain + port))
            except OSError:
                continue
            if str(domain) != users_domain():
                yield domain
                return
    raise RobomemError("no ROS domain on this host is free; run fewer episodes at once")
