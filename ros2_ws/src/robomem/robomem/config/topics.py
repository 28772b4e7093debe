"""The type of a ROS name in the config."""

from typing import Annotated

from pydantic import Field

Topic = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$")]
