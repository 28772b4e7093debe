"""Chooses the recorded frames to show a model: of the demonstration, of the last action, or asked for."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TypeVar

from robomem.config import PlannerConfig
from robomem.models import BadReplyError
from robomem.planning.vlm.beliefs import met_goals, top_of
from robomem.planning.vlm.history import clock, go_ns
from robomem.planning.vlm.memo import Memo, memos_of
from robomem.planning.vlm.reply import PlannerReply
from robomem.recording.evidence import from_jpeg
from robomem.recording.footage import Footage
from robomem.recording.selection import without_repeats
from robomem.records import SECOND_NS, EvidenceFrame, Frame, Pose, Situation, Target, Vector

T = TypeVar("T")

_OPENING_FRAMES, _OPENING_NS = 6, 10 * SECOND_NS  # at most, from before the first decision
_REPEATS = " Those that show no change are left out."
_RESET = ", the scene as your task began, which may have been reset"


@dataclass(frozen=True)
class FrameGroup:
    """Frames that are shown under one heading."""

    heading: str
    frames: Sequence[tuple[str, EvidenceFrame]] = field(default_factory=list)  # each with its caption


class FrameSelector:
    def __init__(self, config: PlannerConfig, footage: Footage, situation: Situation) -> None:
        self._config, self._footage, self._situation = config, footage, situation
        self._memos = memos_of(situation.events)
        self.demonstration_length = footage.demonstration_length()
        self.earlier_ids = [name for memo in self._memos for name in memo.frame_ids]  # picture n is [n - 1]

    def groups(self, now: Frame) -> list[FrameGroup]:
        """Return the recorded frames for this decision. `now` is the lead camera's current view."""
        config = self._config
        if config.memory == "none":
            return []
        if not self._memos:
            return self._skim(now.camera) + self._opening(now)
        last, groups = self._memos[-1], []
        if last.indices:
            is_capped = len(last.indices) + len(last.pictures) >= config.inspect_frames
            heading = f"The frames that you asked for{_cap_note(config.inspect_frames) * is_capped}."
            groups.append(self._demonstration(heading, last.indices, now.camera))
        groups += [self._again(number) for number in last.pictures]
        if config.has("watches"):
            return groups + self._watched(last, now.stamp_ns)
        frames = self._footage.every(config.fixed_stride, last.seen_until_ns, now.stamp_ns)
        return [*groups, self._timed("Since your last reply", frames, config.max_frames)]

    def standing_watches(self) -> dict[Vector, int]:
        """The place of each met goal, with the time at which the arm had left it."""
        if self._config.memory != "full" or not self._config.has("watches"):
            return {}
        entities = {entity.entity_id: entity for entity in self._situation.entities}
        watches: dict[Vector, int] = {}
        for goal in met_goals(self._situation):
            place = entities.get(goal.object or "") or entities.get(goal.subject)
            if place and goal.object and goal.predicate != "held_by":
                watches[top_of(place)] = max(watches.get(top_of(place), 0), self._left_ns(place.entity_id))
        return watches

    def indices_for(self, reply: PlannerReply) -> tuple[int, ...]:
        """The demonstration's frames that an answer asks for. Raises if it asks for what cannot be shown."""
        config, count = self._config, len(self.earlier_ids)
        if reply.pictures and config.memory != "full":
            raise BadReplyError("earlier pictures cannot be shown again")
        if len(reply.pictures) > config.inspect_frames:
            raise BadReplyError(f"ask for at most {config.inspect_frames} pictures")
        if unknown := [number for number in reply.pictures if not 1 <= number <= count]:
            raise BadReplyError(f"there is no picture {unknown[0]}; they run from 1 to {count}")
        length = self.demonstration_length if reply.ranges and config.has("skim") else 0
        indices: set[int] = set()
        for asked in reply.ranges:
            if not length:
                raise BadReplyError("there is no demonstration to inspect")
            if not asked.first <= min(asked.last, length - 1):
                raise BadReplyError(f"a range must rise, within the demonstration's frames 0 to {length - 1}")
            indices.update(range(asked.first, min(asked.last + 1, length), config.inspect_stride))
        return tuple(_spread(sorted(indices), config.inspect_frames - len(reply.pictures)))

    def _skim(self, lead: str) -> list[FrameGroup]:
        if not (length := self.demonstration_length):
            return []
        config = self._config
        stride = config.skim_stride if config.has("skim") else config.fixed_stride
        stride = max(stride, math.ceil(length / config.max_frames))
        ends = self._footage.demonstration([0, length - 1])
        times = " to ".join(clock(end.stamp_ns, self._situation.events) for end in ends if end.camera == lead)
        heading = f"A demonstration came first{times and f', {times}'}. One in {stride} of its frames, "
        indices = sorted({*range(0, length, stride), length - 1})
        return [self._demonstration(f"{heading}0 to {length - 1}.", indices, lead)]

    def _demonstration(self, heading: str, indices: Sequence[int], lead: str) -> FrameGroup:
        """Return these frames of the demonstration.

        If the lead camera filmed it, those at its end are marked as the scene in which the task begins.
        """
        final = self._footage.demonstration([self.demonstration_length - 1])
        frames = [*self._footage.demonstration(list(indices))]
        news = without_repeats(from_jpeg(frame.jpeg) for frame in (*frames, *final))
        kept = [n for n in range(len(frames)) if n in news or not self._config.has("skim")]
        reset_from = news[-1] if final and final[0].camera == lead and len(news) > 1 else len(frames)
        shown = [(f"frame {indices[n]}{_RESET * (n >= reset_from)}", frames[n]) for n in kept]
        return FrameGroup(heading + _REPEATS * (len(kept) < len(frames)), shown)

    def _opening(self, now: Frame) -> list[FrameGroup]:
        """What the scene looked like before the first decision, if that is not how it looks now."""
        since_ns = max(go_ns(self._situation.events) - 1, now.stamp_ns - _OPENING_NS)
        frames = self._footage.every(self._config.inspect_stride, since_ns, now.stamp_ns - 1)
        *earlier, _ = without_repeats(chain((from_jpeg(frame.jpeg) for frame in frames), [now.rgb]))
        changed = [frames[n] for n in earlier]
        return [self._timed("Since the task began", changed, _OPENING_FRAMES)] if changed else []

    def _again(self, number: int) -> FrameGroup:
        if frame := self._footage.frame(self.earlier_ids[number - 1]):
            return FrameGroup("", [(f"picture {number} again", frame)])
        return FrameGroup(f"Picture {number} is no longer in the recording.")

    def _watched(self, last: Memo, until_ns: int) -> list[FrameGroup]:
        spans = defaultdict(list, {last.seen_until_ns: list(last.watches)} if last.watches else {})
        for position, left_ns in self.standing_watches().items():
            spans[max(left_ns, last.seen_until_ns)].append(position)
        cap, crop = self._config.watch_frames, self._config.crop_watches
        found: dict[int, EvidenceFrame] = {}
        for since_ns, positions in spans.items():  # the model's own come first, and have the first claim
            if len(found) < cap and since_ns < until_ns:
                points = [Target(pose=Pose(position=position)) for position in positions]
                for frame in self._footage.changed_near(
                    points, since_ns, until_ns, cap=cap - len(found), crop=crop
                ):
                    found.setdefault(frame.stamp_ns, frame)
        if not found:
            return [FrameGroup("Nothing changed near your watch points.")] if last.watches else []
        heading = f"{'Crops of frames' if crop else 'Frames'} that changed near a watched point"
        heading += _cap_note(cap) * (len(found) >= cap)
        return [self._timed(heading, [found[stamp_ns] for stamp_ns in sorted(found)], cap)]

    def _timed(self, heading: str, frames: Sequence[EvidenceFrame], cap: int) -> FrameGroup:
        shown = [(clock(frame.stamp_ns, self._situation.events), frame) for frame in _spread(frames, cap)]
        return FrameGroup(f"{heading}{_cap_note(cap) * (len(frames) > cap)}:", shown)

    def _left_ns(self, entity_id: str) -> int:
        """Return when the arm had drawn back from its last skill on the entity.

        Earlier changes are its own.
        """
        left_ns, busy = 0, False
        for event in self._situation.events:
            if event.event_type == "skill_started" and entity_id in event.entity_ids:
                busy = True
            elif busy and event.event_type in ("subgoal_started", "planner_asked", "note"):
                left_ns, busy = event.timestamp_ns, False
        return self._situation.stamp_ns if busy else left_ns


def _cap_note(cap: int) -> str:
    return f" (at most {cap} are shown, so some may be missing)"


def _spread(items: Sequence[T], cap: int) -> list[T]:
    """Return at most `cap` of the items, evenly spread from the first to the last."""
    if len(items) <= cap:
        return list(items)
    return [items[round(n * (len(items) - 1) / max(cap - 1, 1))] for n in range(cap)]
