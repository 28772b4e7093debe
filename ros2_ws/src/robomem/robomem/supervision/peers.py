"""What the supervisor needs from the other nodes. A call to a lost peer waits until it is back."""

from collections.abc import Callable, Sequence
from typing import Protocol

from robomem.records import (
    Attempt,
    Decision,
    Event,
    Grounding,
    MemoryState,
    Proposal,
    Receipt,
    Scene,
    Situation,
    Skill,
    SkillResult,
    Target,
    Task,
)
from robomem.records.past import Past


class Peers(Protocol):
    """The memory, the observer, the planner and the executor, as the supervisor calls them."""

    def state(self) -> MemoryState:
        """Return the memory's newest state, never older than the last commit or the last scene's beliefs."""

    def open_rollout(self, rollout_id: str, *, remember: bool) -> None: ...

    def commit(self, proposal: Proposal, task: Task | None) -> Receipt: ...

    def events(self, rollout_id: str) -> Sequence[Event]: ...

    def past(self) -> Past: ...

    def look(self, after_ns: int, *, with_frames: bool = False) -> Scene: ...

    def has_changed(self, point: Target, since_ns: int, until_ns: int) -> bool:
        """Whether the lead camera's picture changed near the point in that time."""

    def camera_fault(self) -> str:
        """Describe the camera that the observer last found frozen or bumped; an empty string if none."""

    def ground(self, skill: Skill) -> Grounding: ...

    def verify(self, task: Task, since_ns: int) -> Proposal | None:
        """Return the observer's verdict on the open attempt, or None if it is not ready yet."""

    def decide(self, situation: Situation) -> Decision | None:
        """Return the planner's decision, or None if it is not ready yet.

        Repeating a request costs nothing.
        """

    def execute(self, attempt: Attempt, keep_going: Callable[[], bool]) -> SkillResult:
        """Runs the attempt. Calls `keep_going` whenever there is news, and cancels once it returns false."""

    def is_stopped(self) -> bool:
        """Return whether a stop keeps the arm from moving, until `release_stop`."""

    def release_stop(self) -> None: ...

    def wait(self) -> None:
        """Block until there may be news, for a fraction of a second at most."""
