<?xml version="1.0"?>
<package format="3">
  <name>robomem_bringup</name>
  <version>0.1.0</version>
  <description>robomem's launch files and robot configurations.</description>
  <maintainer email="maintainers@robomem.invalid">robomem maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>

  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>robomem_ros</exec_depend>
  <exec_depend>robomem_sim</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
