cmake_minimum_required(VERSION 3.22)
project(robomem_bringup NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

ament_python_install_package(${PROJECT_NAME})

# Resolve links first: this folder may be linked into another workspace.
file(REAL_PATH "${PROJECT_SOURCE_DIR}" package_dir)
cmake_path(SET root NORMALIZE "${package_dir}/../../..")
install(DIRECTORY "${root}launch" "${root}config" DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_package()
