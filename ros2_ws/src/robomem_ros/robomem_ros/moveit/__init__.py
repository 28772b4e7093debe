"""MoveIt as the executor's motion planner. Importing a module here needs moveit_msgs."""

from robomem_ros.packages import require

require("moveit_msgs.msg", "the MoveIt back end (or set `executor: {kind: direct}`)")
