"""A stepped world and the executor wait for each other, so a lost command must come again."""

import numpy as np
import pytest
from trajectory_msgs.msg import JointTrajectory

from rig import panda
from robomem.execution.trajectory import hold
from robomem_eval.benchmarks.driver import DriverNode
from robomem_ros.drivers.arms.driver import RosDriver
from robomem_ros.names import RELIABLE, world_topics
from stack import until

pytestmark = pytest.mark.graph


def test_a_segment_that_a_stepped_world_does_not_run_is_sent_again_unchanged(domain):
    node, heard = DriverNode(panda(), domain), []
    try:
        driver, topic = RosDriver(node), node.driver_topic(world_topics(node.config.robot)[0])
        node.create_subscription(JointTrajectory, topic, heard.append, RELIABLE)
        driver.move(hold(np.array(node.config.robot.home), 0.4), 5 * 10**9)
        until(lambda: len(heard) > 1, "the repeat", lambda: (driver.wait(), node._spin_for(0.01)))
    finally:
        node.close()
    assert heard[0] == heard[1]
    assert heard[0].header.stamp.sec == 5
