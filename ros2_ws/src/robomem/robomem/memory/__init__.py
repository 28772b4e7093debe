"""The ledger of events, the facts projected from it, and the gates in front of it."""

from robomem.memory.reader import MemoryReader
from robomem.memory.writer import CommitResult, Memory

__all__ = ["CommitResult", "Memory", "MemoryReader"]
