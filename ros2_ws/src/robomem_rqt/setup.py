"""Builds this package under colcon; pip uses the root pyproject.toml."""

from setuptools import find_namespace_packages, setup

NAME = "robomem_rqt"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_namespace_packages(include=[NAME, f"{NAME}.*"]),
    package_data={"": ["*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml", "plugin.xml"]),
    ],
)
