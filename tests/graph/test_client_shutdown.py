"""A client outlasts its ROS context, which rqt ends on Ctrl-C."""

import pytest

from robomem.errors import PeerLostError
from robomem_ros.clients.view import ViewClient

pytestmark = pytest.mark.graph


def test_a_query_says_that_ros_has_ended_and_unsubscribing_is_harmless(domain):
    with ViewClient(domain=domain, timeout_s=0.1) as viewer:
        viewer._context.shutdown()
        with pytest.raises(PeerLostError, match="ROS has been shut down"):
            viewer.events()
    viewer.send_pictures_to(None)
