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
from robomem.planning.vlm.aims import AimResolver, Pointer
from robomem.planning.vlm.frame_selection import FrameSelector
from robomem.planning.vlm.memo import Memo
from robomem.planning.vlm.past import PastView
from robomem.planning.vlm.plan_builder import PlanBuilder
from robomem.planning.vlm.positions import PositionGoals, checked_end
from robomem.planning.vlm.prompt import prompt_for
from robomem.planning.vlm.reply import PlannerReply
from robomem.planning.vlm.views import Views
from robomem.recording.footage import Footage
from robomem.records import Decision, Pose, Situation, Target, Usage
from robomem.records.decisions import STATE_RULE, WARNING, WITHDRAW_RULES
from robomem.records.task_errors import ERROR_CODE, TaskError


class _BudgetError(RobomemError):
    """The task has used up its model calls or tokens."""


class VlmPlanner:
    """A `Planner` that asks a vision-language model.

    It holds no state: all that it remembers is in the situation, the footage and the memory.
    """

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
        """Ask the model for a decision.

        Whatever goes wrong, the outcome is `ask`. `wanted` is checked before each call to the model.
        """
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
        selector = FrameSelector(settings, self._footage, situation)
        answers = queries.answers(situation, PastView(situation), self._run_query)
        prompt = prompt_for(self._config, situation, views, selector, answers)
        selector.earlier_ids += prompt.frame_ids

        def accept(text: str) -> Decision:
            reply = parse(prompt.reply_type, text)
            decision = self._decision(reply, situation, views, selector, prompt.frame_ids)
            return decision.but(memo=decision.memo | shown_in(prompt.request))

        def permit(request: Request) -> None:
            if not wanted():
                raise RobomemError("nobody waits for this decision any longer")
            self._check_budget(situation, exchange.usage + request.estimate())

        return exchange.ask(prompt.request, accept, permit)

    def _decision(
        self,
        reply: PlannerReply,
        situation: Situation,
        views: Views,
        selector: FrameSelector,
        frame_ids: tuple[str, ...],
    ) -> Decision:
        config, full = self._config, self._config.planner.memory == "full"
        if not full and (reply.queries or reply.new_rules or reply.withdrawn_rules):
            raise BadReplyError("this memory takes no queries and keeps no rules")
        entities = {entity.entity_id: entity for entity in situation.entities}
        aims = AimResolver(entities, views, self._pointer, config.robot.workspace, by_id=full)
        memo = Memo(
            seen_until_ns=views.frames.stamp_ns,
            frame_ids=frame_ids,
            watches=tuple(map(aims.position, reply.watch)) if config.planner.has("watches") else (),
            indices=selector.indices_for(reply),
            pictures=tuple(dict.fromkeys(reply.pictures)),
            queries=tuple(query.to_query() for query in reply.queries),
        )
        queries.check_limit(memo.queries, situation)
        positions = PositionGoals(situation, aims)
        builder = PlanBuilder(config, situation, aims, positions)
        subgoals = builder.of(reply.skills)
        # Only the model can judge a step that has nothing to verify, or one that nobody would repair.
        must_look = any(not (full and subgoal.postconditions) for subgoal in subgoals)
        return Decision(
            rollout_id=situation.rollout_id,
            planner="vlm",
            outcome="act" if must_look else reply.outcome,
            note=reply.note,
            subgoals=subgoals,
            watches=tuple(
                Target(pose=Pose(position=p)) for p in (*memo.watches, *selector.standing_watches())
            ),
            shown_frame_ids=frame_ids,
            memo=memo.metadata | builder.memo | positions.memo | _rule_changes(reply, situation),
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


def _rule_changes(reply: PlannerReply, situation: Situation) -> dict[str, str]:
    """Return the memo by which the supervisor states and withdraws the answer's rules."""
    in_force = [rule.rule_id for rule in situation.past.rules]
    for rule_id in reply.withdrawn_rules:
        if rule_id not in in_force:
            raise BadReplyError(
                f"there is no rule '{rule_id:.40}'; in force: {', '.join(in_force) or 'none'}"
            )
    changes = {STATE_RULE: "\n".join(reply.new_rules), WITHDRAW_RULES: " ".join(reply.withdrawn_rules)}
    return {key: text for key, text in changes.items() if text}
