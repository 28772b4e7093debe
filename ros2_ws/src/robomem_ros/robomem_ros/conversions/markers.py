"""Converts entities to RViz markers. Containers and covers are translucent, to show what they hide."""

import math
from collections.abc import Iterable

from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from robomem.records import Entity
from robomem.volumes import is_hollow

_RGB = {
    "red": (0.85, 0.15, 0.15),
    "green": (0.15, 0.65, 0.2),
    "blue": (0.15, 0.3, 0.85),
    "yellow": (0.9, 0.8, 0.1),
    "orange": (0.95, 0.5, 0.1),
    "purple": (0.55, 0.2, 0.7),
    "white": (0.95, 0.95, 0.95),
    "black": (0.1, 0.1, 0.1),
    "grey": (0.5, 0.5, 0.5),
}
_TEXT_M = 0.018


def markers_for(entities: Iterable[Entity], header: Header) -> MarkerArray:
    """Return a body and a label for each entity. Its state is their namespace, which RViz can hide."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for entity in entities:
        (x, y, z), (along, across, up), seen = entity.position, entity.size, entity.state == "visible"
        red, green, blue = _RGB.get(entity.color, _RGB["grey"])
        turn = Quaternion(z=math.sin(entity.yaw / 2), w=math.cos(entity.yaw / 2))
        holds = is_hollow(entity) or entity.shape == "cup"
        caption = entity.entity_id if seen else f"{entity.entity_id}:{entity.state}"
        body = Marker(
            type=Marker.CYLINDER if entity.is_round else Marker.CUBE,
            pose=Pose(position=Point(x=x, y=y, z=z + up / 2), orientation=turn),
            scale=Vector3(x=along, y=across, z=max(up, 0.001)),
            color=ColorRGBA(r=red, g=green, b=blue, a=0.4 if holds else 1.0 if seen else 0.7),
        )
        label = Marker(
            type=Marker.TEXT_VIEW_FACING,
            pose=Pose(position=Point(x=x, y=y, z=entity.top_m + _TEXT_M * (1 if seen else 4))),
            scale=Vector3(z=_TEXT_M),
            color=ColorRGBA(r=1.0, g=1.0, b=float(seen), a=1.0),
            text="\n".join(filter(None, (entity.name, caption))),
        )
        for marker in (body, label):
            marker.header, marker.ns, marker.id = header, entity.state, len(markers)
            markers.append(marker)
    return MarkerArray(markers=markers)
