"""Builds the library: as `robomem-core` under pip, and as the package `robomem` under colcon."""

from setuptools import find_namespace_packages, setup

NAME = "robomem"

setup(
    name="robomem-core",
    version="0.1.0",
    description="A memory of a table for a robot arm, with no ROS and no simulator",
    license="Apache-2.0",
    python_requires=">=3.11",
    install_requires=[
        "filelock>=4.7",
        "mcp>=2.4,<3",
        "numpy>=1.26,<3",
        "openai>=3,<4",
        "opencv-python-headless>=4.11,<5",  # LeRobot's flavour; two flavours overwrite each other's files
        "pydantic>=2.9,<3",
        "python-fcl>=0.7.0.11",
        "pyyaml>=6",
        "scipy>=1.13",
        "sqlalchemy>=2.0,<3",
        "trimesh>=4",
        "typer>=0.28",
    ],
    extras_require={
        "gym": ["gymnasium>=1"],
        "models": ["pillow>=10", "torch>=2.6", "torchvision>=0.21", "transformers>=5,<6"],
        "rerun": ["rerun-sdk[numpy1]>=0.45,<0.48"],  # its extra allows numpy 1, and does not forbid 2
    },
    packages=find_namespace_packages(include=[NAME, f"{NAME}.*"], exclude=["*.__pycache__"]),
    package_data={"": ["*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["robomem = robomem.cli.main:main"]},
)
