# An SO-101 in the MuJoCo world. "Small arms" in docs/real-arms.md says what to change for a real one.
# Clone github.com/TheRobotStudio/SO-ARM100, and set the environment variable SO_ARM100 to that folder.
robot:
  urdf: $SO_ARM100/Simulation/SO101/so101_new_calib.urdf
  tool_link: gripper_frame_link  # on the fixed jaw's pad
  tool_offset: {position: [0.0, 0.0, 0.0], orientation: [0.0, 0.0, 0.7071, 0.7071]}  # its jaw opens along x
  joints: [shoulder_pan, shoulder_lift, elbow_flex, wrist_flex, wrist_roll]
  home: [0.0, -0.85, 0.45, 1.5, -1.62]
  joint_states_topic: /joint_states
  trajectory_action: /joint_trajectory_controller/follow_joint_trajectory
  gripper:
    joint: gripper
    action: /gripper_controller/gripper_cmd
    action_type: parallel_gripper_command
    closed_position: -0.174
    open_position: 0.64  # further open, the jaw's tip swings up too far to grip
    open_width_m: 0.06
    fingertip_m: 0.007
    fixed_finger: -y
    finger_length_m: 0.055
    palm_m: [0.05, 0.075]
  workspace: {min: [0.08, -0.28, 0.0], max: [0.34, 0.28, 0.25]}
  speed_fraction: 0.2  # this URDF's limits are 10 rad/s
  approach_speed_m_s: 0.2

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
