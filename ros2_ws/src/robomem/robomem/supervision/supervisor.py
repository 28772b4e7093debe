"""The supervisor's state machine. Its state is the task in the database, so a new one can take over."""

from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue

from robomem.config import PlannerConfig, SupervisorConfig
from robomem.errors import RobomemError
from robomem.records import ENDED, TASK_STARTED, Event, Scene, SkillError, Subgoal, Task, new_id
from robomem.records.decisions import DRAW_BACK, FINAL_CHECK, SURVEY
from robomem.records.task_errors import TaskError
from robomem.skills.registry import needs_grounding
from robomem.supervision import obligations, queue, waiting
from robomem.supervision.consultation import Consultation
from robomem.supervision.journal import DeposedError, Journal
from robomem.supervision.motions import InterruptionError, Motions
from robomem.supervision.operator import Operator, OperatorAnswer
from robomem.supervision.peers import Peers
from robomem.supervision.prompter import PolicyPrompter

_CONFIRM_GLANCES = 12
_MAX_INSTRUCTION = 10_000
_CAMERA_PATIENCE_NS = 15_000_000_000  # after that, someone may be at the table to mend it
_FAILURES = {
    "failure": TaskError.SKILL_FAILED,
    "ambiguous": TaskError.SKILL_UNVERIFIED,
    "out_of_chunks": TaskError.BUDGET_SPENT,
}


class Supervisor:
    """Runs tasks from the instruction to the verified end.

    One thread calls `step` in a loop. `start` and `tell` may be called from any thread.
    """

    def __init__(
        self,
        peers: Peers,
        config: SupervisorConfig,
        epoch: int,
        *,
        planner: PlannerConfig | None = None,
        prompter: PolicyPrompter | None = None,
    ) -> None:
        self._peers = peers
        self._config = config
        self._journal = Journal(peers, epoch)
        self._motions = Motions(peers, self._journal, self._keep_going, prompter)
        self._consultation = Consultation(peers, self._journal, planner or PlannerConfig(), self._keep_going)
        self._operator = Operator(peers, self._journal, self._consultation)
        self._inbox: SimpleQueue[tuple[Callable[[], str], Future[str]]] = SimpleQueue()
        self._must_look = True  # before anything moves, after a start, an interruption or a wait
        self._in_step = False
        self._waiting_for, self._waiting_since_ns = "", 0
        self._questioned: set[str] = set()  # subgoals and mishaps that an operator has been asked about
        self._offered: Subgoal | None = None  # whose next skill awaits approval
        if self.busy:
            self._journal.record("task_resumed", "Takes the task up again from the database")

    @property
    def task(self) -> Task:
        return self._journal.task

    @property
    def busy(self) -> bool:
        return self.task.status != "idle" and self.task.status not in ENDED

    def start(self, instruction: str, *, watch_first: bool = False, remember: bool = True) -> Future[str]:
        """Ask for a new task to begin. The future gives its rollout id."""

        def begin() -> str:
            if not instruction.strip():
                raise RobomemError("the instruction is empty; say what the arm is to do")
            if len(instruction) > _MAX_INSTRUCTION:
                raise RobomemError(
                    f"the instruction is longer than {_MAX_INSTRUCTION:,} characters; split it"
                )
            if self.busy or self._in_step:
                raise RobomemError(f"another task is under way: {self.task.instruction}")
            self._peers.open_rollout(new_id("r"), remember=remember)
            self._journal.task = self._peers.state().task
            task = self.task.but(instruction=instruction, status="watching" if watch_first else "planning")
            self._journal.record(TASK_STARTED, f"Task: {instruction}", task, actor="operator")
            self._questioned, self._offered = set(), None
            return task.rollout_id

        return self._post(begin)

    def tell(self, answer: OperatorAnswer) -> Future[str]:
        """Pass on an operator's answer. The future gives what was done, in words."""
        return self._post(lambda: self._apply(answer))

    def step(self) -> None:
        """Take any requests, and then do the next thing that the task's status calls for."""
        self._read_inbox()
        self._in_step = True
        try:
            match self.task.status:
                case "watching":
                    self._motions.glance()
                case "planning" | "running" if self._peers.camera_fault():
                    self._motions.look()
                case "planning":
                    self._plan()
                case "running":
                    self._run()
                case _:
                    self._must_look, self._in_step = True, False
                    self._peers.wait()
            self._waiting_for = ""
        except InterruptionError as interruption:
            self._interrupted(interruption)
        finally:
            self._in_step = False

    def _apply(self, answer: OperatorAnswer) -> str:
        """Apply an operator's answer. A `continue` that lifts a stop does not also approve a skill."""
        offered = self._offered if self.task.status in ("paused", "running") else None
        if answer.answer == "continue" and offered and self._peers.is_stopped():
            self._peers.release_stop()
            self._ask_approval(offered)
            return f"The stop is lifted, and the arm stays still. Another {self.task.reason}"
        return self._operator.apply(answer)

    def _ask_approval(self, subgoal: Subgoal) -> None:
        self._offered, skill = subgoal, subgoal.skills[subgoal.skills_done]
        self._journal.set_status("paused", f"`robomem continue` approves '{skill.kind}' of: {subgoal.text}")

    @property
    def _stays(self) -> bool:
        """Whether the arm has just waited, so that what follows starts at once and without drawing back."""
        return self._motions.retracted_ns is None and queue.has_just_waited(self.task)

    def _plan(self) -> None:
        is_model, stays = self._consultation.is_model, self._stays
        if is_model and self._motions.retracted_ns is None and not stays:
            self._motions.retract()
        # A model can choose to wait for the scene to settle.
        scene = self._peers.look(self._motions.now_ns) if stays else self._motions.look(patient=not is_model)
        decision = self._consultation.consult(scene)
        self._must_look = is_model  # the scene may have changed while it thought
        if not stays:
            self._motions.retracted_ns = scene.stamp_ns
        if decision and DRAW_BACK in decision.memo:
            self._motions.retract()

    def _run(self) -> None:
        self._queue_repairs()
        subgoal, stays = queue.current(self.task), self._stays
        if self._must_look:
            ahead = subgoal.skills[subgoal.skills_done :] if subgoal else ()
            if not ahead or needs_grounding(ahead[0].kind):
                self._motions.look()
            else:  # it aims at nothing, and may be timed
                self._motions.glance()
            self._must_look = False
        elif subgoal and self.task.attempt:
            self._judge(subgoal)
        elif subgoal and subgoal.status == "active":
            self._attempt(subgoal)
        elif stays and not subgoal and self._consultation.ask_again():
            return
        elif self._motions.retracted_ns is None and not (stays and subgoal):
            self._motions.retract()
            self._must_look = True
        elif subgoal and (mishap := self._unasked_mishap()):
            self._questioned.add(mishap.event_id)
            self._journal.review(
                TaskError.COUNT_IN_DOUBT, f"an accident may have added to a count: {mishap.summary}"
            )
        elif subgoal:
            self._begin(subgoal)
        elif not self._consultation.ask_again():
            assert self._motions.retracted_ns is not None
            self._finish(self._motions.retracted_ns)

    def _unasked_mishap(self) -> Event | None:
        if not any(subgoal.counted for subgoal in self.task.subgoals):
            return None
        mishaps = obligations.accidental_counts(self.task, self._peers.events(self.task.rollout_id))
        return next((event for event in mishaps if event.event_id not in self._questioned), None)

    def _begin(self, subgoal: Subgoal) -> None:
        task, state = self.task, self._peers.state()
        entities = {entity.entity_id: entity for entity in state.entities}
        repeats = sum(s.origin != "nominal" and s.skills == subgoal.skills for s in task.subgoals)
        is_repair = subgoal.origin == "repair"
        must_move = (subgoal.counted and not is_repair) or subgoal.origin == "clearing"
        must_move |= not subgoal.failures and self._consultation.is_action(subgoal)
        must_move |= bool(obligations.off_spot(subgoal.skills[-1], self._peers.look(0).entities))
        unasked = subgoal.subgoal_id not in self._questioned
        if not must_move and state.beliefs.issuperset(subgoal.postconditions):
            done = queue.update(task, subgoal.but(status="done"))
            self._journal.record("subgoal_met", f"Already so: {subgoal.text}", done)
        elif unasked and (repeats > self._config.max_repairs or (is_repair and subgoal.counted)):
            self._questioned.add(subgoal.subgoal_id)
            what = (
                "was undone, and doing it again would add to its count"
                if subgoal.counted
                else "keeps being undone"
            )
            self._journal.review(
                TaskError.COUNT_IN_DOUBT if subgoal.counted else TaskError.BUDGET_SPENT,
                f"this {what}: {subgoal.text}",
            )
        elif clearing := queue.clearing_for(subgoal, state.beliefs, entities):
            cleared = queue.insert(task, task.subgoals.index(subgoal), [clearing])
            self._journal.record("clearing_queued", f"First: {clearing.text}", cleared)
        else:
            self._journal.record(
                "subgoal_started", subgoal.text, queue.activate(task, subgoal, state.beliefs)
            )

    def _attempt(self, subgoal: Subgoal) -> None:
        """Run the subgoal's next skill.

        Any approval comes first, so that the poses are fresh however late it is.
        """
        if self._config.approve_each_skill and self._offered != subgoal:
            self._ask_approval(subgoal)
            return
        self._offered = None
        if obstacle := self._motions.attempt(subgoal):
            self._fail(subgoal, obstacle)

    def _judge(self, subgoal: Subgoal) -> None:
        outcome, reason = self._motions.judge(subgoal)
        counts = subgoal.counted and subgoal.skills_done == len(subgoal.skills) - 1
        if outcome == "disputed" or (outcome == "ambiguous" and counts):
            self._journal.review(
                TaskError.SKILL_UNVERIFIED, f"cannot tell whether this was done: {subgoal.text}; {reason}"
            )
        elif outcome not in ("success", "unfinished"):
            self._fail(subgoal, reason, _FAILURES[outcome])

    def _fail(self, subgoal: Subgoal, reason: str, code: TaskError = TaskError.SKILL_FAILED) -> None:
        task = queue.restart(self.task, subgoal, failures=subgoal.failures + 1)
        self._journal.record("skill_failed", f"Did not work: {reason}", task, expected=False)
        self._must_look = self._motions.retracted_ns is not None
        retries = self._config.max_retries
        exhausted = subgoal.failures >= retries or not self._consultation.repairs
        exhausted |= waiting.is_cued(task, subgoal)
        if exhausted and not self._consultation.give_up(retries):
            self._journal.review(code, f"failed {subgoal.failures + 1} times: {subgoal.text}; {reason}")

    def _finish(self, retracted_ns: int) -> None:
        first = self._peers.look(self._motions.now_ns, with_frames=True)
        for _ in range(_CONFIRM_GLANCES):
            scene = self._motions.glance(with_frames=True)
            self._queue_repairs()
            if queue.current(self.task) or self.task.status != "running" or self._consultation.ask_again():
                return
            lacking = obligations.unseen(self.task, scene, retracted_ns)
            if not scene.settled:
                lacking.append("the scene at rest")
            elif unmet := obligations.unsupported(self.task, self._peers.state()):
                reason = f"nothing supports {', '.join(map(str, unmet))}"
                self._journal.set_status("failed", reason, code=TaskError.GOAL_UNSUPPORTED)
                return
            if not lacking:
                break
        if lacking:
            self._journal.review(TaskError.NOT_SEEN, f"cannot see {', '.join(lacking)}", scene.frames)
        elif skipped := [subgoal.text for subgoal in self.task.subgoals if subgoal.status == "skipped"]:
            reason = f"all is done but what the operator skipped: {skipped[0]}"
            self._journal.set_status("failed", reason, code=TaskError.OPERATOR)
        elif doubt := self._consultation.doubt():
            self._journal.review(TaskError.CLAIM_IN_DOUBT, doubt, scene.frames)
        elif not self._passes_final_check(scene):
            return
        elif doubt := obligations.mistakable(self.task, scene, self._peers.events(self.task.rollout_id)):
            self._journal.review(TaskError.IDENTITY_IN_DOUBT, doubt, scene.frames)
        else:
            self._journal.set_status("succeeded", "every goal has support", first.frames + scene.frames)

    def _passes_final_check(self, scene: Scene) -> bool:
        """Whether the planner's check of the final scene passes.

        It may look around, queue more work, or ask.
        """
        if not self._consultation.asks_for(FINAL_CHECK):
            return True
        unseen = ""
        if self._consultation.asks_for(SURVEY):
            unseen = self._motions.survey(may_move=not self._config.approve_each_skill)
            if self._motions.retracted_ns is None:
                return False
        decision = self._consultation.consult(scene)
        if not decision or decision.outcome != "done":
            return False
        if unseen:
            self._journal.review(TaskError.NOT_SEEN, unseen, scene.frames)
        return not unseen

    def _queue_repairs(self) -> None:
        state = self._peers.state()
        dependencies = self._config.dependencies if self._consultation.repairs else "direct-only"
        for goal in obligations.broken(self.task, state, dependencies):
            repair = obligations.repair_for(goal, self.task, state)
            self._journal.record(
                "repair_queued",
                f"{goal} has lost its support; repair queued: {repair.text}",
                queue.add_repair(self.task, repair),
                entity_ids=goal.arguments,
                metadata={"trigger_event_id": repair.trigger_event_id},
            )

    def _interrupted(self, interruption: InterruptionError) -> None:
        self._must_look, self._motions.retracted_ns = True, None
        if interruption.code == SkillError.OLD_EPOCH:
            raise DeposedError(str(interruption))
        if not self.busy:
            return
        if interruption.code in (SkillError.STOPPED, SkillError.SAFETY_VIOLATION):
            self._pause(interruption)
        elif interruption.code in (SkillError.STALE_DATA, SkillError.PEER_LOST):
            if self._waiting_for != str(interruption):
                self._journal.record("arm_held", f"Holds the arm: {interruption}", expected=False)
                self._waiting_since_ns = self._motions.now_ns
            elif (
                self.task.status in ("planning", "running")
                and self._waiting_for == self._peers.camera_fault()
                and self._motions.now_ns - self._waiting_since_ns > _CAMERA_PATIENCE_NS
            ):
                self._pause(interruption)
            self._waiting_for = str(interruption)
            self._peers.wait()
        else:
            self._journal.review(TaskError.INTERRUPTED, str(interruption))

    def _pause(self, interruption: InterruptionError) -> None:
        reason = f"{interruption}; nothing moves until `robomem continue`"
        self._journal.set_status("paused", reason, code=TaskError.INTERRUPTED)

    def _keep_going(self) -> bool:
        """Take answers and queue repairs during a wait, and return whether the task is still on."""
        self._read_inbox()
        if self.task.status == "running":
            self._queue_repairs()
        return self.busy

    def _post(self, action: Callable[[], str]) -> Future[str]:
        future: Future[str] = Future()
        self._inbox.put((action, future))
        return future

    def _read_inbox(self) -> None:
        while not self._inbox.empty():
            action, future = self._inbox.get()
            try:
                future.set_result(action())
            except RobomemError as error:
                future.set_exception(error)
