"""Chooses the rollouts that a report or an export shows, and bounds how much of each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from robomem.errors import RobomemError
from robomem.memory import MemoryReader
from robomem.memory.history import RolloutHistory
from robomem.records import ARM, TABLE, Entity, Event
from robomem.report.labels import FILE, SCORES, Label, read_labels

MAX_EVENTS, MAX_ROLLOUTS = 5000, 20
_SAMPLES_AN_EVENT, _FEWEST_SAMPLES = 4, 2000  # bound the tracks

Labels = Mapping[str, Mapping[str, Label]]  # by who gave them, and by rollout


@dataclass(frozen=True)
class Rollout:
    """What a report shows of one rollout."""

    history: RolloutHistory
    tracks: Sequence[tuple[int, Entity]]
    verdicts: Mapping[str, Label]  # by who gave them
    events_left_out: int

    def things(self) -> list[tuple[Entity, str]]:
        """Return each thing that takes part, with a name that no other has."""
        mentioned = {name for life in self.history.lives for name in life.fact.proposition.arguments}
        mentioned |= {entity.entity_id for _, entity in self.tracks}
        entities = [e for e in self.history.entities if e.entity_id in mentioned - {TABLE, ARM}]
        return list(zip(entities, _names(entities), strict=True))


def read_rollouts(
    memory: MemoryReader, database: Path, rollout_ids: Sequence[str], max_events: int
) -> list[Rollout]:
    """Return those rollouts, or else the latest and any whose claim is disputed. Oldest first."""
    labels = {"scorer": read_labels(database.parent, SCORES), "operator": read_labels(database.parent, FILE)}
    every_id = memory.rollouts()
    wanted = list(dict.fromkeys(rollout_ids)) or _most_telling(memory, every_id, labels)
    histories = _histories(memory, wanted, max_events)
    if not histories:
        raise RobomemError(f"{database} holds no events yet; run a task first")
    histories.sort(key=lambda history: every_id.index(history.task.rollout_id))
    return [_rollout(memory, history, labels) for history in histories]


def changes_of(event: Event) -> list[str]:
    return [f"{delta.fact} is {delta.after}" for delta in event.predicate_deltas]


def summary_of(event: Event) -> str:
    """Return one line for an event, even for an imported one that has no summary."""
    return event.summary or ", ".join(changes_of(event)) or event.event_type


def _most_telling(memory: MemoryReader, rollout_ids: Sequence[str], labels: Labels) -> list[str]:
    """Return the latest disputed rollouts, and as many of the latest others as there is room for."""

    def is_disputed(name: str) -> bool:
        return any(given[name].contradicts(memory.task(name)) for given in labels.values() if name in given)

    return sorted(rollout_ids, key=is_disputed)[-MAX_ROLLOUTS:]


def _histories(memory: MemoryReader, rollout_ids: Sequence[str], max_events: int) -> list[RolloutHistory]:
    """Read the rollouts' histories, sharing `max_events` out so that a long one crowds out no other."""
    histories = []
    for index, rollout_id in enumerate(sorted(rollout_ids, key=memory.count_events)):
        history = memory.history(rollout_id, last=max(max_events // (len(rollout_ids) - index), 1))
        max_events -= len(history.events)
        if history.events or history.rejections:
            histories.append(history)
    return histories


def _rollout(memory: MemoryReader, history: RolloutHistory, labels: Labels) -> Rollout:
    name = history.task.rollout_id
    tracks = memory.tracks(name, last=max(len(history.events) * _SAMPLES_AN_EVENT, _FEWEST_SAMPLES))
    verdicts = {judge: given[name] for judge, given in labels.items() if name in given}
    return Rollout(history, tracks, verdicts, memory.count_events(name) - len(history.events))


def _names(entities: Sequence[Entity]) -> list[str]:
    """Return a unique name for each entity.

    Look-alikes get the number from their id, or else the whole id.
    """
    labels = Counter(entity.label for entity in entities)
    numbered = {e.entity_id: f"{e.label} {e.entity_id.rpartition('_')[2]}" for e in entities}
    numbers = Counter(numbered.values())

    def name_of(entity: Entity) -> str:
        if labels[entity.label] == 1:
            return entity.label
        name = numbered[entity.entity_id]
        return name if numbers[name] == 1 else f"{entity.label} ({entity.entity_id})"

    return list(map(name_of, entities))
