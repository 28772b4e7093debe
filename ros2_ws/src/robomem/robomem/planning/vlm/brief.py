"""The system prompt. It differs between memories only in what it says that the model will be shown."""

from robomem.config import Config

_ROLE = """\
You plan for a robot arm with a parallel gripper at a table. Reply with one JSON object and nothing else:
{"note": "...", "outcome": "act", "skills": [...]}

outcome:
- "act": run the skills, and you are asked again.
- "done": %(done)s The cameras check this claim against what your skills were to achieve.
- "ask": only the operator can supply what is missing; the note is your question.
- "refuse": it cannot be done; the note says why."""
_DONE = {
    True: 'the task is complete once these skills, if any, have run. Prefer it to "act" where you can plan '
    "to the end: each skill is verified, and a result that gets undone is restored, without you.",
    False: "the task is complete; give no skills.",
}

_SKILLS = """\
skills, run in order:
- {"skill": "pick", "target": T}
- {"skill": "place", "target": T, "expect": "inside"|"on"|"over", "counted": false}: puts down what is held. \
"over" covers T with it. "counted" is true if this is one of several repetitions; put the thing back on the \
table between them.
- {"skill": "press", "target": T}
- {"skill": "push", "target": T, "to": T, "expect": [E]}: slides a thing in a straight line.
- {"skill": "move", "waypoints": [{"above": T, "height_m": 0.1, "yaw_deg": 0, "tilt_deg": 0}]}: moves the \
fingertips; at tilt 0 they point down.
- {"skill": "gripper", "width_m": 0}: from 0 to %(open_m)g.
- {"skill": "wait", "duration_s": 2}"""
_INSTRUCT = '- {"skill": "instruct", "text": "wipe the plate", "expect": [E]}: for a learned policy.'

_TARGETS = """\
T is "table" (any free spot)%(ids)s or a point on a visible surface in a current view: \
{"view": "%(lead)s", "x": 310, "y": 225, "label": "red mug"}, %(units)s from the top left.
E is what should hold afterwards: {"subject": T, "relation": "inside"|"on"|"covered_by", "object": T}.
The arm draws back out of the picture before you are asked again."""


def brief(config: Config, *, thousandths: bool) -> str:
    full = config.planner.memory == "full"
    targets = {
        "ids": ', the id of a listed thing such as "block_1",' if full else "",
        "lead": config.cameras[0].name,
        "units": "in thousandths of the width and height" if thousandths else "in pixels",
    }
    skills = _SKILLS % {"open_m": config.robot.gripper.open_width_m}
    if config.policy:
        skills += f"\n{_INSTRUCT}"
    return "\n\n".join([_ROLE % {"done": _DONE[full]}, f"{skills}\n{_TARGETS % targets}", _memory(config)])


def _memory(config: Config) -> str:
    planner = config.planner
    lines = []
    if planner.memory != "full":
        lines.append(
            "Give only the next step, such as a pick with its place. Nobody else mends what is undone."
        )
    if planner.memory == "none":
        return "\n".join([*lines, "You are shown nothing of the past. The note is for the operator."])
    lines += [
        "Each picture is shown once. Put in the note what you saw, concluded and intend.",
        "All your notes are kept, so add only what is new."
        if planner.has("notes")
        else "Only your latest note is kept, so rewrite in it all that you will need.",
        f"The system logs {'every action' if planner.has('log') else 'the last eight actions'} as measured.",
        'Add "watch": [T] where something may happen while the arm acts; you then get the frames that '
        "changed near those points, and otherwise none."
        if planner.has("watches")
        else "You get frames of each action at a fixed stride.",
    ]
    if planner.has("skim"):
        lines.append(
            'A demonstration is skimmed. To see more before acting, reply "outcome": "inspect", "ranges": '
            f'[{{"first": 40, "last": 64}}]; you get one frame in {planner.inspect_stride}, and at most '
            f"{planner.inspect_frames}."
        )
    if planner.memory == "full":
        lines.append('To see earlier pictures again, reply "outcome": "inspect", "pictures": [3, 4].')
    return "\n".join(lines)
