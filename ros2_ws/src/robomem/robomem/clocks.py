"""Follows a clock that may jump back, as a simulator's or a bag's does when it starts again."""

from robomem.records import SECOND_NS


class ClockFollower:
    def __init__(self, now_ns: int = 0, *, jitter_ns: int = 0) -> None:
        """Start at `now_ns`. A later step back of no more than `jitter_ns` does not count as a jump."""
        self.now_ns, self._jitter_ns = now_ns, jitter_ns
        self._jumped_from_ns = -1

    def follow(self, now_ns: int) -> bool:
        """Take a reading, and return whether the clock has jumped back."""
        if has_jumped := now_ns < self.now_ns - self._jitter_ns:
            self._jumped_from_ns = self.now_ns
        self.now_ns = now_ns
        return has_jumped

    def has_reached(self, stamp_ns: int) -> bool:
        """Whether the clock has reached a time. A time from before the last jump back counts as reached."""
        return (
            stamp_ns <= self.now_ns or self.now_ns + SECOND_NS < stamp_ns <= self._jumped_from_ns + SECOND_NS
        )
