"""The supervisor's use of the arm: waiting, drawing back, looking, and attempts at skills."""

from collections.abc import Callable

from robomem.records import Attempt, Proposal, Scene, Skill, SkillError, SkillResult, Subgoal, new_id
from robomem.supervision import queue
from robomem.supervision.journal import Journal
from robomem.supervision.peers import Peers

_GLANCE_S = 0.4  # long enough for two observations
_MAX_GLANCES = 8
_OUTCOMES = (SkillError.NONE, SkillError.UNREACHABLE, SkillError.NOT_REACHED)  # the cameras judge these


class InterruptionError(Exception):
    """The executor ended a skill for a reason that has nothing to do with the scene."""

    def __init__(self, result: SkillResult) -> None:
        super().__init__(result.message)
        self.code = result.error_code


class Motions:
    def __init__(self, peers: Peers, journal: Journal, keep_going: Callable[[], bool]) -> None:
        self._peers = peers
        self._journal = journal
        self._keep_going = keep_going
        self.now_ns = 0  # the robot's time, as of the last skill
        self.retracted_ns: int | None = None  # None once the arm has moved again

    def glance(self, *, with_frames: bool = False) -> Scene:
        self._execute(Attempt(attempt_id=new_id("a"), skill=Skill(kind="wait", duration_s=_GLANCE_S)))
        return self._peers.look(self.now_ns, with_frames=with_frames)

    def look(self) -> Scene:
        """Keeps still until the scene settles, or for a few seconds if it will not."""
        for _ in range(_MAX_GLANCES):
            if (scene := self.glance()).settled:
                break
        return scene

    def retract(self) -> None:
        attempt = Attempt(attempt_id=new_id("a"), skill=Skill(kind="retract"))
        self._journal.record(
            "skill_started", "Draws back", action_type="retract", metadata={"attempt_id": attempt.attempt_id}
        )
        self.retracted_ns = self._execute(attempt, (SkillError.NONE,)).stamp_ns

    def attempt(self, subgoal: Subgoal) -> str | None:
        """Grounds, commits and runs the subgoal's next skill; returns why it could not begin, if so."""
        grounding = self._peers.ground(subgoal.skills[subgoal.skills_done])
        if grounding.skill is None:
            return grounding.reason
        attempt = Attempt(
            attempt_id=new_id("a"),
            subgoal_id=subgoal.subgoal_id,
            skill=grounding.skill,
            started_ns=grounding.stamp_ns,
            before_frame_ids=tuple(frame.frame_id for frame in grounding.frames),
        )
        skill = attempt.skill
        self._journal.record(
            "skill_started",
            f"Begins to {skill.kind} {skill.subject_id}",
            self._journal.task.but(attempt=attempt),
            grounding.frames,
            action_type=skill.kind,
            entity_ids=tuple(dict.fromkeys([skill.subject_id, skill.target.entity_id])),
            metadata={"attempt_id": attempt.attempt_id, "subgoal_id": subgoal.subgoal_id},
        )
        self.retracted_ns = None
        result = self._execute(attempt)
        measured = {"attempt_id": attempt.attempt_id, "gripper_width_m": f"{result.gripper_width_m:.4f}"}
        if result.tool_pose:
            measured["tool_position_m"] = " ".join(f"{value:.4f}" for value in result.tool_pose.position)
        summary = result.message or f"Ends with the gripper {result.gripper_width_m * 1000:.0f} mm open"
        self._journal.record(
            "skill_ended",
            summary,
            action_type=skill.kind,
            source="executor",
            expected=not result.error_code,
            metadata=measured,
        )
        return None

    def judge(self, subgoal: Subgoal) -> tuple[str, str]:
        """The outcome of the open attempt and the reason. A success advances the queue in the same commit."""
        since_ns = self.now_ns
        for glance in range(_MAX_GLANCES):
            if glance == 2 and self.retracted_ns is None:  # the arm itself may be in the way
                self.retract()
            scene = self.glance()
            since_ns = since_ns or scene.stamp_ns
            proposal = self._peers.verify(self._journal.task, since_ns)
            if _outcome(proposal) != "ambiguous":
                break
        receipt = self._journal.submit(proposal, queue.advance(self._journal.task, subgoal))
        if receipt.outcome != "rejected":
            return "success", ""
        reason = (proposal.verdict and proposal.verdict.reason) or receipt.reason
        return "failure" if _outcome(proposal) == "failure" else "ambiguous", reason

    def _execute(self, attempt: Attempt, outcomes: tuple[SkillError, ...] = _OUTCOMES) -> SkillResult:
        result = self._peers.execute(attempt, self._keep_going)
        self.now_ns = result.stamp_ns
        if result.error_code not in outcomes:
            raise InterruptionError(result)
        if not self._keep_going():  # the cancel came too late for the skill, but not for what follows it
            raise InterruptionError(SkillResult(error_code=SkillError.CANCELLED))
        return result


def _outcome(proposal: Proposal) -> str:
    return proposal.verdict.outcome if proposal.verdict else "ambiguous"
