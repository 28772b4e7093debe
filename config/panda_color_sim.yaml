# The Panda of panda_sim.yaml, with cameras that measure no depth. See docs/color-only.md.
robot:
  urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
  tool_link: panda_hand_tcp
  joints: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
  home: [0.0, -0.785, 0.0, -2.2, 0.0, 1.415, 0.785]
  joint_states_topic: joint_states
  trajectory_topic: arm_controller/joint_trajectory
  gripper:
    joint: panda_finger_joint1
    trajectory_topic: gripper_controller/joint_trajectory
    closed_position: 0.0
    open_position: 0.04
    open_width_m: 0.08
    fingertip_m: 0.0095
  workspace: {min: [0.15, -0.5, 0.0], max: [0.82, 0.5, 0.7]}
  speed_fraction: 0.8
  approach_speed_m_s: 0.45

cameras:
  - name: front
    color_topic: front/color/image_raw
    info_topic: front/color/camera_info
    pose_topic: front/pose
  - name: wrist
    color_topic: wrist/color/image_raw
    info_topic: wrist/color/camera_info
    pose_topic: wrist/pose

simulation:
  scenario: revise
  clock: paced
