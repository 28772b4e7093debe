"""Looks up where things have been, and who moved which, in what the memory tells of the past."""

import math
from collections.abc import Container, Sequence

from robomem.planning.rules.errors import CannotError
from robomem.records.past import Past, PastMove, PastPlace
from robomem.records.skills import AT_SPOT_M


class MoveHistory:
    """Answers the planner's questions about earlier moves."""

    def __init__(self, past: Past) -> None:
        self._past = past
        self._moves = [move for move in past.moves if displaces(move)]

    def moved_ids(self, mover: str, among: Container[str] | None, nth: int, *, several: bool) -> list[str]:
        """Return which of these things the mover has moved; with `nth`, the nth thing, or for -1 the last.

        The last `several` are those of the last task in which it moved any.
        """
        moves = [move for move in self._moves if move.mover == mover]
        moves = [move for move in moves if among is None or move.destination.entity_id in among]
        if nth >= 0 and not self._past.has_all_moves:
            raise CannotError("My memory of moves does not reach back that far; name the thing.")
        if nth < 0:
            moves = (
                [move for move in moves if move.rollout_id == moves[-1].rollout_id] if several else moves[-1:]
            )
        ids = _ids(moves)
        return ids[nth - 1 : nth] if nth > 0 else ids

    def moved_in_last_task(self) -> list[str]:
        return _ids(self._of_last_task(self._moves))

    def places_before_last_task(self) -> dict[str, PastPlace | None]:
        """Return where each thing was that the arm moved, covered or uncovered in the last task."""
        moves = self._of_last_task(self._past.moves)
        return {move.destination.entity_id: self._origin(move) for move in reversed(moves)}

    def previous_place(self, thing_id: str) -> PastPlace | None:
        """Return where it was before it was last moved. All that the arm did in one task is one move."""
        moves = [move for move in self._moves if move.destination.entity_id == thing_id]
        while len(moves) > 1 and len({(move.mover, move.rollout_id) for move in moves[-2:]}) == 1:
            if moves[-1].mover != "robot":
                break
            moves.pop()
        return self._origin(moves[-1]) if moves else None

    def hidden_ids(self, cover_id: str) -> set[str]:
        """Return all that has come out from under the cover."""
        origins = (move.origin for move in self._past.moves if move.origin)
        return {o.entity_id for o in origins if (o.predicate, o.object_id) == ("covered_by", cover_id)}

    def first_place(self, thing_id: str) -> PastPlace | None:
        return next((place for place in self._past.first_places if place.entity_id == thing_id), None)

    def _of_last_task(self, moves: Sequence[PastMove]) -> list[PastMove]:
        last = [task.rollout_id for task in self._past.tasks[-1:]]
        return [move for move in moves if move.mover == "robot" and move.rollout_id in last]

    def _origin(self, move: PastMove) -> PastPlace | None:
        """Return the last resting place before the move, which the hand is not."""
        up_to = self._past.moves[: self._past.moves.index(move) + 1]
        origins = (m.origin for m in reversed(up_to) if m.destination.entity_id == move.destination.entity_id)
        return next((place for place in origins if not place or place.predicate != "held_by"), None)


def _ids(moves: Sequence[PastMove]) -> list[str]:
    return list(dict.fromkeys(move.destination.entity_id for move in moves))


def displaces(move: PastMove) -> bool:
    """Whether the thing itself moved, and was not just covered, uncovered or seen for the first time."""
    origin, destination = move.origin, move.destination
    if not origin or destination.predicate in ("covered_by", "unknown"):
        return False
    if origin.predicate != "covered_by" or destination.predicate != "on":
        return True
    start, end = origin.position, destination.position
    return bool(start and end and math.dist(start[:2], end[:2]) > AT_SPOT_M)
