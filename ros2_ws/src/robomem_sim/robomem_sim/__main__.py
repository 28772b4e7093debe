"""`python -m robomem_sim`, the same as `ros2 run robomem_sim world`."""

from robomem_sim.main import main

main()
