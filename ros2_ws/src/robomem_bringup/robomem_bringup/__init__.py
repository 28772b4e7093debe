"""Finds the configuration files that ship with robomem."""

from pathlib import Path


def config_dir() -> Path:
    """Return the folder of the shipped configs: the checkout's `config/`, or else the installed copy."""
    package = Path(__file__).resolve().parent
    if (package.parent / "package.xml").is_file():
        return package.parents[3] / "config"
    # Wheels and colcon both put `share/` in a prefix above the module, so nothing need be sourced.
    for prefix in package.parents:
        installed = prefix / "share" / "robomem_bringup" / "config"
        if installed.is_dir():
            return installed
    raise FileNotFoundError(f"no share/robomem_bringup/config above {package}: reinstall robomem")


def simulated_panda(world: str | None) -> Path:
    """Return the path of the default config for this world."""
    return config_dir() / ("panda_maniskill.yaml" if world in ("maniskill", "robomme") else "panda_sim.yaml")
