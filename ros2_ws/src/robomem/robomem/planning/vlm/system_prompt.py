"""The system prompt. It tells only of what is on offer, and stays the same throughout a task."""

from robomem.config import Config, PlannerConfig, RobotConfig
from robomem.planning.vlm.offer import Offer
from robomem.robot.pace import PEAK_SPEED, SHORTEST_MOVE_S
from robomem.skills.registry import by_predicate

_ROLE = """\
You plan for a robot arm with %(tool)s at a table. Reply with one JSON object and nothing else:
{"note": "...", "outcome": "act", "skills": [...]}

outcome:
- "act": run the skills; the arm draws back with what it holds, and you are asked again.
- "done": %(done)s The cameras check what your skills were to achieve; whether that is the task is up to you.
- "ask": only the operator can supply what is missing; the note is your question.
- "refuse": it cannot be done; the note says why."""
_DONE = {
    True: 'the task is complete once these skills, if any, have run. Prefer it to "act" where you can plan '
    "to the end: a result that someone else undoes is restored without you, and you are asked again if a "
    "skill keeps failing or leaves nothing to check.",
    False: "the task is complete; give no skills.",
}
_RESTRAINT = "Move nothing for a question, a report of what is so, a prohibition, or an unmet condition."
_GOALS = """\
Goals go among them, do their own picks, and move nothing if it is so already. What covers or tops a listed \
thing is put aside for you."""

_TARGETS = """\
T is "table" (any free spot)%(ids)s or a point in a current view: \
{"view": "%(lead)s", "x": 310, "y": 225, "label": "red mug"}, %(units)s from the top left. A point is the \
surface seen there, at its own height, and stands for the thing that is there now, wherever you move it.
E is what should hold afterwards: {"subject": T, "relation": "inside"|"on"|"covered_by", "object": T}, or \
%(states)s with no object."""
_ROBOT = """\
x is ahead of the robot, y to its left and z up, in metres. Left and right are the robot's, whatever a \
picture shows. Yaw 0 is along x, and 90 along y.%(fingers)s The "%(lead)s" camera is fixed. A straight move \
takes %(metre_s).1f s a metre and %(shortest_s)g s at least, and a skill at a thing about %(skill_s).0f s."""
_FINGERS = " The fingers close across the yaw, and their tips reach %g m past the tool."
_DOWN_AND_UP_M, _AROUND_S = 0.36, 1.5  # of a skill: its straight lines; its travel, grip and check

_WORDINGS = """\
If words could mean several things or places, "ask". Give goals also for what is already so, to have it \
checked. Where you move nothing, as for an "if" that is not met, "refuse" and say why. For a "when" that \
may yet come, "act" with a wait, and "ask" after a minute.
Only words such as "always", "from now on", "belongs" or "remember" state a standing rule: reply "done" \
with "new_rules": ["in the operator's words, with names for pronouns"], and skills only for a move that is \
ordered too. To forget one, give "withdrawn_rules": ["rule_1"]. "Tidy up" applies the rules, of which the \
newest wins; with none, ask."""
_LOGGED_LATE = " It logs a change once it has come to rest."
_LOOKING_BACK = """\
"It", "again" and "undo" look back to the last task; "undo" and "back" mean a thing's first @ place in it."""


def system_prompt(config: Config, offer: Offer, *, thousandths: bool) -> str:
    """Return the system prompt for this robot, this kind of memory, and what is on offer."""
    full, lead = config.planner.memory == "full", config.cameras[0].name
    role = _ROLE % {"tool": config.robot.fixed_tool or "a parallel gripper", "done": _DONE[full]}
    targets = {
        "ids": ', the id of a listed thing such as "block_1",' if full else "",
        "lead": lead,
        "units": "in thousandths of the width and height" if thousandths else "in pixels",
        "states": "|".join(f'"{predicate}"' for predicate in by_predicate()),
    }
    skills = ["skills, always carried out, in order:", *offer.skills]
    skills += [_GOALS, *offer.goals] if offer.goals else []
    sections = [
        [role, *_inspecting(config.planner, offer), _RESTRAINT],
        [*map(str, skills), _TARGETS % targets, _robot(config.robot, lead)],
        [_WORDINGS] * full + [_LOOKING_BACK] * ("queries" in offer.options),
        _memory(config.planner),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _robot(robot: RobotConfig, lead: str) -> str:
    metre_s = PEAK_SPEED / robot.approach_speed_m_s
    return _ROBOT % {
        "fingers": "" if robot.fixed_tool else _FINGERS % robot.gripper.fingertip_m,
        "lead": lead,
        "metre_s": metre_s,
        "shortest_s": SHORTEST_MOVE_S,
        "skill_s": _DOWN_AND_UP_M * metre_s + _AROUND_S,
    }


def _inspecting(planner: PlannerConfig, offer: Offer) -> list[str]:
    lines = []
    if "ranges" in offer.options:
        lines.append(
            '- "inspect", with "ranges": [{"first": 40, "last": 64}] and no skills: see one frame in '
            f"{planner.inspect_stride} of those parts of the demonstration, thinned to "
            f"{planner.inspect_frames} in all."
        )
    if "pictures" in offer.options:
        lines.append('- "inspect", with "pictures": [3, 4] and no skills: see earlier pictures again.')
    return lines


def _memory(planner: PlannerConfig) -> list[str]:
    lines = []
    if planner.memory != "full":
        lines.append("Give only the next step, such as a pick and any place. If a result is undone, redo it.")
    if planner.memory == "none":
        return [*lines, "You are shown nothing of the past. The note is for the operator."]
    return [
        *lines,
        "Pictures are not kept. Put in the note what you saw, concluded and intend.",
        "All your notes are kept, so add only what is new."
        if planner.has("notes")
        else "Only your latest note is kept, so rewrite in it all that you will need.",
        f"The system logs {'every action' if planner.has('log') else 'the last eight actions'} as measured, "
        f"and says if one did not work.{_LOGGED_LATE if planner.memory == 'full' else ''}",
        'Beside "skills", add "watch": [T] where something may happen unseen while the arm acts. You then '
        "get the frames that changed near those points, the arm's own passing included, and otherwise none."
        if planner.has("watches")
        else "You get frames of each action at a fixed stride.",
    ]
