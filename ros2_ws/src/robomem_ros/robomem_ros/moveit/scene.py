"""Converts obstacles to a diff of MoveIt's planning scene. What the user has put there stays."""

from collections.abc import Sequence

from geometry_msgs.msg import Pose
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject, PlanningScene
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header

from robomem.execution.obstacles import CollisionShape, Obstacles
from robomem.robot.transforms import to_pose
from robomem_ros.conversions.records import to_message
from robomem_ros.moveit.frames import RobotFrames

# All that stands is one object, so adding it again replaces it, whichever process has restarted.
_STANDING, _HELD = "robomem", "robomem_held"


def scene_change(obstacles: Obstacles, frames: RobotFrames) -> PlanningScene:
    scene = PlanningScene(is_diff=True)
    scene.robot_state.is_diff = True
    scene.world.collision_objects = [_object(_STANDING, frames.base, obstacles.standing)]
    held = obstacles.held or obstacles.standing[0]  # MoveIt objects to removing what it does not have
    in_link = CollisionShape(frames.tool_to_link @ held.centre, held.size, held.round)
    scene.robot_state.attached_collision_objects = [
        AttachedCollisionObject(
            link_name=frames.link, object=_object(_HELD, frames.link, [in_link]), touch_links=frames.hand
        )
    ]
    if not obstacles.held:  # detaching leaves it in the world, so it is removed twice
        removal = CollisionObject(id=_HELD, operation=CollisionObject.REMOVE)
        scene.robot_state.attached_collision_objects.append(AttachedCollisionObject(object=removal))
        scene.world.collision_objects.append(removal)
    return scene


def _object(name: str, frame: str, solids: Sequence[CollisionShape]) -> CollisionObject:
    return CollisionObject(
        header=Header(frame_id=frame),
        id=name,
        operation=CollisionObject.ADD,
        primitives=[_primitive(solid) for solid in solids],
        primitive_poses=[to_message(Pose, to_pose(solid.centre)) for solid in solids],
    )


def _primitive(solid: CollisionShape) -> SolidPrimitive:
    if solid.round:
        return SolidPrimitive(type=SolidPrimitive.CYLINDER, dimensions=[solid.size[2], solid.size[0] / 2])
    return SolidPrimitive(type=SolidPrimitive.BOX, dimensions=solid.size)
