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
    def state(self) -> MemoryState:
        """The newest that is known; never older than the last commit, or than the last scene's beliefs."""

    def open_rollout(self, rollout_id: str, *, remember: bool) -> None: ...

    def commit(self, proposal: Proposal, task: Task | None) -> Receipt: ...

    def events(self, rollout_id: str) -> Sequence[Event]: ...

    def past(self) -> Past: ...

    def look(self, after_ns: int, *, with_frames: bool = False) -> Scene: ...

    def has_changed(self, point: Target, since_ns: int, until_ns: int) -> bool:
        """Whether the lead camera's picture changed near the point in that time."""

    def camera_fault(self) -> str:
        """Which camera the observer last found frozen or bumped, and the mend; empty if none."""

    def ground(self, skill: Skill) -> Grounding: ...

    def verify(self, task: Task, since_ns: int) -> Proposal | None:
        """None until the observer has a verdict, which may take a model some time."""

    def decide(self, situation: Situation) -> Decision | None:
        """None while a model is still thinking. Asking again with the same request id costs nothing."""

    def execute(self, attempt: Attempt, keep_going: Callable[[], bool]) -> SkillResult:
        """Runs the attempt. Calls `keep_going` whenever there is news, and cancels once it returns false."""

    def release_stop(self) -> None: ...

    def wait(self) -> None:
        """Block until there may be news, for a fraction of a second at most."""
