# The right arm of a Galaxea R1 Lite, under G0.5. Never run on hardware: read docs/real-arms.md first.
# The base frame is that arm's own, so the chassis and the torso must stand still, with the torso upright.
# Every pose and the workspace are examples: measure yours.
robot:
  urdf: package://a1x/urdf/a1x.urdf  # A1X/ in github.com/userguide-galaxea/URDF
  tool_link: gripper_link
  tool_offset: {position: [0.045, 0.0, 0.0], orientation: [0.7071, 0.0, 0.7071, 0.0]}  # its hand points along x
  joints: [arm_joint1, arm_joint2, arm_joint3, arm_joint4, arm_joint5, arm_joint6]
  home: [0.0, 1.2, -1.0, 1.2, 0.0, 0.0]
  joint_states_topic: /hdas/feedback_arm_right
  joint_states_by_order: true
  target_topic: /motion_target/target_joint_state_arm_right
  gripper:
    joint: gripper_finger_joint1
    joint_states_topic: /hdas/feedback_gripper_right
    target_topic: /motion_target/target_position_gripper_right
    driver_scale: 2000  # the driver counts from 0 to 100
    closed_position: 0.0
    open_position: 0.05
    open_width_m: 0.1
    fingertip_m: 0.03
  workspace: {min: [0.05, -0.35, -0.1], max: [0.6, 0.45, 0.45]}
  speed_fraction: 0.05  # this URDF's limits are the motors', 10 rad/s and more
  stale_after_s: 1.0

cameras:
  - name: head
    color_topic: /hdas/camera_head/left_raw/image_raw_color/compressed
    depth_topic: /hdas/camera_head/depth/depth_registered
    info_topic: /calib/head_left/camera_info
    max_skew_s: 0.1
    pose: {position: [0.0, 0.3, 0.45], orientation: [-0.653, 0.653, -0.271, 0.271]}
  - name: right_wrist
    color_topic: /hdas/camera_wrist_right/color/image_raw/compressed
    depth_topic: /hdas/camera_wrist_right/aligned_depth_to_color/image_raw
    info_topic: /hdas/camera_wrist_right/color/camera_info
    max_skew_s: 0.1
    link: gripper_link
    pose: {position: [-0.05, 0.0, 0.07], orientation: [-0.579, 0.579, -0.406, 0.406]}
  - name: left_wrist  # for the policy alone: without depth, its pose does not matter
    color_topic: /hdas/camera_wrist_left/color/image_raw/compressed
    info_topic: /hdas/camera_wrist_left/color/camera_info
    max_skew_s: 0.1
    pose: {position: [0.2, 0.6, 0.2], orientation: [-0.579, 0.579, -0.406, 0.406]}

executor:
  kind: g05

policy:
  url: ws://127.0.0.1:8765
  mapping:
    preset: r1_lite
    cameras: {head_rgb: head, right_wrist_rgb: right_wrist, left_wrist_rgb: left_wrist}

supervisor:
  approve_each_skill: true
