"""Turns one event into the facts that it makes and the facts that it ends."""

from collections.abc import Container, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal, NamedTuple

from robomem.errors import RefusedError
from robomem.memory.graph import FactGraph, is_placement
from robomem.records import GOAL_MET, GOALS_SET, Delta, Event, Fact, Proposition
from robomem.records.predicates import PREDICATES


class _Derivation(NamedTuple):
    """A rule of inference: `link(x, c)` and `passes_on(c, p)` imply `passes_on(x, p)`."""

    link: str
    passes_on: str


_RULES = tuple(_Derivation(name, row.passes_on) for name, row in PREDICATES.items() if row.passes_on)
_VALUES = {"true": "true", "false": "false", "unknown": "unresolved"}


class Ending(NamedTuple):
    """How a fact stopped being active. The names are those of the fact's own fields."""

    status: Literal["superseded", "invalidated"]
    invalidated_by_fact_id: str | None
    invalidation_reason: str


class Changes(NamedTuple):
    made: list[Fact]
    ended: list[tuple[Fact, Ending]]


class AppliedEvent(NamedTuple):
    """An event in the ledger, and what it did to its rollout's facts."""

    position: int
    wall_ns: int | None
    event: Event
    graph: FactGraph  # after it
    changes: Changes


def project(graph: FactGraph, event: Event, last_sequence: int) -> Changes:
    """Apply an event to the graph, and return what changed. `RefusedError` is raised before any change."""
    return _Projection(graph, event, last_sequence).run()


def conflict(deltas: Iterable[Delta]) -> str | None:
    """Why these deltas cannot apply together, if they cannot."""
    values: dict[Proposition, str] = {}
    places: dict[tuple[str, str], Proposition] = {}
    for delta in deltas:
        stated = delta.fact
        if values.setdefault(stated, delta.after) != delta.after:
            return f"{stated} is given as both {values[stated]} and {delta.after}"
        if delta.after == "true" and is_placement(stated):
            other = places.setdefault((stated.predicate, stated.subject), stated)
            if other != stated:
                return f"{other} and {stated} cannot both be true"
    return None


class _Projection:
    def __init__(self, graph: FactGraph, event: Event, last_sequence: int) -> None:
        self._graph = graph
        self._event = event
        self._sequence = last_sequence
        self._changes = Changes([], [])

    def run(self) -> Changes:
        deltas = self._distinct_deltas()
        superseded = self._superseded(deltas)
        self._refuse_cycles(deltas, superseded)

        replaces: dict[Proposition, list[Fact]] = {delta.fact: [] for delta in deltas}
        for old, delta in superseded.values():
            replaces[delta.fact].append(old)
        for delta in deltas:
            self._state(delta, sorted(replaces[delta.fact], key=lambda old: old.sequence))
        touched = [*self._changes.made, *(fact for fact, _ in self._changes.ended)]
        self._derive(fact.subject_entity_id for fact in touched)
        self._mark_goals()
        return self._changes

    def _distinct_deltas(self) -> list[Delta]:
        if reason := conflict(self._event.predicate_deltas):
            raise RefusedError(f"event '{self._event.event_id}' has conflicting deltas: {reason}")
        distinct: dict[Proposition, Delta] = {}
        for delta in self._event.predicate_deltas:
            if delta.fact not in distinct or delta.confidence < distinct[delta.fact].confidence:
                distinct[delta.fact] = delta
        return list(distinct.values())

    def _superseded(self, deltas: list[Delta]) -> dict[str, tuple[Fact, Delta]]:
        """Return, by id, each direct fact that the deltas replace, with its delta.

        A restatement goes first.
        """
        graph = self._graph
        restated = [(old, delta) for delta in deltas for old in graph.stating(delta.fact) if old.is_direct]
        displaced = [(old, delta) for delta in deltas for old in self._displaced_by(delta)]
        return {old.fact_id: (old, delta) for old, delta in reversed(restated + displaced)}

    def _displaced_by(self, delta: Delta) -> Iterator[Fact]:
        graph, stated = self._graph, delta.fact
        starts = delta.after == "true"
        if not is_placement(stated) or starts == (graph.belief(stated) is not None):
            return
        for entity in graph.with_contents([stated.subject]):
            yield from (old for old in graph.about(entity) if old.predicate == "at" and old.is_direct)
        if starts:
            yield from (f for f in graph.placements_of(stated.subject) if f.object_entity_id != stated.object)
        if starts and stated.predicate == "held_by":
            yield from (f for f in graph.placements_with(stated.subject) if f.predicate == "covered_by")

    def _refuse_cycles(self, deltas: list[Delta], superseded: Container[str]) -> None:
        added: dict[str, list[str]] = {}
        for delta in deltas:
            if delta.after == "true" and is_placement(delta.fact):
                added.setdefault(delta.fact.subject, []).append(delta.fact.arguments[1])
        # A new cycle passes through a new placement, and something must be placed with its subject.
        places = {place for objects in added.values() for place in objects}
        pending = [entity for entity in added if entity in places or self._graph.placements_with(entity)]
        rests_on: dict[str, list[str]] = {}
        for entity in pending:
            if entity not in rests_on:
                kept = (f for f in self._graph.placements_of(entity) if f.fact_id not in superseded)
                rests_on[entity] = [*added.get(entity, ()), *(str(f.object_entity_id) for f in kept)]
                pending.extend(rests_on[entity])
        try:
            TopologicalSorter(rests_on).prepare()
        except CycleError as error:
            ring = error.args[1][::-1]
            path = " -> ".join(ring if len(ring) <= 8 else [*ring[:6], "...", ring[-1]])
            raise RefusedError(f"event '{self._event.event_id}' makes a containment cycle: {path}") from error

    def _state(self, delta: Delta, replaces: list[Fact]) -> None:
        new = self._make(
            delta.fact,
            value=_VALUES[delta.after],
            confidence=delta.confidence,
            evidence_ids=(self._event.event_id,),
            supersedes_fact_ids=tuple(old.fact_id for old in replaces),
        )
        cause = f"{delta.fact} is {new.value}"
        for old in replaces:
            self._end(old, Ending("superseded", new.fact_id, f"superseded: {cause}"))
        for other in self._graph.about(new.subject_entity_id):
            if not other.is_direct and other in self._graph and _overrules(new, other):
                self._end(other, Ending("invalidated", new.fact_id, f"overruled by direct evidence: {cause}"))

    def _derive(self, subjects: Iterable[str]) -> None:
        pending = list(dict.fromkeys(subjects))
        visited = set()
        for subject in pending:
            made_before = len(self._changes.made)
            for rule in _RULES:
                self._apply(rule, subject)
            if subject not in visited or len(self._changes.made) > made_before:
                visited.add(subject)
                pending.extend(self._graph.contents(subject))

    def _apply(self, rule: _Derivation, subject: str) -> None:
        graph = self._graph
        for link in graph.placements_of(subject):
            if link.predicate != rule.link:
                continue
            for outer in graph.about(str(link.object_entity_id)):
                if outer.predicate != rule.passes_on or outer.value != "true" or not outer.object_entity_id:
                    continue
                derived = Proposition.of(rule.passes_on, subject, outer.object_entity_id)
                if not graph.belief(derived) and not any(_overrules(f, outer) for f in graph.about(subject)):
                    self._conclude(derived, (link, outer), {})

    def _mark_goals(self) -> None:
        graph = self._graph
        if self._event.event_type == GOALS_SET:
            for goal in graph.goals:
                if goal not in self._event.goals and (record := self._goal_record(goal)):
                    self._end(record, Ending("invalidated", None, f"{goal} is no longer a goal"))
            graph.goals = self._event.goals
        for goal in graph.goals:
            if (support := graph.belief(goal)) and not self._goal_record(goal):
                self._conclude(goal.but(predicate=GOAL_MET), (support,), {"goal": goal.predicate})

    def _goal_record(self, goal: Proposition) -> Fact | None:
        return next((fact for fact in self._graph.about(goal.subject) if fact.goal == goal), None)

    def _conclude(self, derived: Proposition, parents: tuple[Fact, ...], metadata: Mapping[str, str]) -> None:
        self._make(
            derived,
            value="true",
            confidence=min(parent.confidence for parent in parents),
            evidence_ids=tuple(dict.fromkeys(name for parent in parents for name in parent.evidence_ids)),
            depends_on_fact_ids=tuple(parent.fact_id for parent in parents),
            metadata=metadata,
        )

    def _make(self, proposition: Proposition, **fields: Any) -> Fact:
        self._sequence += 1
        fact = Fact(
            fact_id=f"f{self._sequence}",
            sequence=self._sequence,
            trajectory_id=self._event.trajectory_id,
            predicate=proposition.predicate,
            subject_entity_id=proposition.subject,
            object_entity_id=proposition.object,
            **fields,
        )
        self._graph.add(fact)
        self._changes.made.append(fact)
        return fact

    def _end(self, root: Fact, root_ending: Ending) -> None:
        falling = [(root, root_ending)]
        for fact, ending in falling:
            if fact not in self._graph:
                continue
            self._graph.remove(fact)
            self._changes.ended.append((fact, ending))
            lost = Ending("invalidated", ending.invalidated_by_fact_id, f"lost its support {fact.fact_id}")
            falling.extend((dependent, lost) for dependent in self._graph.dependents(fact))


def _overrules(own: Fact, inherited: Fact) -> bool:
    """Whether a thing's own fact keeps it from taking on the place that `inherited` names."""
    if not own.is_direct or own.predicate != inherited.predicate or own.predicate == GOAL_MET:
        return False
    same_place = own.object_entity_id == inherited.object_entity_id
    return own.value == "true" or (own.value == "false" and same_place)
