"""A demonstration's topic that discovery is slow to find, or that is not there."""

import threading

import pytest
from sensor_msgs.msg import Image
from std_msgs.msg import String

from rig import panda
from robomem.config import SimulationConfig
from robomem.errors import RobomemError
from robomem_ros.clients.demonstration import DemonstrationClient, DemonstrationSource
from stack import bystander, running, until

pytestmark = pytest.mark.graph
LATE_S = 4  # Fast DDS announces a process every 3 s


@pytest.mark.heavy
def test_a_topic_is_waited_for_as_long_as_the_stack_is(tmp_path):
    config = panda().but(simulation=SimulationConfig(clock="stepped", scenario="revise"))
    with running(config, tmp_path) as (client, _, domain), bystander(domain) as (phone, spin):
        phone.create_publisher(String, "/phone/caption", 10)
        with DemonstrationClient(domain=domain, timeout_s=0.5) as hasty:
            for topic in ("/phone/image", "/phone/caption"):
                with pytest.raises(RobomemError, match=f"{topic} is no file, and no images"):
                    hasty.start_with(DemonstrationSource(topic=topic), "Copy.")
        assert client.task.status == "idle"

        with DemonstrationClient(domain=domain, timeout_s=30) as patient:
            late = threading.Timer(LATE_S, phone.create_publisher, (Image, "/phone/image", 10))
            late.start()
            try:
                rollout_id = patient.start_with(DemonstrationSource(topic="/phone/image"), "Copy.")
            finally:
                late.join()
            assert (patient.task.rollout_id, patient.task.status) == (rollout_id, "watching")
        until(lambda: phone.count_subscribers("/phone/image"), "the stack to take the topic", spin)
