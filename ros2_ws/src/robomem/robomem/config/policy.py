"""A learned policy: its server, and how its inputs and actions map to the robot."""

from robomem.records import Record


class PolicyConfig(Record):
    pass
