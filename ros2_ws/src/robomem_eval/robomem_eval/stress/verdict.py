"""Judges what a trial left behind against the stack's guarantees."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from robomem.records import Event, Record
from robomem_eval.outcome import EpisodeResult
from robomem_eval.stress.faults import FAULTS

_STILL_RAD = 0.01


@dataclass(frozen=True)
class TrialRecord:
    """What a trial left behind, to be judged."""

    episode: EpisodeResult
    struck: bool
    acknowledged: Collection[str]  # the ids of the events that a client was told of
    stored: Sequence[Event]
    check: Sequence[str]
    stale_motion_rad: float  # by the world's own measure


class TrialResult(Record):
    fault: str
    recoverable: bool
    struck: bool  # the fault came before the task's end
    episode: EpisodeResult
    lost_events: int
    check: tuple[str, ...]  # what `memory check` finds
    moved_on_stale_data: bool
    unfinished: bool  # neither done, nor failed with a reason, nor waiting for an operator
    unrecovered: bool  # the fault passed, and the task did not succeed
    unnoticed: bool  # the arm was not held, or for a reason that does not name the fault
    false_events: int  # disturbances, on a table that nobody touched


def judge(name: str, record: TrialRecord) -> TrialResult:
    fault, episode, stored = FAULTS[name], record.episode, record.stored
    types = [event.event_type for event in stored]
    holds = [event.summary for event in stored if event.event_type in ("arm_held", "task_paused")]
    ends = ("failed", "review", "paused") if fault.latches else ("failed", "review")
    took_late_answer = episode.chunks > 0 or (fault.lasting == "model" and "subgoal_started" in types)
    return TrialResult(
        fault=name,
        recoverable=fault.is_recoverable,
        struck=record.struck,
        episode=episode,
        lost_events=len(set(record.acknowledged) - {event.event_id for event in stored}),
        check=tuple(record.check),
        moved_on_stale_data=record.stale_motion_rad > _STILL_RAD or took_late_answer,
        unfinished=not (episode.status == "succeeded" or (episode.status in ends and episode.cause)),
        unrecovered=fault.is_recoverable and not episode.success,
        unnoticed=bool(record.struck and fault.reason) and not any(fault.reason in hold for hold in holds),
        false_events=types.count("external_disturbance") if fault.in_motion else 0,
    )
