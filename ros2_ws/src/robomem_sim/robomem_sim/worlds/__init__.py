"""One package for each simulator. Each implements `robomem_sim.world.World`."""
