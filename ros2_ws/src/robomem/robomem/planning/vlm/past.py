"""The little that a model is told of earlier tasks, and the names by which it refers to remembered places."""

import json
import math
from collections.abc import Iterable, Iterator

from robomem.models import BadReplyError
from robomem.planning.rules.recall import displaces
from robomem.planning.vlm.beliefs import believed
from robomem.records import TABLE, Situation
from robomem.records.past import PastMove, PastPlace
from robomem.records.predicates import OWN_PLACEMENTS, PREDICATES
from robomem.records.skills import AT_SPOT_M

AT = "@"  # between a thing's id and a time, as in block_1@first
_LAST_TASKS, _LAST_MOVES, _FIRST_MOVES = 5, 12, 2
_MAX_MOVES = 40  # of the last task, or of one query's answer
_MAX_CHARACTERS = 600  # of an earlier instruction, or of why it failed
_MOVERS = {"robot": "you moved", "other": "someone moved", "unknown": "an unknown cause moved"}


class PastView:
    """Describes earlier tasks to a model, and resolves the places that it names.

    Moves count backwards from the task's start, so that a number keeps its meaning during the task.
    """

    def __init__(self, situation: Situation) -> None:
        self._situation, self._past = situation, situation.past
        earlier = [move for move in self._past.moves if move.rollout_id != situation.rollout_id]
        self._moves = {len(earlier) - index: move for index, move in enumerate(earlier)}  # oldest first

    @property
    def is_empty(self) -> bool:
        return not (self._past.tasks or self._moves)

    def earlier_tasks(self) -> str:
        """Return the last few tasks and moves, and the robot's very first moves."""
        if self.is_empty:
            return ""
        shown, known = self._latest_numbers(), self._past.tasks
        moved_in = {self._moves[number].rollout_id for number in shown}
        tasks = [task for task in known if task in known[-_LAST_TASKS:] or task.rollout_id in moved_in]
        rollout_ids = {task.rollout_id for task in tasks}
        is_whole = self._past.has_all_moves and len(shown) == len(self._moves)
        lines = [f"Before this task, oldest first, with {'all' if is_whole else 'only the latest'} moves:"]
        lines += ["(Other tasks are not shown.)"] if len(tasks) < len(known) else []
        if others := [n for n, move in self._moves.items() if move.rollout_id not in rollout_ids]:
            lines += ["Outside the tasks below:", *self._move_lines(others, shown)]
        for task in tasks:
            reason = f", {_quoted(_cut(task.reason))}" if task.reason and task.status != "succeeded" else ""
            lines.append(f"Earlier task {_quoted(_cut(task.instruction))}: {task.status}{reason}")
            numbers = [n for n, move in self._moves.items() if move.rollout_id == task.rollout_id]
            lines += self._move_lines(numbers, shown)
        own = [n for n, m in self._moves.items() if m.mover == "robot" and displaces(m)][:_FIRST_MOVES]
        if self._past.has_all_moves and not shown.issuperset(own):
            lines += ["Your very first moves:", *map(self._move_line, own)]
        return "\n".join(lines)

    def present(self) -> str:
        """Return the rules in force, and the things that are not where they were first seen."""
        rules = [f"{rule.rule_id}: {_quoted(rule.text)}" for rule in self._past.rules]
        moved = [
            f"{first.entity_id}{AT}first {_worded(first)}"
            for first in self._past.first_places
            if (now := self._now(first.entity_id)) and not _is_same(first, now)
        ]
        lines = [f"Not where they were first seen: {', '.join(moved)}"] if moved else []
        return "\n".join([*lines, *(["Standing rules:", *rules] if rules else ["No standing rules."])])

    def moves_citing(self, event_ids: Iterable[str]) -> list[str]:
        """Return the moves that these events ended or told the origin of, but for those always shown."""
        cited, shown = set(event_ids), self._latest_numbers()
        numbers = [
            number
            for number, move in self._moves.items()
            if number not in shown
            and (move.destination.event_id in cited or (move.origin and move.origin.event_id in cited))
        ]
        return list(self._move_lines(numbers, set(numbers[-_MAX_MOVES:])))

    def place(self, name: str) -> PastPlace:
        """Return the place with a name such as block_1@3, block_1@first or block_1@start."""
        entity_id, _, when = name.partition(AT)
        if when == "first":
            places: list[PastPlace | None] = list(self._past.first_places)
        elif when == "start":
            own = (m for m in self._past.moves if m.rollout_id == self._situation.rollout_id)
            places = [*(move.origin for move in own), self._now(entity_id)]
        else:
            places = [move.origin for number, move in self._moves.items() if str(number) == when]
        for place in places:
            if place and place.entity_id == entity_id:
                return place
        raise BadReplyError(f"no place '{name:.60}' is remembered; copy its name from what you were shown")

    def _now(self, entity_id: str) -> PastPlace | None:
        facts = (fact for name in OWN_PLACEMENTS for fact in believed(self._situation, name))
        fact = next((fact for fact in facts if fact.subject == entity_id), None)
        entity = next((e for e in self._situation.entities if e.entity_id == entity_id), None)
        if not (fact and entity):
            return None
        return PastPlace(
            entity_id=entity_id,
            predicate=fact.predicate,
            object_id=fact.object or "",
            position=entity.position,
        )

    def _latest_numbers(self) -> set[int]:
        """Return the latest moves, and all of the last task that made any, which `undo` needs."""
        last_id = next((m.rollout_id for m in reversed(self._moves.values()) if m.mover == "robot"), None)
        return {
            number
            for number, move in self._moves.items()
            if number <= (_MAX_MOVES if move.rollout_id == last_id else _LAST_MOVES)
        }

    def _move_lines(self, numbers: list[int], shown: set[int]) -> Iterator[str]:
        if left_out := len(set(numbers) - shown):
            yield f"- moves not shown: {left_out}"
        yield from (self._move_line(number) for number in numbers if number in shown)

    def _move_line(self, number: int) -> str:
        move: PastMove = self._moves[number]
        name, end = move.destination.entity_id, _worded(move.destination)
        if not move.origin:
            return f"- {name} appeared {end}"
        who = f"{_MOVERS[move.mover]} {name}: it" if displaces(move) else name
        return f"- {who} was {_worded(move.origin)} ({name}{AT}{number}), then {end}"


def _worded(place: PastPlace) -> str:
    row = PREDICATES.get(place.predicate)
    if not row:
        return place.predicate
    spot = (
        " at x {:.2f} y {:.2f}".format(*place.position) if place.position and place.predicate == "on" else ""
    )
    return f"{row.wording} {place.object_id}{spot}"


def _is_same(first: PastPlace, now: PastPlace) -> bool:
    """Whether two places are the same. A thing that has only been covered is still where it was."""
    is_covered = now.predicate == "covered_by" and first.object_id == TABLE
    if not is_covered and (first.predicate, first.object_id) != (now.predicate, now.object_id):
        return False
    if first.object_id != TABLE or not (first.position and now.position):
        return True
    return math.dist(first.position[:2], now.position[:2]) <= AT_SPOT_M


def _cut(text: str) -> str:
    return text[:_MAX_CHARACTERS] + "…" * (len(text) > _MAX_CHARACTERS)


def _quoted(text: str) -> str:
    """Quote a person's words, so that nothing in them can pass for another line."""
    return json.dumps(text, ensure_ascii=False)
