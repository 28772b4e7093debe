# Builds as a ROS user does, and runs the tests that the wheels must skip.
name: ros
on: [push, pull_request]
permissions: {contents: read}

jobs:
  jazzy:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container: {image: "ros:jazzy", options: --shm-size 1g}
    defaults:
      run: {shell: bash}
    steps:
      - uses: actions/checkout@v4
        with: {path: src/robomem}
      - name: Install
        run: |
          apt-get update
          apt-get install -y libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri python3-venv \
            ros-jazzy-control-msgs ros-jazzy-cv-bridge ros-jazzy-moveit-msgs ros-jazzy-tf2-ros-py
          rosdep update --rosdistro jazzy
          rosdep install --from-paths src --ignore-src --rosdistro jazzy -y
          python3 -m venv --system-site-packages .venv
          .venv/bin/pip install -r src/robomem/requirements/system-ros.txt \
            hypothesis "pytest>=8,<9" pytest-timeout selenium
      - name: Build
        run: |
          source /opt/ros/jazzy/setup.bash
          source .venv/bin/activate
          python -m colcon build --base-paths src
      - name: Test
        run: |
          source .venv/bin/activate
          source install/setup.bash
          export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
          cd src/robomem
          python -m pytest -p pytest_timeout -rs tests/arms tests/frames tests/graph tests/interfaces tests/seeing
