"""How much of the disk a run may take."""

from typing import Annotated

from pydantic import Field

from robomem.records import Record


class StorageConfig(Record):
    budget_mb: Annotated[float, Field(gt=0, le=1e9)] | None = None  # for the database and the videos together
    keep_hours: Annotated[float, Field(ge=0, le=1e5)] = 24  # a fact keeps its frames so long after it falls
