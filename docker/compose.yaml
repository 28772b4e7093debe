# From the repository's root, which each service sees as /data:
#   docker compose -f docker/compose.yaml run --rm demo
#   docker compose -f docker/compose.yaml up sim rqt
#   CONFIG=my_arm.yaml DRIVER_WS=$HOME/franka_ws docker compose -f docker/compose.yaml up robot
name: robomem

x-common: &common
  image: robomem
  build: {context: .., dockerfile: docker/Dockerfile}
  volumes: ["..:/data"]
  environment: [ROBOMEM_USER]
  init: true
  stop_signal: SIGINT
  stop_grace_period: 20s

# Nodes on one host find each other over loopback and talk through shared memory.
x-host: &host
  <<: *common
  network_mode: host
  ipc: host
  environment:
    - DISPLAY
    - DRIVER_WS
    - OPENAI_API_KEY
    - OPENAI_BASE_URL
    - ROBOMEM_DISCOVERY_RANGE
    - ROBOMEM_MODEL
    - ROBOMEM_USER
    - ROS_DOMAIN_ID

services:
  demo:
    <<: *common
    network_mode: none
    shm_size: 512m
  sim:
    <<: *host
    profiles: [sim]
    command: [ros2, launch, robomem_bringup, sim.launch.py]
  robot:
    <<: *host
    profiles: [robot]
    # The driver's workspace keeps its path, because a URDF and a symlinked install may name it.
    volumes: ["..:/data", "${DRIVER_WS:-..}:${DRIVER_WS:-/no_driver_ws}:ro"]
    command: [ros2, launch, robomem_bringup, robot.launch.py, "config:=${CONFIG:-robot.yaml}"]
  rqt:
    <<: *host
    profiles: [rqt]
    volumes: ["..:/data", "/tmp/.X11-unix:/tmp/.X11-unix:ro"]
    command: [rqt, --standalone, robomem_rqt]
