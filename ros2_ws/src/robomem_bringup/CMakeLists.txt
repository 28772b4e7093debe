cmake_minimum_required(VERSION 3.22)
project(robomem_bringup NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

ament_python_install_package(${PROJECT_NAME})

# Resolve links first: this folder may be linked into another workspace.
file(REAL_PATH "${PROJECT_SOURCE_DIR}" package_dir)
cmake_path(SET root NORMALIZE "${package_dir}/../../..")
install(DIRECTORY "${root}launch" "${root}config" DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

# apt's `ros2` and `rqt` run the system's Python, whatever venv is active, and import robomem there.
# So the workspace's set-up scripts add the venv's packages to PYTHONPATH, with the folders that its .pth files name.
execute_process(
  COMMAND python3 -c [[
import pydantic, sys
for folder in sys.path:
    if sys.prefix != sys.base_prefix and folder.startswith(sys.prefix + "/"):
        print(f"append-non-duplicate;PYTHONPATH;{folder}")
]]
  OUTPUT_VARIABLE venv_path_hooks OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed ERROR_QUIET)
if(failed)
  message(FATAL_ERROR
    "python3 lacks robomem's dependencies: activate the venv that has requirements/system-ros.txt, and build again")
endif()
ament_environment_hooks(env-hooks/venv.dsv.in)

ament_package()
