"""The VLM planner: shows a model the memory, and turns a valid reply into a decision."""

import time
from collections.abc import Callable
from itertools import takewhile

from robomem.config import Config
from robomem.errors import PeerLostError, RobomemError
from robomem.models import BadReplyError, Exchange, Model, Request, parse
from robomem.models.choice import model_name
from robomem.models.transcript import shown_in
from robomem.planning.vlm import queries
from robomem.planning.vlm.aims import Aims, Pointer
from robomem.planning.vlm.answer import Answer
from robomem.planning.vlm.looks import Looks
from robomem.planning.vlm.memo import Memo
from robomem.planning.vlm.past import PastView
from robomem.planning.vlm.positions import Positions, checked_end
from robomem.planning.vlm.prompt import prompt_for
from robomem.planning.vlm.steps import Steps
from robomem.planning.vlm.views import Views
from robomem.recording.footage import Footage
from robomem.records import Decision, Pose, Situation, Target, Usage
from robomem.records.decisions import STATE_RULE, WARNING, WITHDRAW_RULES
from robomem.records.task_errors import ERROR_CODE, TaskError


class _BudgetError(RobomemError):
    """The task has used up its model calls or tokens."""


class VlmPlanner:
    """It holds no state: all that it remembers is in the situation, the footage and the memory."""

    def __init__(
        self,
        config: Config,
        model: Model,
        footage: Footage,
        pointer: Pointer,
        run_query: queries.RunQuery,
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        self._config, self._model, self._footage, self._pointer = config, model, footage, pointer
        self._run_query, self._sleep = run_query, sleep
        points = config.planner.points
        self._thousandths = points == "thousandths" or (
            points == "auto" and "qwen3" in model_name(config.planner.model).lower()
        )

    def decide(self, situation: Situation, wanted: Callable[[], bool] = lambda: True) -> Decision:
        """`wanted` is asked before each call to the model. Whatever goes wrong, the outcome is `ask`."""
        if checked := checked_end(situation):
            return checked
        exchange = Exchange(self._model, self._config.planner.max_retries, self._sleep)
        try:
            decision = self._decide(situation, wanted, exchange)
        except RobomemError as error:
            decision = Decision(
                rollout_id=situation.rollout_id,
                planner="vlm",
                outcome="ask",
                note=str(error),
                memo={ERROR_CODE: TaskError.BUDGET_SPENT.value} if isinstance(error, _BudgetError) else {},
            )
        memo = decision.memo | ({WARNING: exchange.warning} if exchange.warning else {})
        return decision.but(stamp_ns=situation.stamp_ns, usage=exchange.usage, memo=memo)

    def _decide(self, situation: Situation, wanted: Callable[[], bool], exchange: Exchange) -> Decision:
        settings = self._config.planner
        if not (frames := self._footage.current()):
            raise PeerLostError("the cameras have given no picture to show the model")
        views = Views(frames, settings.image_width, self._thousandths)
        looks = Looks(settings, self._footage, situation)
        answers = queries.answers(situation, PastView(situation), self._run_query)
        prompt = prompt_for(self._config, situation, views, looks, answers)
        looks.earlier_ids += prompt.frame_ids

        def accept(text: str) -> Decision:
            answer = parse(prompt.answer_type, text)
            decision = self._decision(answer, situation, views, looks, prompt.frame_ids)
            return decision.but(memo=decision.memo | shown_in(prompt.request))

        def permit(request: Request) -> None:
            if not wanted():
                raise RobomemError("nobody waits for this decision any longer")
            self._check_budget(situation, exchange.usage + request.estimate())

        return exchange.ask(prompt.request, accept, permit)

    def _decision(
        self, answer: Answer, situation: Situation, views: Views, looks: Looks, frame_ids: tuple[str, ...]
    ) -> Decision:
        config, full = self._config, self._config.planner.memory == "full"
        if not full and (answer.queries or answer.new_rules or answer.withdrawn_rules):
            raise BadReplyError("this memory takes no queries and keeps no rules")
        entities = {entity.entity_id: entity for entity in situation.entities}
        aims = Aims(entities, views, self._pointer, config.robot.workspace, by_id=full)
        memo = Memo(
            seen_until_ns=views.frames.stamp_ns,
            frame_ids=frame_ids,
            watches=tuple(map(aims.position, answer.watch)) if config.planner.has("watches") else (),
            indices=looks.indices_for(answer),
            pictures=tuple(dict.fromkeys(answer.pictures)),
            queries=tuple(query.to_query() for query in answer.queries),
        )
        queries.check_limit(memo.queries, situation)
        positions = Positions(situation, aims)
        steps = Steps(config, situation, aims, positions)
        subgoals = steps.of(answer.skills)
        # Only the model can judge a step that has nothing to verify, or one that nobody would repair.
        must_look = any(not (full and subgoal.postconditions) for subgoal in subgoals)
        return Decision(
            rollout_id=situation.rollout_id,
            planner="vlm",
            outcome="act" if must_look else answer.outcome,
            note=answer.note,
            subgoals=subgoals,
            watches=tuple(Target(pose=Pose(position=p)) for p in (*memo.watches, *looks.standing_watches())),
            shown_frame_ids=frame_ids,
            memo=memo.metadata | steps.memo | positions.memo | _rule_changes(answer, situation),
        )

    def _check_budget(self, situation: Situation, further: Usage) -> None:
        settings = self._config.planner
        since_retry = takewhile(lambda event: event.action_type != "retry", reversed(situation.events))
        spent = Usage.of(since_retry) + further
        for used, limit, unit in (
            (spent.model_calls, settings.max_calls, "calls"),
            (spent.tokens, settings.max_tokens, "tokens"),
        ):
            if used > limit:
                raise _BudgetError(
                    f"the budget of {limit:,} model {unit} is used up; `retry` grants it again"
                )


def _rule_changes(answer: Answer, situation: Situation) -> dict[str, str]:
    """Return the memo by which the supervisor states and withdraws the answer's rules."""
    in_force = [rule.rule_id for rule in situation.past.rules]
    for rule_id in answer.withdrawn_rules:
        if rule_id not in in_force:
            raise BadReplyError(
                f"there is no rule '{rule_id:.40}'; in force: {', '.join(in_force) or 'none'}"
            )
    changes = {STATE_RULE: "\n".join(answer.new_rules), WITHDRAW_RULES: " ".join(answer.withdrawn_rules)}
    return {key: text for key, text in changes.items() if text}
