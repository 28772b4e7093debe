"""Models that help the observer."""

from robomem.records import Record


class PerceptionConfig(Record):
    pass
