# A UR5 with a Franka hand on its flange, in the MuJoCo world. Every key is in docs/real-arms.md.
robot:
  urdf: package://example-robot-data/robots/ur_description/urdf/ur5_robot.urdf
  tool_link: panda_hand_tcp
  joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
  home: [-0.386, -1.899, 1.242, -0.913, -1.571, -1.957]
  joint_states_topic: joint_states
  trajectory_topic: arm_controller/joint_trajectory
  gripper:
    model:
      urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
      link: panda_hand
      mount_link: tool0
    joint: panda_finger_joint1
    trajectory_topic: gripper_controller/joint_trajectory
    closed_position: 0.0
    open_position: 0.04
    open_width_m: 0.08
    fingertip_m: 0.0095
  workspace: {min: [0.15, -0.5, 0.0], max: [0.82, 0.5, 0.7]}
  speed_fraction: 0.55
  approach_speed_m_s: 0.45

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

simulation:
  scenario: revise
  clock: paced
