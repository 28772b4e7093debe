"""Errors whose message is meant for the user: one line with the cause and the fix."""


class RobomemError(Exception):
    """Bad input or set-up. The command line prints the message alone and exits with 2."""


class RefusedError(RobomemError):
    """The memory refused a change and is as it was."""


class StorageError(RobomemError):
    """The disk is full or failing. Nothing was stored, and the same may succeed later."""


class PeerLostError(RobomemError):
    """Another node did not answer in time."""
