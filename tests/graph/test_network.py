"""What leaves the machine, counted on the one interface of a network namespace."""

import os
import subprocess

import pytest

from rig import panda
from stack import Command

pytestmark = pytest.mark.graph

# Without IPv6 the kernel itself sends nothing.
SET_UP = """
set -e
ip link set lo up
echo 1 > /proc/sys/net/ipv6/conf/default/disable_ipv6 || true
ip link add outside type veth peer name far
ip address add 192.0.2.1/24 dev outside
ip link set far up
ip link set outside up
ip route add default dev outside
"""
COUNT = "awk '/outside:/ {print \"packets:\", $11}' /proc/net/dev"
ISOLATED = ("unshare", "--user", "--map-root-user", "--net", "sh", "-c")


@pytest.fixture(autouse=True)
def _namespaces():
    if subprocess.run(["env", *ISOLATED, SET_UP], capture_output=True).returncode:
        pytest.skip("needs `unshare`, `ip`, and leave to make a network namespace")


def packets_sent(folder, domain, script):
    hostile = {**os.environ, "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": "192.0.2.2"}
    with Command(folder, domain, *ISOLATED, f"{SET_UP}{script}\n{COUNT}", environment=hostile) as shell:
        assert shell.wait() == 0, shell.output
    return int(shell.output.rpartition("packets:")[2])


def test_a_demo_sends_nothing(tmp_path, domain, one_block):
    assert packets_sent(tmp_path, domain, f"robomem demo --scenario '{one_block}'") == 0


@pytest.mark.parametrize("network", ["localhost", "subnet"])
def test_a_stack_and_its_client_send_only_if_the_config_says_so(tmp_path, domain, network):
    panda(network=network).save(tmp_path / "robot.yaml")
    script = """
    timeout 100 robomem up --config robot.yaml --composed > up.txt & up=$!
    until grep -q 'is up' up.txt; do kill -0 $up; sleep 0.1; done
    env -u ROS_AUTOMATIC_DISCOVERY_RANGE robomem review
    kill $up; wait $up || true
    """
    assert (packets_sent(tmp_path, domain, script) > 0) == (network == "subnet")
