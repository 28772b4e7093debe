<?xml version="1.0"?>
<package format="3">
  <name>robomem_cli</name>
  <version>0.1.0</version>
  <description>The robomem command.</description>
  <maintainer email="maintainers@robomem.invalid">robomem maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>robomem</exec_depend>
  <exec_depend>robomem_bringup</exec_depend>
  <exec_depend>robomem_eval</exec_depend>
  <exec_depend>robomem_ros</exec_depend>
  <exec_depend>robomem_rqt</exec_depend>
  <exec_depend>robomem_sim</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
