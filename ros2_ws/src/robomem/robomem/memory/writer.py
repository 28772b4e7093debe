"""The one writer of a memory database."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from sqlalchemy import delete, func, insert, select, true

from robomem.config.storage import StorageConfig
from robomem.errors import RefusedError
from robomem.memory import budget, gates, jsonl, schema
from robomem.memory.gates import Failure
from robomem.memory.graph import is_placement
from robomem.memory.inheritance import inheritance
from robomem.memory.ledger import Ledger
from robomem.memory.live_state import LiveState
from robomem.memory.migration import EARLIEST_DATE_NS
from robomem.memory.reader import MemoryReader
from robomem.memory.tracks import TrackLog
from robomem.memory.upkeep import upkeep_events
from robomem.memory.world_model import WorldModel
from robomem.recording.video_stamps import STAMPS_SUFFIX
from robomem.records import ENDED, SECOND_NS, Entity, Event, MemoryState, Proposal, Receipt, Rejection, Task

_FRAMES_PER_DROP = 500


class CommitResult(NamedTuple):
    receipt: Receipt
    events: tuple[Event, ...] = ()  # new in the ledger, as stamped
    rejection: Rejection | None = None


class Memory(MemoryReader):
    """Read and write access to a memory database, which it creates if there is none.

    Any thread may use it, but only one at a time.
    """

    _writable = True

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path)
        self._drop_caches()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make the block's changes all or nothing. They are durable once the outermost transaction ends."""
        try:
            with self._database.transaction():
                yield
        except BaseException:
            self._drop_caches()
            raise

    def append(self, event: Event, *, wall_ns: int | None = None) -> bool:
        """Append an event with no gate, or raise `RefusedError`. Return False if it is there already.

        `wall_ns` is the Unix time at which it happened, if that is not now.
        """
        with self.transaction():
            return self._ledger.append(event, wall_ns or time.time_ns())

    def import_file(self, path: str | os.PathLike[str]) -> int:
        """Appends every event of a JSON Lines file, or none. Returns how many were new."""
        added = 0
        with self.transaction():
            for where, event in jsonl.read_events(Path(path)):
                wall_ns = event.timestamp_ns if event.timestamp_ns >= EARLIEST_DATE_NS else None
                try:
                    added += self._ledger.append(event, wall_ns)
                except RefusedError as error:
                    raise RefusedError(f"{where}: {error}") from error
        return added

    def state(self) -> MemoryState:
        """Return the current rollout's task and active facts, and the tracked entities."""
        task, retired = self._current_task(), self._ledger.retired_ids
        return MemoryState(
            revision=self._ledger.position + self._live.changes,
            task=task,
            facts=tuple(self._ledger.head(task.rollout_id).graph),
            entities=tuple(e for name, e in sorted(self._live.entities.items()) if name not in retired),
            retired_ids=tuple(sorted(retired)),
        )

    def open_rollout(self, rollout_id: str, *, remember: bool, now_ns: int) -> tuple[Event, ...]:
        """Start a rollout for a new task, and return any new events.

        One that is still idle is used instead.
        """
        with self.transaction():
            state = self.state()
            last = state.task
            if last.status == "idle" or last.rollout_id == rollout_id:
                return ()
            if rollout_id in self.rollouts():
                raise RefusedError(f"rollout '{rollout_id}' exists already; choose another id")
            self._start(Task(rollout_id=rollout_id, epoch=last.epoch))
            self._live.supersede_earlier_tasks()
            if not remember:
                self._live.forget_placements()
            elif event := inheritance(self._ledger, state, rollout_id, now_ns):
                return (self._record(event, now_ns, time.time_ns()),)
            return ()

    def commit(
        self,
        *,
        now_ns: int,
        entities: Iterable[Entity] = (),
        proposal: Proposal | None = None,
        task: Task | None = None,
        wall_ns: int | None = None,
    ) -> CommitResult:
        """Store the entities, then the proposal, then the task unless either is rejected, in one transaction.

        An entity may come several times, oldest first. The earlier ones only add to its track.
        """
        entities, wall_ns = tuple(entities), wall_ns or time.time_ns()
        with self.transaction():
            failure = _outdated(task, self._current_task()) if task else None
            if entities:
                self._tracks.add(self._current_task().rollout_id, entities, now_ns)
                self._live.save_entities(entities, now_ns, wall_ns)
            if proposal is None:
                outcome = Receipt(outcome="rejected", reason=failure.reason) if failure else None
                result = CommitResult(outcome or Receipt(outcome="accepted"))
            else:
                if proposal.frames:
                    rows = [frame.model_dump() for frame in proposal.frames]
                    self._run(insert(schema.frames).prefix_with("OR IGNORE"), rows)
                decided = failure or self._admit(proposal, now_ns, wall_ns)
                result = self._reject(proposal, decided, now_ns) if isinstance(decided, Failure) else decided
            if task and result.receipt.outcome != "rejected":
                self._live.save_task(task, self._ledger.position)
            upkeep = self._merge_and_retire(now_ns, wall_ns) if entities and not proposal else ()
            return result._replace(events=result.events + upkeep)

    def keep_within(
        self, storage: StorageConfig, *, now_ns: int, videos: Path | None = None
    ) -> tuple[Event, ...]:
        """Drop old videos from that folder, then spare frames, to meet the budget. Return the records of it.

        Nothing goes while a task is under way.
        """
        task, wall_ns = self._current_task(), time.time_ns()
        if storage.budget_mb is None or task.status not in ("idle", *ENDED):
            return ()
        films = budget.videos_in(videos, set(self.rollouts()))
        excess = budget.used_bytes(self._database) + sum(dict(films).values()) - int(storage.budget_mb * 1e6)
        old_films = budget.oldest(films[:-1], excess)  # the newest may still be open
        names = [path.name for path in old_films]
        drops = [budget.drop_event(task.rollout_id, "videos", names)] if names else []
        with self.transaction():
            if (excess := excess - sum(old_films.values())) > 0:
                since_ns = wall_ns - int(storage.keep_hours * 3600 * SECOND_NS)
                spare = budget.spare_frames(self._database, self._present_evidence(), since_ns)
                old_frames = list(budget.oldest(spare, excess))
                for start in range(0, len(old_frames), _FRAMES_PER_DROP):
                    batch = old_frames[start : start + _FRAMES_PER_DROP]
                    self._run(delete(schema.frames).where(schema.frames.c.frame_id.in_(batch)))
                    drops.append(budget.drop_event(task.rollout_id, "frames", batch))
            recorded = tuple(self._record(event, now_ns, wall_ns) for event in drops)
        for path in old_films:
            path.unlink()
            path.with_suffix(STAMPS_SUFFIX).unlink(missing_ok=True)
        self._database.shrink()
        return recorded

    def prune(self) -> int:
        """Deletes the frames that no event cites, which came with rejections. Returns how many."""
        refs = func.json_each(schema.events.c.record, "$.evidence_refs").table_valued("value")
        cited = select(refs.c.value).select_from(schema.events.join(refs, true()))
        with self.transaction():
            deleted = self._run(delete(schema.frames).where(schema.frames.c.frame_id.not_in(cited))).rowcount
        self._database.connection.exec_driver_sql("VACUUM")
        return deleted

    def clock_jumped_back(self) -> None:
        """Forget the stamps of past evidence, which after a jump back would make all new evidence stale."""
        with self.transaction():
            self._live.forget_placements()

    def _drop_caches(self) -> None:
        self._ledger = Ledger(self._database)
        self._live = LiveState(self._database)
        self._tracks = TrackLog(self._database)

    def _current_task(self) -> Task:
        if self._live.task is not None:
            return self._live.task
        standing = Task(rollout_id=f"rollout_{uuid4().hex[:8]}")
        with self.transaction():
            self._start(standing)
        return standing

    def _start(self, task: Task) -> None:
        self._ledger.forget_heads()
        self._ledger.head(task.rollout_id)
        self._tracks.begin(task.rollout_id, self._live.entities.values())
        self._live.save_task(task, self._ledger.position)

    def _record(self, event: Event, now_ns: int, wall_ns: int, gate: str | None = None) -> Event:
        """Stamp an event, and append it."""
        event = event.but(timestamp_ns=max(now_ns, self._ledger.head(event.trajectory_id).timestamp_ns))
        self._ledger.append(event, wall_ns, gate)
        return event

    def _merge_and_retire(self, now_ns: int, wall_ns: int) -> tuple[Event, ...]:
        """Merge or retire things that are gone.

        This waits until no task runs, as a task may name any thing.
        """
        task = self._current_task()
        is_any_gone = any(entity.state == "gone" for entity in self._live.entities.values())
        if not is_any_gone or task.status not in ("idle", *ENDED):
            return ()
        due = list(upkeep_events(WorldModel(self._database), task.rollout_id, wall_ns))
        return tuple(self._record(event, now_ns, wall_ns) for event in due)

    def _admit(self, proposal: Proposal, now_ns: int, wall_ns: int) -> CommitResult | Failure:
        if self._is_retry(proposal):
            return CommitResult(Receipt(outcome="duplicate"))
        case = gates.Case(proposal, self._current_task(), self._live.entities, self._stored(proposal))
        if failure := gates.judge(case):
            return failure

        event, receipt = proposal.event, Receipt(outcome="accepted")
        # An operator speaks of the present, whatever was seen before.
        seen_ns = max((observation.stamp_ns for observation in proposal.observations), default=None)
        if seen_ns is not None and proposal.gate != "operator" and (reason := self._stale(event, seen_ns)):
            if proposal.gate != "skill_completion":
                return Failure("stale", reason)
            event, receipt = event.but(predicate_deltas=()), Receipt(outcome="stale", reason=reason)

        try:
            event = self._record(event, now_ns, wall_ns, proposal.gate)
        except RefusedError as error:  # raised before anything has changed
            return Failure("ledger", str(error))
        if evidence_ns := now_ns if proposal.gate == "operator" else seen_ns:
            placed = (delta.fact.subject for delta in event.predicate_deltas if is_placement(delta.fact))
            self._live.note_placements(placed, evidence_ns)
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
        before = proposal.verdict.before_frame_ids if proposal.verdict else ()
        return WorldModel(self._database).stored_frames([*gates.cited_frame_ids(proposal), *before])

    def _present_evidence(self) -> set[str]:
        """Return the ids of the events that the present beliefs rest on."""
        return {event_id for fact in self.present_facts() for event_id in fact.evidence_ids}

    def _stale(self, event: Event, seen_ns: int) -> str | None:
        for subject in (delta.fact.subject for delta in event.predicate_deltas):
            if seen_ns < self._live.placed_ns.get(subject, 0):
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
