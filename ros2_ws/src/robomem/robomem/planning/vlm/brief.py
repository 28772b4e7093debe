"""The system prompt. It differs between memories only in what it says that the model will be shown."""

from robomem.config import Config, PlannerConfig
from robomem.config.executor import POLICIES

_ROLE = """\
You plan for a robot arm with a parallel gripper at a table. Reply with one JSON object and nothing else:
{"note": "...", "outcome": "act", "skills": [...]}

outcome:
- "act": run the skills, and you are asked again.
- "done": %(done)s The cameras check what your skills were to achieve; whether that is the task is up to you.
- "ask": only the operator can supply what is missing; the note is your question.
- "refuse": it cannot be done; the note says why.
Move nothing for a question, a report of what is so, a prohibition, or a condition that is not met."""
_DONE = {
    True: 'the task is complete once these skills, if any, have run. Prefer it to "act" where you can plan '
    "to the end: a result that someone else undoes is restored without you, and you are asked again if a "
    "skill keeps failing.",
    False: "the task is complete; give no skills.",
}

_SKILLS = """\
skills, run in order:
- {"skill": "pick", "target": T}: lifts it and keeps holding it, even after "done".
- {"skill": "place", "target": T, "expect": "inside"|"on"|"over", "counted": false}: puts down what is held, \
where there is room; "over" covers T with it. To put it there several times, mark each of those "counted", \
and place it on "table" in between.
- {"skill": "press", "target": T}: once.
- {"skill": "push", "target": T, "to": T, "expect": [E]}: slides a thing straight until its middle is there.
- {"skill": "move", "waypoints": [{"above": T, "height_m": 0.1, "yaw_deg": 0, "tilt_deg": 0}]}: takes the \
fingertips that high over T's top; at tilt 0 they point down.
- {"skill": "gripper", "width_m": 0}: from 0 to %(open_m)g; opening drops what is held.
- {"skill": "wait", "duration_s": 2}"""
_POSITIONS = """\
What covers or tops a listed thing that a skill needs is first put on the table for you.
The skills above are always carried out. Those below are goals: they do their own picks, and move nothing \
if it is so already.
- {"skill": "put", "target": T, "to": T, "expect": "inside"|"on"|"over"}: prefer it for "put X in Y".
- {"skill": "put_beside", "target": T, "side": "next_to"|"left_of"|"right_of"|"in_front_of"|"behind", \
"other": T}
- {"skill": "swap", "target": T, "other": T}
- {"skill": "put_back", "moves": [{"target": T, "to": "block_1@3"}]}: to an @ place, which may be another \
thing's. ID@start is where it was as this task began, and ID@first where it was first seen; the earlier \
moves name the others. Give all that goes back in one put_back, in any order."""
_INSTRUCT = '- {"skill": "instruct", "text": "wipe the plate", "expect": [E]}: for a learned policy.'

_TARGETS = """\
T is "table" (any free spot)%(ids)s or a point on a visible surface in a current view: \
{"view": "%(lead)s", "x": 310, "y": 225, "label": "red mug"}, %(units)s from the top left. A point stands \
for the thing that is there now, wherever your skills move it; the grasp is found for you.
E is what should hold afterwards: {"subject": T, "relation": "inside"|"on"|"covered_by", "object": T}.
The "%(lead)s" camera is fixed; others may face another way. The arm draws back, with what it holds, before \
you are asked again."""

_WORDINGS = """\
Left and right are the robot's, whatever a picture shows. "It", "again" and "undo" look back to the last \
task; "undo" and "back" mean a thing's first @ place in it. If words could mean several things or places, \
"ask". Give goals also for what is already so, to have it checked. Where you move \
nothing, as for an "if" that is not met, "refuse" and say why. For a "when" that may yet come, "act" with \
a wait, and "ask" after a minute.
Only words such as "always", "from now on", "belongs" or "remember" state a standing rule or a note: reply \
"done" with "new_rules": ["in the operator's words, with names for pronouns"], and skills only for a move \
that is ordered too. To \
forget one, give "withdrawn_rules": ["rule_1"]. "Tidy up" applies the rules, of which the newest wins; \
with none, ask."""


def has_policy(config: Config) -> bool:
    return config.executor.back_end_for("instruct") in POLICIES


def brief(config: Config, *, thousandths: bool) -> str:
    full = config.planner.memory == "full"
    targets = {
        "ids": ', the id of a listed thing such as "block_1",' if full else "",
        "lead": config.cameras[0].name,
        "units": "in thousandths of the width and height" if thousandths else "in pixels",
    }
    role = "\n".join([_ROLE % {"done": _DONE[full]}, *_inspecting(config.planner)])
    skills = _SKILLS % {"open_m": config.robot.gripper.open_width_m}
    if has_policy(config):
        skills += f"\n{_INSTRUCT}"
    if full:
        skills += f"\n{_POSITIONS}"
    wordings = [_WORDINGS] if full else []
    return "\n\n".join([role, f"{skills}\n{_TARGETS % targets}", *wordings, _memory(config.planner)])


def _inspecting(planner: PlannerConfig) -> list[str]:
    lines = []
    if planner.has("skim"):
        lines.append(
            '- "inspect", with "ranges": [{"first": 40, "last": 64}] and no skills: see one frame in '
            f"{planner.inspect_stride} of those parts of a demonstration, thinned to "
            f"{planner.inspect_frames} in all."
        )
    if planner.memory == "full":
        lines.append('- "inspect", with "pictures": [3, 4] and no skills: see earlier pictures again.')
    return lines


def _memory(planner: PlannerConfig) -> str:
    lines = []
    if planner.memory != "full":
        lines.append("Give only the next step, such as a pick and any place. If a result is undone, redo it.")
    if planner.memory == "none":
        return "\n".join([*lines, "You are shown nothing of the past. The note is for the operator."])
    lines += [
        "Pictures are not kept. Put in the note what you saw, concluded and intend.",
        "All your notes are kept, so add only what is new."
        if planner.has("notes")
        else "Only your latest note is kept, so rewrite in it all that you will need.",
        f"The system logs {'every action' if planner.has('log') else 'the last eight actions'} as measured, "
        "in the robot's base frame, and says if one did not work.",
        'Beside "skills", add "watch": [T] where something may happen unseen while the arm acts. You then '
        "get the frames that changed near those points, the arm's own passing included, and otherwise none."
        if planner.has("watches")
        else "You get frames of each action at a fixed stride.",
    ]
    return "\n".join(lines)
