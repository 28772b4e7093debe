"""The one writer of a memory database."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from sqlalchemy import delete, func, insert, select, true

from robomem.errors import RefusedError
from robomem.memory import gates, jsonl, schema
from robomem.memory.gates import Failure
from robomem.memory.graph import is_placement
from robomem.memory.ledger import Ledger
from robomem.memory.present import Present
from robomem.memory.reader import MemoryReader
from robomem.records import Delta, Entity, Event, Fact, MemoryState, Proposal, Receipt, Rejection, Task

_INHERITED = "beliefs_inherited"
_ORIGINS = "origins"  # in its metadata: an event id for each delta, as JSON


class CommitResult(NamedTuple):
    receipt: Receipt
    events: tuple[Event, ...] = ()  # new in the ledger, as stamped
    rejection: Rejection | None = None


class Memory(MemoryReader):
    """Creates the database if there is none. Any thread may use it, but only one at a time."""

    _writable = True

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path)
        self._drop_caches()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and durable once the outermost one ends."""
        try:
            with self._database.transaction():
                yield
        except BaseException:
            self._drop_caches()
            raise

    def append(self, event: Event) -> bool:
        """Appends with no gate, or raises `RefusedError`. False if this very event is there already."""
        with self.transaction():
            return self._ledger.append(event)

    def import_file(self, path: str | os.PathLike[str]) -> int:
        """Appends every event of a JSON Lines file, or none. Returns how many were new."""
        added = 0
        with self.transaction():
            for where, event in jsonl.read_events(Path(path)):
                try:
                    added += self._ledger.append(event)
                except RefusedError as error:
                    raise RefusedError(f"{where}: {error}") from error
        return added

    def state(self) -> MemoryState:
        """Of the current rollout, from the caches."""
        task = self._current_task()
        return MemoryState(
            revision=self._ledger.position + self._present.changes,
            task=task,
            facts=tuple(self._ledger.head(task.rollout_id).graph),
            entities=tuple(entity for _, entity in sorted(self._present.entities.items())),
        )

    def open_rollout(self, rollout_id: str, *, remember: bool, now_ns: int) -> tuple[Event, ...]:
        """Makes a rollout ready for a task; one that is still idle is kept. Returns the new events."""
        with self.transaction():
            last = self._current_task()
            if last.status == "idle" or last.rollout_id == rollout_id:
                return ()
            if rollout_id in self.rollouts():
                raise RefusedError(f"rollout '{rollout_id}' exists already; choose another id")
            self._start(Task(rollout_id=rollout_id, epoch=last.epoch))
            if not remember:
                self._present.forget_placements()
            elif event := self._inheritance(last.rollout_id, rollout_id, now_ns):
                self._ledger.append(event)
                return (event,)
            return ()

    def commit(
        self,
        *,
        now_ns: int,
        entities: Iterable[Entity] = (),
        proposal: Proposal | None = None,
        task: Task | None = None,
    ) -> CommitResult:
        """One transaction: the entities, then the proposal, then the task unless either is rejected."""
        with self.transaction():
            failure = _outdated(task, self._current_task()) if task else None
            self._present.save_entities(entities)
            if proposal is None:
                outcome = Receipt(outcome="rejected", reason=failure.reason) if failure else None
                result = CommitResult(outcome or Receipt(outcome="accepted"))
            else:
                if proposal.frames:
                    rows = [frame.model_dump() for frame in proposal.frames]
                    self._run(insert(schema.frames).prefix_with("OR IGNORE"), rows)
                decided = failure or self._admit(proposal, now_ns)
                result = self._reject(proposal, decided, now_ns) if isinstance(decided, Failure) else decided
            if task and result.receipt.outcome != "rejected":
                self._present.save_task(task, self._ledger.position)
            return result

    def prune(self) -> int:
        """Deletes the frames that no event cites, which came with rejections. Returns how many."""
        refs = func.json_each(schema.events.c.record, "$.evidence_refs").table_valued("value")
        cited = select(refs.c.value).select_from(schema.events.join(refs, true()))
        with self.transaction():
            deleted = self._run(delete(schema.frames).where(schema.frames.c.frame_id.not_in(cited))).rowcount
        self._database.connection.exec_driver_sql("VACUUM")
        return deleted

    def clock_jumped_back(self) -> None:
        """Stamps from before the jump no longer make new evidence stale."""
        with self.transaction():
            self._present.forget_placements()

    def _drop_caches(self) -> None:
        self._ledger = Ledger(self._database)
        self._present = Present(self._database)

    def _current_task(self) -> Task:
        if self._present.task is not None:
            return self._present.task
        standing = Task(rollout_id=f"rollout_{uuid4().hex[:8]}")
        with self.transaction():
            self._start(standing)
        return standing

    def _start(self, task: Task) -> None:
        self._ledger.forget_heads()
        self._ledger.head(task.rollout_id)
        self._present.save_task(task, self._ledger.position)

    def _inheritance(self, source_id: str, rollout_id: str, now_ns: int) -> Event | None:
        kept = [f for f in self._ledger.head(source_id).graph if f.is_direct and is_placement(f.proposition)]
        if not kept:
            return None
        origins = [self._origin(fact) for fact in kept]
        sources = map(self._ledger.find, dict.fromkeys(origins))
        return Event(
            event_id=f"inherited_{uuid4().hex}",
            trajectory_id=rollout_id,
            timestamp_ns=now_ns,
            event_type=_INHERITED,
            actor="memory",
            source="memory",
            entity_ids=tuple(dict.fromkeys(name for fact in kept for name in fact.proposition.arguments)),
            predicate_deltas=tuple(
                Delta(
                    fact=fact.proposition,
                    after="unknown" if fact.value == "unresolved" else fact.value,
                    confidence=fact.confidence,
                )
                for fact in kept
            ),
            evidence_refs=tuple(dict.fromkeys(name for e in sources if e for name in e.evidence_refs)),
            confidence=min(fact.confidence for fact in kept),
            summary=f"Remembered from rollout {source_id}",
            metadata={"source_rollout": source_id, _ORIGINS: json.dumps(origins)},
        )

    def _origin(self, fact: Fact) -> str:
        """The event that first stated it. Citing a restatement would pile up frames from task to task."""
        (event_id,) = fact.evidence_ids
        event = self._ledger.find(event_id)
        if not event or event.event_type != _INHERITED or _ORIGINS not in event.metadata:
            return event_id
        stated = [delta.fact for delta in event.predicate_deltas]
        return json.loads(event.metadata[_ORIGINS])[stated.index(fact.proposition)]

    def _admit(self, proposal: Proposal, now_ns: int) -> CommitResult | Failure:
        if self._is_retry(proposal):
            return CommitResult(Receipt(outcome="duplicate"))
        case = gates.Case(proposal, self._current_task(), self._present.entities, self._stored(proposal))
        if failure := gates.judge(case):
            return failure

        event, receipt = proposal.event, Receipt(outcome="accepted")
        # An operator speaks of the present, whatever was seen before.
        seen_ns = max((observation.stamp_ns for observation in proposal.observations), default=None)
        if seen_ns is not None and proposal.gate != "operator" and (reason := self._stale(event, seen_ns)):
            if proposal.gate != "skill_completion":
                return Failure("stale", reason)
            event, receipt = event.but(predicate_deltas=()), Receipt(outcome="stale", reason=reason)

        event = event.but(timestamp_ns=max(now_ns, self._ledger.head(event.trajectory_id).timestamp_ns))
        try:
            self._ledger.append(event, proposal.gate)
        except RefusedError as error:  # raised before anything has changed
            return Failure("ledger", str(error))
        if evidence_ns := now_ns if proposal.gate == "operator" else seen_ns:
            placed = (delta.fact.subject for delta in event.predicate_deltas if is_placement(delta.fact))
            self._present.note_placements(placed, evidence_ns)
        return CommitResult(receipt, (event,))

    def _is_retry(self, proposal: Proposal) -> bool:
        known = self._ledger.find(proposal.event.event_id)
        if known is None:
            return False
        again = proposal.event.but(timestamp_ns=known.timestamp_ns)
        return known == again or (
            proposal.gate == "skill_completion" and known == again.but(predicate_deltas=())
        )

    def _stored(self, proposal: Proposal) -> set[str]:
        wanted = [
            *gates.cited_frame_ids(proposal),
            *(proposal.verdict.before_frame_ids if proposal.verdict else ()),
        ]
        frame_id = schema.frames.c.frame_id
        return set(self._run(select(frame_id).where(frame_id.in_(wanted))).scalars())

    def _stale(self, event: Event, seen_ns: int) -> str | None:
        for subject in (delta.fact.subject for delta in event.predicate_deltas):
            if seen_ns < self._present.placed_ns.get(subject, 0):
                return f"there is newer evidence of where '{subject}' is"
        return None

    def _reject(self, proposal: Proposal, failure: Failure, now_ns: int) -> CommitResult:
        rejection = Rejection(stamp_ns=now_ns, gate=proposal.gate, event=proposal.event, **failure._asdict())
        row = {"rollout_id": self._current_task().rollout_id, "record": rejection.model_dump_json()}
        self._run(insert(schema.rejections), row)
        return CommitResult(Receipt(outcome="rejected", reason=failure.reason), rejection=rejection)


def _outdated(task: Task, stored: Task) -> Failure | None:
    if task.rollout_id != stored.rollout_id:
        return Failure(
            "task", f"the task is of rollout '{task.rollout_id}', but '{stored.rollout_id}' is current"
        )
    if task.epoch < stored.epoch:
        return Failure("task", f"the task is of epoch {task.epoch}, which epoch {stored.epoch} has replaced")
    return None
