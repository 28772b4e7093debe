"""The supervisor's use of the arm: waiting, drawing back, looking, and attempts at skills."""

from collections.abc import Callable
from dataclasses import replace

from robomem.records import (
    OBJECTION,
    TABLE,
    Attempt,
    Entity,
    EvidenceFrame,
    Grounding,
    Proposal,
    Scene,
    Skill,
    SkillError,
    SkillResult,
    Subgoal,
    Target,
    Task,
    new_id,
)
from robomem.records.proposals import LOOK_AT
from robomem.records.skills import LOOK
from robomem.records.task_errors import TaskError
from robomem.skills.registry import needs_grounding
from robomem.supervision import obligations, queue, waiting
from robomem.supervision.journal import Journal
from robomem.supervision.peers import Peers
from robomem.supervision.prompter import PolicyInstruction, PolicyPrompter

_GLANCE_S = 0.4  # long enough for two observations
_MAX_GLANCES = 8
_LET_GO_M = 0.03  # by which the fingers open wider than a handle
_PATIENT_GLANCES, _BRIEF_GLANCES = 20, 3
_OUTCOMES = (SkillError.NONE, SkillError.UNREACHABLE, SkillError.NOT_REACHED)  # the cameras judge these


class InterruptionError(Exception):
    """The executor ended a skill for a reason that has nothing to do with the scene."""

    def __init__(self, result: SkillResult) -> None:
        super().__init__(result.message)
        self.result, self.code = result, result.error_code


class Motions:
    """Has the executor move or hold the arm, and has the observer ground and verify each skill."""

    def __init__(
        self,
        peers: Peers,
        journal: Journal,
        keep_going: Callable[[], bool],
        prompter: PolicyPrompter | None = None,
    ) -> None:
        self._peers = peers
        self._journal = journal
        self._keep_going = keep_going
        self._prompter = prompter
        self._instruction: PolicyInstruction | None = (
            None  # whose last round ended in good order and awaits its verdict
        )
        self._shortfall = ""  # why the executor did not finish the last attempt, if it did not
        self._blinded_by = ""  # the camera's fault for which the running skill was cancelled
        self.now_ns = 0  # the robot's time, as of the last skill
        self.retracted_ns: int | None = None  # None once the arm has moved again

    def glance(self, *, with_frames: bool = False) -> Scene:
        """Hold the arm still for a moment, and return the scene."""
        self._hold(_GLANCE_S)
        scene = self._peers.look(self.now_ns, with_frames=with_frames)
        if fault := self._peers.camera_fault():
            raise InterruptionError(SkillResult(error_code=SkillError.STALE_DATA, message=fault))
        return scene

    def look(self, *, patient: bool = True) -> Scene:
        """Hold still until the scene settles, and return it.

        If `patient`, wait as long as a shuffle takes.
        """
        for _ in range(_PATIENT_GLANCES if patient else _BRIEF_GLANCES):
            if (scene := self.glance()).settled:
                break
        return scene

    def retract(self) -> None:
        self._let_go_of_handle()
        attempt = Attempt(attempt_id=new_id("a"), skill=Skill(kind="retract"))
        self._journal.record(
            "skill_started", "Draws back", action_type="retract", metadata={"attempt_id": attempt.attempt_id}
        )
        self.retracted_ns = self._execute(attempt, (SkillError.NONE,)).stamp_ns

    def survey(self, *, may_move: bool) -> str:
        """Point the wrist camera at the parts of the workspace not yet seen.

        Return what is left, in words.
        """
        while (grounding := self._peers.ground(Skill(kind=LOOK))).skill and may_move:
            self._move(grounding.skill, "Looks at a part of the workspace that it has not seen", LOOK)
        return grounding.reason

    def attempt(self, subgoal: Subgoal) -> str | None:
        """Grounds, commits and runs the subgoal's next skill; returns why it could not be done, if so."""
        skill, self._instruction = subgoal.skills[subgoal.skills_done], None
        if skill.kind != "wait":
            self._let_go_of_handle()
        if not needs_grounding(skill.kind):
            scene = self._peers.look(self.now_ns, with_frames=True)
            grounding = Grounding(skill=skill, stamp_ns=scene.stamp_ns, frames=scene.frames)
        else:
            if skill.kind == "pick":
                self._look_before_picking(skill.subject_id, has_failed=subgoal.failures > 0)
            grounding = self._peers.ground(skill)
        if grounding.skill is None:
            return grounding.reason
        skill, instruction = grounding.skill, None
        if self._prompter and self._prompter.takes(skill):
            scene, beliefs = self._peers.look(self.now_ns), self._peers.state().beliefs
            instruction = self._prompter.instruction_for(subgoal, skill, scene, beliefs)
            skill, subgoal = (
                instruction.skill,
                subgoal.but(skills_done=subgoal.skills_done + instruction.skills_folded),
            )
        attempt = Attempt(
            attempt_id=new_id("a"),
            subgoal_id=subgoal.subgoal_id,
            skill=skill,
            started_ns=grounding.stamp_ns,
            before_frame_ids=tuple(frame.frame_id for frame in grounding.frames),
        )
        return self._perform(subgoal, attempt, instruction, grounding.frames)

    def judge(self, subgoal: Subgoal) -> tuple[str, str]:
        """Verify the open attempt, and return its outcome and the reason.

        A `success` advances the queue in the same commit; one that the verifier's model objects to is
        `disputed`. A policy that has not finished gets another round, and the outcome is `unfinished`, until
        it is `out_of_chunks`. The other outcomes are `failure` and `ambiguous`.
        """
        attempt, instruction, self._instruction = self._journal.task.attempt, self._instruction, None
        assert attempt
        if not attempt.skill.is_checkable:
            return "ambiguous", "it was interrupted, and leaves nothing to check"
        if instruction and instruction.subgoal.subgoal_id != subgoal.subgoal_id:
            instruction = None
        if instruction and not _held(self.glance()):
            self.retract()
        proposal, scene = self._verify()
        if instruction and _outcome(proposal) == "failure":
            return self._go_on(subgoal, attempt, instruction, scene, _reason(proposal))
        # In or on a thing, a spot gives way to what is there. On the table it is all that was asked for.
        task, planned = self._journal.task, subgoal.skills[subgoal.skills_done]
        missed = obligations.off_spot(planned, scene.entities) if planned.target.entity_id == TABLE else ""
        retried = queue.restart(task, subgoal, failures=subgoal.failures)
        receipt = self._journal.submit(proposal, retried if missed else queue.advance(task, subgoal))
        if receipt.outcome != "rejected":
            return "failure" if missed else "success", missed
        if objection := proposal.event.metadata.get(OBJECTION):
            said = proposal.event.metadata  # what it cost must reach the ledger, though the verdict does not
            self._journal.record("verdict_disputed", objection, None, proposal.frames, metadata=said)
            return "disputed", objection
        if LOOK_AT in proposal.event.metadata:  # doing it again would show no more
            return "disputed", _reason(proposal)
        reason = ", and ".join(filter(None, (self._shortfall, _reason(proposal) or receipt.reason)))
        return "failure" if _outcome(proposal) == "failure" else "ambiguous", reason

    def _let_go_of_handle(self) -> None:
        """Open the fingers if an interrupted slide has left a drawer's handle in them.

        Moving would wrench it.
        """
        scene = self._peers.look(0)
        for drawer in (e.drawer for e in scene.entities if e.drawer and e.entity_id in _held(scene)):
            skill = Skill(kind="gripper", width_m=drawer.handle_thickness_m + _LET_GO_M)
            self._move(skill, "Lets go of the handle", skill.kind)

    def _look_before_picking(self, entity_id: str, *, has_failed: bool) -> None:
        """Look from the hand at a thing that is out of sight, or that may have been measured wrongly."""
        entity = next((e for e in self._peers.look(self.now_ns).entities if e.entity_id == entity_id), None)
        if entity and (has_failed or entity.state == "hidden"):
            self._look_closer(entity)

    def _look_closer(self, entity: Entity) -> None:
        if move := self._peers.ground(Skill(kind=LOOK, target=Target(entity_id=entity.entity_id))).skill:
            self._move(move, f"Looks closer at the {entity.label}", LOOK)

    def _move(self, skill: Skill, summary: str, action_type: str) -> None:
        """Make a motion that is no part of a subgoal, and see what it has changed."""
        attempt = Attempt(attempt_id=new_id("a"), skill=skill)
        self._journal.record(
            "skill_started", summary, action_type=action_type, metadata={"attempt_id": attempt.attempt_id}
        )
        self.retracted_ns = None
        self._execute(attempt)
        self.glance()
        self.look(patient=False)

    def _verify(self) -> tuple[Proposal, Scene]:
        since_ns = self.now_ns
        for glance in range(_MAX_GLANCES):
            if glance == 2 and self.retracted_ns is None:  # the arm itself may be in the way
                self.retract()
            scene = self.glance()
            since_ns = since_ns or scene.stamp_ns
            proposal = self._verdict(since_ns)
            if _outcome(proposal) != "ambiguous" or OBJECTION in proposal.event.metadata:
                break
            for entity in scene.entities if glance == 2 else ():
                if entity.entity_id == proposal.event.metadata.get(LOOK_AT):
                    self._look_closer(entity)
        return proposal, scene

    def _verdict(self, since_ns: int) -> Proposal:
        while not (proposal := self._peers.verify(self._journal.task, since_ns)):
            self._peers.wait()
            if not self._keep_going():
                raise InterruptionError(SkillResult(error_code=SkillError.CANCELLED))
        return proposal

    def _go_on(
        self, subgoal: Subgoal, attempt: Attempt, instruction: PolicyInstruction, scene: Scene, reason: str
    ) -> tuple[str, str]:
        assert self._prompter
        if mistakes := instruction.mistakes.intersection(sighting.relation for sighting in scene.sightings):
            told, seen = instruction.skill.text, min(map(str, mistakes))
            self._journal.review(
                TaskError.SKILL_FAILED, f"told to '{told}', the policy took a look-alike: {seen}"
            )
        elif instruction.chunks >= self._prompter.max_chunks:
            return "out_of_chunks", f"{reason} after {instruction.chunks} chunks"
        elif self._journal.task.status != "running":  # paused while it was being verified
            self._instruction = instruction
        elif attempt.skill.subject_id in _held(scene):
            self._perform(subgoal, attempt.but(attempt_id=new_id("a")), instruction)
        elif obstacle := self.attempt(instruction.subgoal):  # worded afresh, as things may have been moved
            return "failure", obstacle
        elif self._instruction:
            self._instruction = replace(
                self._instruction, chunks=self._instruction.chunks + instruction.chunks
            )
        return "unfinished", reason

    def _perform(
        self,
        subgoal: Subgoal,
        attempt: Attempt,
        instruction: PolicyInstruction | None,
        frames: tuple[EvidenceFrame, ...] = (),
    ) -> str | None:
        """Commit an attempt and run it.

        A skill with nothing to verify is then done, or this returns why not.
        """
        skill = attempt.skill
        entity_ids = tuple(dict.fromkeys(filter(None, [skill.subject_id, skill.target.entity_id])))
        self._journal.record(
            "skill_started",
            f"Tells the policy: {skill.text}"
            if instruction
            else f"Begins to {skill.kind} {skill.subject_id}".strip(),
            queue.update(self._journal.task, subgoal).but(attempt=attempt),
            frames,
            action_type=skill.kind,
            entity_ids=entity_ids,
            metadata={"attempt_id": attempt.attempt_id, "subgoal_id": subgoal.subgoal_id},
        )
        self.retracted_ns = None
        try:
            if waiting.has_cue(skill):
                rollout_id = self._journal.task.rollout_id
                result = waiting.await_cue(skill, self._peers, rollout_id, self.now_ns, self._hold)
            else:
                result = self._execute(attempt)
        except InterruptionError as interruption:
            if interruption.result.chunks and interruption.code != SkillError.OLD_EPOCH:  # they count too
                self._record_end(attempt, interruption.result, entity_ids)
            raise
        self._shortfall = result.message if result.error_code else ""
        done = not skill.is_checkable and not result.error_code
        self._record_end(
            attempt, result, entity_ids, queue.advance(self._journal.task, subgoal) if done else None
        )
        if not skill.is_checkable:
            return None if done else result.message
        self._instruction = instruction and replace(instruction, chunks=instruction.chunks + result.chunks)
        return None

    def _record_end(
        self, attempt: Attempt, result: SkillResult, entity_ids: tuple[str, ...], task: Task | None = None
    ) -> None:
        measured = {"attempt_id": attempt.attempt_id, "gripper_width_m": f"{result.gripper_width_m:.4f}"}
        if pose := result.tool_pose:
            measured["tool_position_m"] = " ".join(f"{value:.4f}" for value in pose.position)
            measured["tool_orientation"] = " ".join(f"{value:.4f}" for value in pose.orientation)
        if result.chunks:
            measured["chunks"] = str(result.chunks)
        self._journal.record(
            "skill_ended",
            result.message or f"Ends with the gripper {result.gripper_width_m * 1000:.0f} mm open",
            task,
            action_type=attempt.skill.kind,
            source="executor",
            expected=not result.error_code,
            entity_ids=entity_ids,
            metadata=measured,
        )

    def _hold(self, duration_s: float) -> SkillResult:
        return self._execute(Attempt(attempt_id=new_id("a"), skill=Skill(kind="wait", duration_s=duration_s)))

    def _execute(self, attempt: Attempt, outcomes: tuple[SkillError, ...] = _OUTCOMES) -> SkillResult:
        is_still, self._blinded_by = attempt.skill.kind == "wait", ""
        result = self._peers.execute(attempt, self._keep_going if is_still else self._may_move)
        self.now_ns = result.stamp_ns
        if result.error_code == SkillError.CANCELLED and self._blinded_by:
            raise InterruptionError(result.but(error_code=SkillError.STALE_DATA, message=self._blinded_by))
        if result.error_code not in outcomes:
            raise InterruptionError(result)
        if not self._keep_going():  # the cancel came too late for the skill, but not for what follows it
            raise InterruptionError(SkillResult(error_code=SkillError.CANCELLED))
        return result

    def _may_move(self) -> bool:
        self._blinded_by = self._blinded_by or self._peers.camera_fault()
        return self._keep_going() and not self._blinded_by


def _outcome(proposal: Proposal) -> str:
    return proposal.verdict.outcome if proposal.verdict else "ambiguous"


def _reason(proposal: Proposal) -> str:
    return proposal.verdict.reason if proposal.verdict else ""


def _held(scene: Scene) -> set[str]:
    return {seen.relation.subject for seen in scene.sightings if seen.relation.predicate == "held_by"}
