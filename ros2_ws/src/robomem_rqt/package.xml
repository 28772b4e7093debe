<?xml version="1.0"?>
<package format="3">
  <name>robomem_rqt</name>
  <version>0.1.0</version>
  <description>An rqt plugin that shows the memory and takes an operator's answers.</description>
  <maintainer email="maintainers@robomem.invalid">robomem maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>python3-pyqt5</exec_depend>
  <exec_depend>robomem</exec_depend>
  <exec_depend>robomem_ros</exec_depend>
  <exec_depend>rqt_gui</exec_depend>
  <exec_depend>rqt_gui_py</exec_depend>

  <export>
    <build_type>ament_python</build_type>
    <rqt_gui plugin="${prefix}/plugin.xml"/>
  </export>
</package>
