# ROS parameters for MoveIt, for the Panda of panda_sim.yaml. Give the file as executor.moveit.parameters.
# For another arm, take the three robot_description_ parts from its MoveIt package. robomem supplies the URDF.
/**:
  ros__parameters:
    # The text of the SRDF. Its group must have exactly robot.joints.
    robot_description_semantic: |
      <robot name="panda">
        <group name="manipulator"><chain base_link="panda_link0" tip_link="panda_hand_tcp"/></group>
        <disable_collisions link1="panda_link0" link2="panda_link1" reason="Adjacent"/>
        <disable_collisions link1="panda_link1" link2="panda_link2" reason="Adjacent"/>
        <disable_collisions link1="panda_link2" link2="panda_link3" reason="Adjacent"/>
        <disable_collisions link1="panda_link3" link2="panda_link4" reason="Adjacent"/>
        <disable_collisions link1="panda_link4" link2="panda_link5" reason="Adjacent"/>
        <disable_collisions link1="panda_link5" link2="panda_link6" reason="Adjacent"/>
        <disable_collisions link1="panda_link6" link2="panda_link7" reason="Adjacent"/>
        <disable_collisions link1="panda_link7" link2="panda_hand" reason="Adjacent"/>
        <disable_collisions link1="panda_hand" link2="panda_leftfinger" reason="Adjacent"/>
        <disable_collisions link1="panda_hand" link2="panda_rightfinger" reason="Adjacent"/>
        <disable_collisions link1="panda_leftfinger" link2="panda_rightfinger" reason="Default"/>
      </robot>

    # The package's kinematics.yaml.
    robot_description_kinematics:
      manipulator:
        kinematics_solver: kdl_kinematics_plugin/KDLKinematicsPlugin
        kinematics_solver_timeout: 0.05

    # The package's joint_limits.yaml. A URDF has no accelerations, and without them every plan fails.
    robot_description_planning:
      joint_limits:
        panda_joint1: {has_acceleration_limits: true, max_acceleration: 7.5}
        panda_joint2: {has_acceleration_limits: true, max_acceleration: 7.5}
        panda_joint3: {has_acceleration_limits: true, max_acceleration: 7.5}
        panda_joint4: {has_acceleration_limits: true, max_acceleration: 7.5}
        panda_joint5: {has_acceleration_limits: true, max_acceleration: 7.5}
        panda_joint6: {has_acceleration_limits: true, max_acceleration: 7.5}
        panda_joint7: {has_acceleration_limits: true, max_acceleration: 7.5}

    planning_pipelines:
      pipeline_names: [ompl]
    plan_request_params:
      planning_pipeline: ompl
    ompl:
      planning_plugins: [ompl_interface/OMPLPlanner]
      manipulator: {longest_valid_segment_fraction: 0.002}  # the default misses thin things
      request_adapters:
        - default_planning_request_adapters/ResolveConstraintFrames
        - default_planning_request_adapters/ValidateWorkspaceBounds
        - default_planning_request_adapters/CheckStartStateBounds
        - default_planning_request_adapters/CheckStartStateCollision
      response_adapters:
        - default_planning_response_adapters/AddTimeOptimalParameterization
        - default_planning_response_adapters/ValidateSolution
