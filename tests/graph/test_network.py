"""What leaves the machine, counted on the one interface of a network namespace."""

import os
import subprocess

import pytest

from rig import panda
from robomem_ros.launching import graph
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


@pytest.mark.heavy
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


TWO_HOSTS = """
set -e
ip link set lo up
unshare --net --ipc --uts sleep 280 & far=$!
trap 'kill $far $nodes' EXIT
until [ "$(readlink /proc/$far/ns/net)" != "$(readlink /proc/$$/ns/net)" ]; do sleep 0.1; done
there="nsenter -t $far --net --ipc --uts"
ip link add here type veth peer name there netns $far
ip address add 192.0.2.1/24 dev here; ip link set here up; ip route add default dev here
$there sh -c 'ip link set lo up; ip address add 192.0.2.2/24 dev there; ip link set there up
              ip route add default dev there'
python -m robomem_sim --config config.yaml --scenario "$1" & nodes=$!
python -m robomem_ros camera observer supervisor executor --config config.yaml 2> arm.log & nodes="$nodes $!"
$there python -m robomem_ros memory planner --config config.yaml 2> far.log & nodes="$nodes $!"
export ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET
until robomem review > /dev/null; do kill -0 $nodes; done
robomem do 'Put the red block in the bowl.' & task=$!
until grep -q 'Begins to pick' far.log; do kill -0 $task; sleep 0.1; done
$there ip address del 192.0.2.2/24 dev there
sleep 8
python joints.py
$there sh -c 'ip address add 192.0.2.2/24 dev there; ip route add default dev there'
wait $task
"""
JOINTS = """
import numpy, rclpy
from sensor_msgs.msg import JointState
rclpy.init(args=["--ros-args", "--disable-external-lib-logs"])
node, heard = rclpy.create_node("joints"), []
node.create_subscription(JointState, "/robomem/sim/joint_states", lambda m: heard.append(m.position), 10)
while len(heard) < 40:
    rclpy.spin_once(node)
assert numpy.ptp(heard, axis=0).max() < 0.005, "the arm moves without its memory"
"""


@pytest.mark.heavy
def test_the_arm_holds_while_the_host_of_its_memory_is_cut_off(tmp_path, domain, one_block):
    config = panda(network="subnet")
    graph.describe(config.but(simulation=config.simulation.but(clock="paced")), tmp_path)
    (tmp_path / "joints.py").write_text(JOINTS)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("FAST")}
    with Command(tmp_path, domain, *ISOLATED, TWO_HOSTS, "sh", one_block, environment=environment) as shell:
        assert shell.wait() == 0, shell.output
    assert "repair" in shell.output
    assert "does not answer" in (tmp_path / "arm.log").read_text()
