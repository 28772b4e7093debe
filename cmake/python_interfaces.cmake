# Builds an interface package against the ROS wheels, for Python alone and quickly.
# Pass it as -DCMAKE_PROJECT_INCLUDE.
include("${CMAKE_CURRENT_LIST_DIR}/ros_wheels.cmake")
if(NOT PROJECT_NAME MATCHES "_interfaces$")
  return()
endif()

# rclpy loads only the C type supports, and the C++ ones take most of the build's time.
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "^[a-z_]+_cpp:")

# ament's own version walks each path in CMake script: a third of the time to configure.
function(normalize_path variable path)
  cmake_path(NORMAL_PATH path)
  string(REGEX REPLACE "(.)/$" "\\1" path "${path}")
  set(${variable} "${path}" PARENT_SCOPE)
endfunction()

# Generated files are small and their headers large, so each library compiles as one unit.
# Type descriptions cannot join: they all use the same static names.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
function(compile_type_descriptions_apart)
  get_target_property(sources ${PROJECT_NAME}__rosidl_generator_c SOURCES)
  list(FILTER sources INCLUDE REGEX "__description[.]c$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
cmake_language(DEFER CALL compile_type_descriptions_apart)

# No optimisation: this code only calls CPython, Fast CDR and memcpy, field by field.
add_compile_options(-O0 -DNDEBUG)
