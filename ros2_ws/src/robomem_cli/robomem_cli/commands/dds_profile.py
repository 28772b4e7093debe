"""`robomem dds-profile`: names the Fast DDS profile that a camera's driver needs."""

import typer

from robomem_ros.launching.network import PROFILE


def dds_profile() -> None:
    """Print the path of a Fast DDS profile with room for large images.

    Start a camera's driver after: export FASTRTPS_DEFAULT_PROFILES_FILE=$(robomem dds-profile)
    """
    typer.echo(PROFILE)
