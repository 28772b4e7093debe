<?xml version="1.0"?>
<package format="3">
  <name>robomem</name>
  <version>0.1.0</version>
  <description>The robomem library: memory, perception, planning, supervision and execution, free of ROS.</description>
  <maintainer email="maintainers@robomem.invalid">robomem maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- Python dependencies come from pip: requirements/system-ros.txt. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
