"""The execution log and the notes, as a view of the ledger. The model can write only the notes."""

import json
from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from robomem.config import PlannerConfig
from robomem.planning.vlm.memo import Memo
from robomem.records import SECOND_NS, Event
from robomem.records.predicates import PLACEMENTS

_LAST_ACTIONS = 8
_BELIEFS = (
    "arm_moved",
    "external_disturbance",
    "unexpected_outcome",
    "identity_lost",
    "repair_queued",
    "operator_statement",
)


class _Entry(NamedTuple):
    kind: str  # log, note or amendment
    text: str
    is_action: bool = False


def history(events: Sequence[Event], config: PlannerConfig) -> list[str]:
    """Return the log and the notes as blocks of text, oldest first.

    With the whole log and all notes, a later ledger only adds blocks.
    """
    entries = _entries(events, config)
    actions = [index for index, entry in enumerate(entries) if entry.is_action]
    notes = [index for index, entry in enumerate(entries) if entry.kind == "note"]
    first = {"log": 0, "note": 0, "amendment": 0}
    if not config.has("log") and len(actions) > _LAST_ACTIONS:
        first["log"] = actions[-_LAST_ACTIONS - 1] + 1
    if not config.has("notes") and notes:
        first["note"] = notes[-1]
    if config.memory == "none":
        first["log"] = first["note"] = len(entries)
    blocks = []
    for kind, run in groupby((e for n, e in enumerate(entries) if n >= first[e.kind]), lambda e: e.kind):
        texts = [entry.text for entry in run]
        blocks += ["\n".join(["Log:", *texts])] if kind == "log" else texts
    return blocks


def clock(stamp_ns: int, events: Sequence[Event]) -> str:
    return f"{(stamp_ns - events[0].timestamp_ns) / SECOND_NS:.1f} s"


def go_ns(events: Sequence[Event]) -> int:
    """Return when the arm was first free to act: after the demonstration, or else at the task's start."""
    before_plans = takewhile(lambda event: not Memo.of(event), events)
    return next((e for e in before_plans if e.action_type == "continue"), events[0]).timestamp_ns


def _entries(events: Sequence[Event], config: PlannerConfig) -> list[_Entry]:
    entries, shown, full = [], 0, config.memory == "full"
    for event in events:
        if memo := Memo.of(event):
            seen = f" on pictures {shown + 1}-{shown + len(memo.frame_ids)}" if full else ""
            shown += len(memo.frame_ids)
            # Quoted, so that nothing in a note can pass for a line of the log.
            entries.append(
                _Entry("note", f"Your note{seen}: {json.dumps(event.summary, ensure_ascii=False)}")
            )
        elif event.action_type == "amend":
            entries.append(_Entry("amendment", event.summary))
        elif line := _log_line(event, full=full):
            text = f"{clock(event.timestamp_ns, events)} {' '.join(line.split())}"
            entries.append(_Entry("log", text, is_action=event.event_type == "skill_ended"))
    return entries


def _log_line(event: Event, *, full: bool) -> str:
    """Return an event's line in the log, or an empty string.

    Only the full memory shows ids and what the observer made of the scene, as they come from tracking.
    """
    ids = f" ({', '.join(event.entity_ids)})" if full and event.entity_ids else ""
    match event.event_type:
        case "subgoal_started":
            return f"step: {event.summary}"
        case "skill_ended":
            return f"{event.action_type}{ids}: {_measured(event)}"
        case "skill_completed" if full:
            return "verified" if event.predicate_deltas else ""
        case "subgoal_met" | "skill_failed" | "plan_dropped" | "operator_answer":
            return event.summary
        case "note" | "rule_stated" | "rule_withdrawn":  # the note is of the final check, and not the model's
            return event.summary
        case kind if full and kind in _BELIEFS:
            return f"{event.summary}{ids}"
        case "observation" if full:  # where things are first seen is in the list of things
            is_state = not any(delta.fact.predicate in PLACEMENTS for delta in event.predicate_deltas)
            return f"{event.summary}{ids}" if is_state else ""
    return ""


def _measured(event: Event) -> str:
    said = event.metadata
    parts = [f"gripper {float(said['gripper_width_m']) * 1000:.0f} mm"] if "gripper_width_m" in said else []
    if "tool_position_m" in said:
        parts.append(
            f"tool at {' '.join(f'{float(value):.2f}' for value in said['tool_position_m'].split())} m"
        )
    return ", ".join(parts if event.expected else [*parts, event.summary])
