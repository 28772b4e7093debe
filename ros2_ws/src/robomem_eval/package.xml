<?xml version="1.0"?>
<package format="3">
  <name>robomem_eval</name>
  <version>0.1.0</version>
  <description>Runs and scores robomem episodes.</description>
  <maintainer email="maintainers@robomem.invalid">robomem maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>rclpy</exec_depend>
  <exec_depend>robomem</exec_depend>
  <exec_depend>robomem_bringup</exec_depend>
  <exec_depend>robomem_interfaces</exec_depend>
  <exec_depend>robomem_internal_interfaces</exec_depend>
  <exec_depend>robomem_ros</exec_depend>
  <exec_depend>robomem_sim</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
