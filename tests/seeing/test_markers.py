"""What RViz is shown."""

import math

from std_msgs.msg import Header

from rig import Rig
from robomem.records import Entity
from robomem_ros.conversions.markers import markers_for


def test_a_name_is_shown_above_the_id():
    mug = Entity(entity_id="object_1", shape="object", name="mug")
    assert markers_for([mug], Header()).markers[-1].text == "mug\nobject_1"


def test_a_hidden_block_is_marked_where_it_is_after_the_shuffle(tmp_path):
    with Rig(tmp_path, "shell-game", seed=2) as rig:
        rig.start()
        markers = markers_for(rig.observer.entities, Header()).markers
        body, text = (marker for marker in markers if marker.ns == "hidden")
        assert text.text == "block_1:hidden"
        position = body.pose.position
        assert math.dist((position.x, position.y), rig.world.bodies()["block"].middle[:2]) < 0.02
        assert len({marker.id for marker in markers}) == len(markers)
