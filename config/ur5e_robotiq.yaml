# A UR5e with a Robotiq 2F-85 and a RealSense. Never run on hardware: read docs/real-arms.md first.
# Start first: ur_robot_driver and MoveIt, with a URDF that has the gripper, and the gripper's controller.
# Its scaled_joint_trajectory_controller needs `interpolate_from_desired_state: true`, or the arm judders.
robot:
  urdf_topic: /robot_description  # positions are in its root link, not in UR's `base`, which is turned by 180°
  tool_link: robotiq_85_base_link
  tool_offset: {position: [0.0, 0.0, 0.145], orientation: [0.0, 0.0, -0.7071, 0.7071]}  # its fingers open along x
  joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
  home: [-0.386, -1.899, 1.242, -0.913, -1.571, -0.386]
  joint_states_topic: /joint_states
  trajectory_action: /scaled_joint_trajectory_controller/follow_joint_trajectory
  gripper:
    joint: robotiq_85_left_knuckle_joint
    action: /robotiq_gripper_controller/gripper_cmd
    action_type: parallel_gripper_command  # gripper_command, with the older controller
    closed_position: 0.79
    open_position: 0.0
    open_width_m: 0.085
    fingertip_m: 0.018  # when shut, where the fingers reach furthest
  workspace: {min: [0.2, -0.45, 0.0], max: [0.75, 0.45, 0.7]}  # its floor is your table
  speed_fraction: 0.15
  stale_after_s: 1.0

cameras:
  # export FASTRTPS_DEFAULT_PROFILES_FILE=$(robomem dds-profile)
  # ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true enable_sync:=true
  - name: front
    color_topic: /camera/camera/color/image_raw
    depth_topic: /camera/camera/aligned_depth_to_color/image_raw
    info_topic: /camera/camera/color/camera_info
    tf: true  # or a `pose` from `robomem calibrate` (docs/calibration.md)

executor:
  kind: moveit
  moveit: {group: ur_manipulator}

supervisor:
  approve_each_skill: true
