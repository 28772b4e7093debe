# robomem on a full ROS 2 Jazzy, with MoveIt and rqt. From the repository's root:
#   docker build -f docker/Dockerfile -t robomem .
FROM ros:jazzy

SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /opt/robomem

# ROS's apt repository keeps only the newest version of each package, so none can be pinned.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends \
      libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri python3-venv \
      ros-jazzy-control-msgs ros-jazzy-cv-bridge ros-jazzy-moveit ros-jazzy-moveit-py \
      ros-jazzy-robotiq-description ros-jazzy-ur-description \
      ros-jazzy-rqt-gui ros-jazzy-rqt-gui-py ros-jazzy-rqt-image-view ros-jazzy-rviz2 \
    && rm -rf /var/lib/apt/lists/*

COPY requirements/system-ros.txt ./
RUN python3 -m venv --system-site-packages venv && venv/bin/pip install --no-cache-dir -r system-ros.txt

COPY . src/robomem
# hadolint ignore=SC1091
RUN apt-get update && rosdep update --rosdistro jazzy \
    && source /opt/ros/jazzy/setup.bash && rosdep install --from-paths src --ignore-src -y \
    && source venv/bin/activate && python -m colcon build --base-paths src \
    && rm -rf build log /var/lib/apt/lists/*

COPY docker/entrypoint /entrypoint
WORKDIR /data
ENTRYPOINT ["/entrypoint"]
CMD ["robomem", "demo"]
