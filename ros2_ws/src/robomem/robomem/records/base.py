"""What all records share: they are frozen, and they refuse fields that they do not know."""

import secrets
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field

SECOND_NS = 1_000_000_000

Name = Annotated[str, Field(min_length=1, max_length=256)]
Confidence = Annotated[float, Field(ge=0, le=1)]
Stamp = Annotated[int, Field(ge=0, lt=2**63)]
Vector = tuple[float, float, float]


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(6)}"


class Record(BaseModel):
    """The base of all records: an immutable pydantic model that refuses unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return self.model_copy(update=changes)


class Pose(Record):
    position: Vector  # metres
    orientation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)  # quaternion x, y, z, w
