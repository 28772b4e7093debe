"""`python -m robomem_ros`, the same as `ros2 run robomem_ros nodes`."""

from robomem_ros.main import main

main()
