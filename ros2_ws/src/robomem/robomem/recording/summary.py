"""The totals of a replay."""

from robomem.records import Record


class ReplaySummary(Record):
    """How much of a recording a replay could use."""

    frames: int  # sets that the observer took
    seconds: float  # from the first to the last
    unusable: int  # images of the lead camera that made no set
    fault: str  # the commonest reason for which any camera's image was left out
