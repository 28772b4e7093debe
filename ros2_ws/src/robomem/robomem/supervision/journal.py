"""The supervisor's copy of its task. Every change reaches the database first, with an event that says why."""

from typing import Any

from robomem.records import GOALS_SET, Event, EvidenceFrame, Proposal, Receipt, Status, Task
from robomem.records.task_errors import ERROR_CODE, TaskError
from robomem.supervision.obligations import goals_of
from robomem.supervision.peers import Peers


class DeposedError(Exception):
    """Another supervisor has taken the task over."""


class Journal:
    """Holds the task, and commits each change to it together with an event."""

    def __init__(self, peers: Peers, epoch: int) -> None:
        self._peers = peers
        self._epoch = epoch
        self.task = peers.state().task

    def submit(self, proposal: Proposal, task: Task | None = None) -> Receipt:
        """Commit a proposal and the task that follows from it.

        The task changes only if it is not rejected.
        """
        task = task and task.but(epoch=self._epoch)
        receipt = self._peers.commit(proposal, task)
        if task and receipt.outcome != "rejected":
            self.task = task
        return receipt

    def record(
        self,
        event_type: str,
        summary: str,
        task: Task | None = None,
        frames: tuple[EvidenceFrame, ...] = (),
        **fields: Any,
    ) -> None:
        """Commit an event that changes no fact, with any change to the task, or raise `DeposedError`."""
        fields = {"actor": "robot", "source": "supervisor", **fields}
        refs = tuple(frame.frame_id for frame in frames)
        event = Event.new(self.task.rollout_id, event_type, summary, evidence_refs=refs, **fields)
        receipt = self.submit(Proposal(gate="record", event=event, frames=frames), task or self.task)
        if receipt.outcome == "rejected":
            raise DeposedError(receipt.reason)

    def set_status(
        self,
        status: Status,
        reason: str,
        frames: tuple[EvidenceFrame, ...] = (),
        code: TaskError | None = None,
    ) -> None:
        summary = {"review": "Needs an operator"}.get(status, status.capitalize())
        task = self.task.but(status=status, reason=reason)
        self.record(
            f"task_{status}",
            f"{summary}: {reason}" if reason else summary,
            task,
            frames,
            metadata={ERROR_CODE: code.value} if code else {},
        )

    def review(self, code: TaskError, reason: str, frames: tuple[EvidenceFrame, ...] = ()) -> None:
        """Hand the task to an operator."""
        self.set_status("review", reason, frames, code)

    def set_queue(self, task: Task) -> None:
        """Commit a new or changed plan, with the goals that follow from it."""
        goals = goals_of(task.subgoals)
        summary = f"Goals: {', '.join(map(str, goals)) or 'none beyond the steps themselves'}"
        self.record(GOALS_SET, summary, task.but(goals=goals), goals=goals)
