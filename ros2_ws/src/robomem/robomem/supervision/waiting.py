"""Runs a wait that ends at a stated time, or on a change near a point, as a series of short holds."""

from collections.abc import Callable
from itertools import takewhile

from robomem.records import SECOND_NS, TASK_STARTED, Skill, SkillError, SkillResult, Subgoal, Task
from robomem.records.skills import SINCE_START
from robomem.supervision.peers import Peers

_FRAME_S = 0.1  # between two looks at a watched point
_LONGEST_S = 1.0  # of one plain wait, after which the clock is read again
_LATE_S = 0.25  # what is to follow a time that has passed by more is not done
_COMPARED_NS = SECOND_NS  # a change may build up over this long


def has_cue(skill: Skill) -> bool:
    """Whether the skill is a wait for a time or a change, on which the skills after it depend."""
    return skill.kind == "wait" and (skill.text == SINCE_START or skill.target.pose is not None)


def is_cued(task: Task, subgoal: Subgoal) -> bool:
    """Whether the next skill waits for a cue or follows such a wait, so that a retry would be too late."""
    earlier = takewhile(lambda other: other.subgoal_id != subgoal.subgoal_id, task.subgoals)
    before = [other.skills[-1] for other in earlier if other.status == "done"][-1:]
    return any(map(has_cue, (*before, *subgoal.skills[: subgoal.skills_done + 1])))


def await_cue(
    skill: Skill, peers: Peers, rollout_id: str, now_ns: int, hold: Callable[[float], SkillResult]
) -> SkillResult:
    """Keep still with `hold` until the cue. The result is NOT_REACHED if that is past, or never comes."""
    since_ns = origin_ns = now_ns
    if skill.text == SINCE_START:
        origin_ns = next(e.timestamp_ns for e in peers.events(rollout_id) if e.event_type == TASK_STARTED)
    left_s = skill.duration_s - (now_ns - origin_ns) / SECOND_NS
    if left_s < -_LATE_S:
        return _missed(hold(0.0), f"the time to wait for had passed {-left_s:.1f} s before")
    is_watched = skill.target.pose is not None
    while True:
        result = hold(min(max(left_s, 0.0), _FRAME_S if is_watched else _LONGEST_S))
        if is_watched:
            seen_ns = peers.look(result.stamp_ns).stamp_ns
            if peers.has_changed(skill.target, max(since_ns, seen_ns - _COMPARED_NS), seen_ns):
                return result
        left_s = skill.duration_s - (result.stamp_ns - origin_ns) / SECOND_NS
        if left_s < _FRAME_S / 2:
            return _missed(result, "nothing changed near the point") if is_watched else result


def _missed(result: SkillResult, reason: str) -> SkillResult:
    return result.but(error_code=SkillError.NOT_REACHED, message=reason)
