"""Builds the request for one decision. The parts that only grow come first, for the server's cache."""

from dataclasses import dataclass

from robomem.config import Config
from robomem.models import Picture, Request
from robomem.planning.vlm import queries
from robomem.planning.vlm.beliefs import beliefs
from robomem.planning.vlm.frame_selection import FrameSelector
from robomem.planning.vlm.history import clock, go_ns, history
from robomem.planning.vlm.offer import Offer
from robomem.planning.vlm.past import PastView
from robomem.planning.vlm.reply import PlannerReply, reply_type, schema_for
from robomem.planning.vlm.system_prompt import system_prompt
from robomem.planning.vlm.views import Views
from robomem.recording.evidence import from_jpeg
from robomem.records import SECOND_NS, Situation


@dataclass(frozen=True)
class Prompt:
    request: Request
    frame_ids: tuple[str, ...]  # of its pictures
    reply_type: type[PlannerReply]


def prompt_for(
    config: Config, situation: Situation, views: Views, selector: FrameSelector, answers: str = ""
) -> Prompt:
    """Build the request for a decision. `answers` are the memory's, to the queries of the last reply."""
    planner, full = config.planner, config.planner.memory == "full"
    task = f"Task: {situation.instruction}" + (
        f"\nTask note: {planner.task_note}" if planner.task_note else ""
    )
    past = PastView(situation)
    blocks = (task, past.earlier_tasks() if full else "", *history(situation.events, planner))
    parts: list[str | Picture] = [f"{block}\n" for block in blocks if block]
    stable_parts = len(parts)
    frame_ids: list[str] = []

    def show(caption: str, frame_id: str, picture: Picture) -> None:
        frame_ids.append(frame_id)
        number = f"Picture {len(selector.earlier_ids) + len(frame_ids)}, " if full else ""
        parts.extend([f"{number}{caption}:", picture])

    for group in selector.groups(views.lead):
        parts += [f"{group.heading}\n"] if group.heading else []
        for caption, recorded in group.frames:
            show(caption, recorded.frame_id, views.picture(from_jpeg(recorded.jpeg)))
    now = "" if planner.memory == "none" else f" at {clock(views.frames.stamp_ns, situation.events)}"
    parts.append(f"The current views{now}:\n")
    for frame in views.frames.frames:
        picture = views.current(frame)
        size = "" if views.thousandths else f", {picture.width} by {picture.height}"
        show(f'view "{frame.camera}"{size}', frame.frame_id, picture)
    parts.append(f"{views.bearings(config.robot.workspace.min[2])}{_time_left(config, situation, views)}\n")
    if full:
        latest = (
            beliefs(situation, views),
            past.present(),
            answers,
            "" if past.is_empty else queries.offer(),
        )
        parts.append("\n".join(filter(None, latest)))
    offer = Offer.of(config, has_demonstration=selector.demonstration_length > 0, has_past=not past.is_empty)
    system = system_prompt(config, offer, thousandths=views.thousandths)
    request = Request(system, tuple(parts), schema_for(offer), stable_parts)
    return Prompt(request, tuple(frame_ids), reply_type(offer))


def _time_left(config: Config, situation: Situation, views: Views) -> str:
    if not (limit_s := config.planner.time_limit_s):
        return ""
    left_s = limit_s - (views.frames.stamp_ns - go_ns(situation.events)) / SECOND_NS
    return f" The task has {max(left_s, 0):.0f} s left."
