# A Franka FR3 with its hand and a RealSense. Never run on hardware: read docs/real-arms.md first.
# Start first: ros2 launch franka_fr3_moveit_config moveit.launch.py robot_ip:=...
# Its fr3_arm_controller needs `interpolate_from_desired_state: true`, or the arm judders.
robot:
  urdf_topic: /robot_description
  tool_link: fr3_hand_tcp
  joints: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
  home: [0.0, -0.785, 0.0, -2.2, 0.0, 1.415, 0.785]
  joint_states_topic: /joint_states
  trajectory_action: /fr3_arm_controller/follow_joint_trajectory
  gripper:
    joint: fr3_finger_joint1
    joint_states_topic: /franka_gripper/joint_states
    action: /franka_gripper/gripper_action
    action_type: franka
    closed_position: 0.0
    open_position: 0.04
    open_width_m: 0.08
    fingertip_m: 0.0095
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
  moveit: {group: fr3_arm}

supervisor:
  approve_each_skill: true

# To pick and place with π0.5, add a wrist camera as the second camera (docs/policies.md), and:
#   executor: {kind: moveit, moveit: {group: fr3_arm}, skills: {pick: openpi, place: openpi, instruct: openpi}}
#   policy: {url: "ws://127.0.0.1:8000", mapping: droid}
