# Builds the whole workspace as one wheel, laid out as an ament prefix like the ROS wheels.
cmake_minimum_required(VERSION 3.22)
project(robomem NONE)

include(ExternalProject)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH root)
set(workspace "${root}/ros2_ws/src")
set(prefix "${SKBUILD_DATA_DIR}")
set(site_packages "${SKBUILD_PLATLIB_DIR}")

# Interface packages, in dependency order. Each is its own CMake project, as under colcon.
set(previous "")
foreach(package robomem_interfaces robomem_internal_interfaces)
  # Generators leave the output of a removed definition behind, so a new set of files gets a new tree.
  file(GLOB definitions CONFIGURE_DEPENDS RELATIVE "${workspace}/${package}"
    "${workspace}/${package}/msg/*" "${workspace}/${package}/srv/*" "${workspace}/${package}/action/*")
  set(tree "${PROJECT_BINARY_DIR}/${package}")
  if(NOT definitions STREQUAL "${${package}_DEFINITIONS}")
    file(REMOVE_RECURSE "${tree}")
    set(${package}_DEFINITIONS "${definitions}" CACHE INTERNAL "")
  endif()

  set(stage "${tree}/install")
  ExternalProject_Add(${package}
    SOURCE_DIR "${workspace}/${package}"
    PREFIX "${tree}"
    BINARY_DIR "${tree}/build"
    DEPENDS ${previous}
    BUILD_ALWAYS ON
    CMAKE_ARGS
      -Wno-dev
      -DBUILD_TESTING=OFF
      -DCMAKE_INSTALL_MESSAGE=NEVER
      "-DCMAKE_INSTALL_PREFIX=${stage}"
      "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
      "-DCMAKE_PREFIX_PATH=${previous_stage}"
      "-DCMAKE_PROJECT_INCLUDE=${PROJECT_SOURCE_DIR}/python_interfaces.cmake"
      -DPYTHON_INSTALL_DIR=python
      "-DPython3_EXECUTABLE=${Python3_EXECUTABLE}")
  set(previous ${package})
  set(previous_stage "${stage}")

  install(DIRECTORY "${stage}/python/${package}" DESTINATION "${site_packages}" PATTERN __pycache__ EXCLUDE)
  install(DIRECTORY "${stage}/lib" DESTINATION "${prefix}" USE_SOURCE_PERMISSIONS)
  # Set-up scripts and CMake exports hold paths of this build, and stay out.
  install(DIRECTORY "${stage}/share" DESTINATION "${prefix}"
    REGEX "/share/${package}/(cmake|environment|local_setup[.].*|package[.]dsv)$" EXCLUDE
    PATTERN parent_prefix_path EXCLUDE)
endforeach()

# Python packages. An editable install names their folders instead of copying them.
set(source_dirs "")
foreach(package robomem robomem_bringup robomem_cli robomem_eval robomem_ros robomem_rqt robomem_sim)
  string(APPEND source_dirs "${workspace}/${package}\n")
  if(NOT SKBUILD_STATE STREQUAL "editable")
    install(DIRECTORY "${workspace}/${package}/${package}" DESTINATION "${site_packages}"
      PATTERN __pycache__ EXCLUDE)
  endif()
  file(WRITE "${PROJECT_BINARY_DIR}/markers/${package}" "")
  install(FILES "${PROJECT_BINARY_DIR}/markers/${package}"
    DESTINATION "${prefix}/share/ament_index/resource_index/packages")
  install(FILES "${workspace}/${package}/package.xml" DESTINATION "${prefix}/share/${package}")
endforeach()

install(FILES "${workspace}/robomem_rqt/plugin.xml" DESTINATION "${prefix}/share/robomem_rqt")
install(DIRECTORY "${root}/launch" DESTINATION "${prefix}/share/robomem_bringup" PATTERN __pycache__ EXCLUDE)
if(SKBUILD_STATE STREQUAL "editable")
  file(WRITE "${PROJECT_BINARY_DIR}/robomem.pth" "${source_dirs}")
  install(FILES "${PROJECT_BINARY_DIR}/robomem.pth" DESTINATION "${site_packages}")
else()
  install(DIRECTORY "${root}/config" DESTINATION "${prefix}/share/robomem_bringup")
endif()

# `ros2 run` and launch_ros look for executables in lib/<package>/.
function(install_ros_executable package name)
  configure_file(ros_executable.in "${PROJECT_BINARY_DIR}/executables/${name}" @ONLY)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/executables/${name}" DESTINATION "${prefix}/lib/${package}")
endfunction()
install_ros_executable(robomem_ros nodes)
install_ros_executable(robomem_sim world)
