# ManiSkill's Panda with a wrist camera. It serves every stock task and every task of RoboMME.
robot:
  urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
  tool_link: panda_hand_tcp
  joints: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
  home: [0.0, -0.2, 0.0, -2.42, 0.0, 2.22, 0.785] # low, as each step of drawing back counts
  joint_states_topic: joint_states
  trajectory_topic: arm_controller/joint_trajectory
  gripper:
    joint: panda_finger_joint1
    trajectory_topic: gripper_controller/joint_trajectory
    closed_position: 0.0
    open_position: 0.04
    open_width_m: 0.08
    fingertip_m: 0.0095
  attachments: # the wrist camera
    - {link: panda_hand, box: {min: [0.034, -0.05, 0.013], max: [0.058, 0.05, 0.034]}}
  workspace: {min: [0.2, -0.45, 0.0], max: [0.88, 0.45, 0.7]}
  speed_fraction: 0.8
  approach_speed_m_s: 0.6
  stale_after_s: 30 # a frame drawn on a busy CPU can take seconds

cameras:
  - name: front
    color_topic: front/color/image_raw
    depth_topic: front/depth/image_raw
    info_topic: front/color/camera_info
    pose_topic: front/pose
  - name: wrist
    color_topic: wrist/color/image_raw
    depth_topic: wrist/depth/image_raw
    info_topic: wrist/color/camera_info
    pose_topic: wrist/pose

planner:
  patience_s: 14 # these tables fill and change in the first seconds
  # LogLook's strides are 8, 2 and 8 steps, and this world shows every second step.
  skim_stride: 4
  inspect_stride: 1
  fixed_stride: 4

simulation:
  world: maniskill
  scenario: StackCube-v1
  clock: stepped
