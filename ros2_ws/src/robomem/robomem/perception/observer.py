"""The observer: owns the scene, and is all that the rest of the stack sees of perception."""

import math
from contextlib import suppress

import numpy as np

from robomem.config import RobotConfig
from robomem.errors import RobomemError
from robomem.perception import changes, covers, presses, verifier
from robomem.perception.claims import deltas_for, sightings
from robomem.perception.doze import Doze
from robomem.perception.findings import Inquiry
from robomem.perception.grounding import ground
from robomem.perception.hand import Hand
from robomem.perception.highlights import Highlights
from robomem.perception.lumps import obstacles
from robomem.perception.naming import Namer
from robomem.perception.opinion import SecondOpinion
from robomem.perception.pointing import point, with_entity
from robomem.perception.recent import Look, Recent
from robomem.perception.stage import Stage
from robomem.perception.table import find_table
from robomem.perception.track import Track
from robomem.perception.tracker import Tracker
from robomem.perception.view import View
from robomem.recording.evidence import as_evidence
from robomem.records import (
    AT_WORK,
    Entity,
    EvidenceFrame,
    FrameSet,
    Grounding,
    MemoryState,
    Proposal,
    Proposition,
    Scene,
    Skill,
    Task,
    Vector,
)
from robomem.robot.body import Body
from robomem.robot.pinhole import point_at

_MAX_GAP_NS = 600_000_000  # between frames; cups can be swapped in a longer one
_FIRST_LOOK_NS = 300_000_000
_MOVED_M = 0.01
_AT_REST = 0.003  # change in the tool's pose between frames, in metres and radians


class Observer:
    """Not thread-safe. Call `recall` with the memory's state, then `see` with each set of frames."""

    def __init__(
        self, robot: RobotConfig, *, namer: Namer | None = None, opinion: SecondOpinion | None = None
    ) -> None:
        self._robot, self._namer, self._opinion = robot, namer, opinion
        self._body = Body(robot)
        self._hand = Hand(robot.gripper.fingertip_m)
        self._tracker = Tracker(self._hand)
        self._tracks = self._tracker.tracks
        self._memory: MemoryState | None = None
        self._beliefs: frozenset[Proposition] = frozenset()
        self._recent = Recent()
        self._highlights = Highlights(self._tracks)
        self._watching_since_ns = 0  # without a gap
        self._doze = Doze(_MAX_GAP_NS)

    @property
    def entities(self) -> tuple[Entity, ...]:
        return self._tracker.entities

    @property
    def _latest(self) -> Look | None:
        return self._recent.looks[-1] if self._recent.looks else None

    def recall(self, memory: MemoryState) -> None:
        before = self._memory
        if before and memory.revision <= before.revision:
            return
        self._memory, self._beliefs = memory, memory.beliefs
        planning = before is not None and before.task.status == "planning"
        if self._namer and memory.task.status == "planning" and not planning:
            self._namer.instruction = memory.task.instruction
        if before is None:
            for entity in memory.entities:
                state = "hidden" if entity.state == "visible" else entity.state
                self._tracks[entity.entity_id] = Track(entity.but(state=state, seen_ns=0))
        if before is None or before.task.rollout_id != memory.task.rollout_id:
            for track in self._tracks.values():
                track.appeared = False
                if (
                    track.cover_id
                    and Proposition.of("covered_by", track.id, track.cover_id) not in self._beliefs
                ):
                    self._tracker.doubt([self._tracks[track.cover_id]])
        known = {fact.fact_id for fact in before.facts} if before else set()
        for fact in memory.facts:  # an operator may know what the cameras lost
            if (
                fact.predicate == "covered_by"
                and fact.fact_id not in known
                and fact.subject_entity_id in self._tracks
            ):
                track = self._tracks[fact.subject_entity_id]
                if fact.value == "true" and track.entity.state != "visible":
                    track.cover_id, track.entity = fact.object_entity_id, track.entity.but(state="hidden")
                elif track.cover_id == fact.object_entity_id:
                    self._tracker.doubt([self._tracks[track.cover_id or ""]])

    def see(self, frames: FrameSet) -> None:
        """Between tasks, a scene that has been still for a while is read only now and then."""
        if not (self._memory and self._latest) or self._memory.task.status in AT_WORK:
            self._doze.stir()
        elif self._doze.skips(frames, self._latest.frames.stamp_ns, self._has_news):
            return
        if skipped := self._doze.wake():
            self._read(skipped, watched=True)
        self._read(frames)

    def _has_news(self) -> bool:
        return bool(self._tracker.newcomers or self._changed())

    def _read(self, frames: FrameSet, *, watched: bool = False) -> None:
        """`watched`: the frames since the last that were read have shown no change."""
        last = self._latest
        if last and frames.stamp_ns == last.frames.stamp_ns:
            return
        table = find_table(frames.frames[0], self._robot.workspace) or (last.table if last else None)
        if table is None:
            return
        after_gap = not (watched or (last and 0 < frames.stamp_ns - last.frames.stamp_ns <= _MAX_GAP_NS))
        if after_gap:
            self._watching_since_ns = frames.stamp_ns
            self._tracker.doubt(covers.look_alikes(self._tracks.values()))
            for track in self._tracks.values():
                track.forget()
        posture = self._body.posture(frames.joints)
        # A camera on the hand is trusted only at rest: in motion, a small error in time is large in space.
        at_rest = last is None or np.abs(posture.tool_to_base - last.posture.tool_to_base).max() < _AT_REST
        usable = frames.frames if at_rest else frames.frames[:1]
        views = [View(frame, table, posture, self._robot.workspace) for frame in usable]
        self._recent.add(Look(frames, posture, table, views), after_gap=after_gap)
        self._hand.update(self._tracks, posture, frames, self._grasped_unseen(after_gap))
        if at_rest:
            self._hand.confirm(views, posture, frames)
        self._tracker.update(views, frames, table.z_m)
        self._highlights.update(views[0], frames, table.z_m)
        for track in self._tracks.values():
            if track.handled and not self._hand.carries(track) and track.evidence():
                track.handled = bool(deltas_for(track, self._beliefs))
        self._tracker.scene_known |= frames.stamp_ns - self._watching_since_ns >= _FIRST_LOOK_NS

    def _grasped_unseen(self, after_gap: bool) -> set[str]:
        """What is believed to be held and known only from the database, or was being picked during a gap."""
        held = (belief.subject for belief in self._beliefs if belief.predicate == "held_by")
        ids = {name for name in held if name in self._tracks and not self._tracks[name].entity.seen_ns}
        attempt = self._memory and self._memory.task.attempt
        return (
            ids | {attempt.skill.subject_id}
            if after_gap and attempt and attempt.skill.kind == "pick"
            else ids
        )

    def point(self, position_in_base: Vector, label: str = "") -> Entity:
        """The known entity at a point on its surface, or else a new one for whatever stands there."""
        if not self._latest:
            raise RobomemError("no camera shows the table; check the cameras with `robomem doctor`")
        return point(position_in_base, label, self._tracker, self._recent.looks)

    def name(self, thing: str | tuple[float, float], name: str, camera: str = "") -> Entity:
        """Name the entity that has this id, or that shows at this pixel of the last frame."""
        if not self._latest:
            raise RobomemError("no camera shows the table; check the cameras with `robomem doctor`")
        if not isinstance(thing, str):
            frame = next(f for f in self._latest.frames.frames if camera in ("", f.camera))
            if (position := point_at(frame, thing)) is None:
                raise RobomemError(f"there is no depth at {thing}")
            thing = self.point(position, name).entity_id
        if thing not in self._tracks:
            raise RobomemError(f"there is no thing '{thing}'")
        self._tracks[thing].entity = self._tracks[thing].entity.but(name=name)
        return self._tracks[thing].entity

    def propose(self) -> Proposal | None:
        """The next event that the memory lacks."""
        if not self._memory or not self._latest:
            return None
        rollout_id = self._memory.task.rollout_id
        for track in self._tracks.values():
            if lost := changes.propose_lost(track, self._beliefs, rollout_id, self._latest.frames):
                return lost
        commanded = self._memory.task.status not in ("idle", "watching")
        if not commanded and (
            press := presses.propose(self._tracks.values(), self._latest.frames, rollout_id)
        ):
            return press
        change = changes.propose(
            self._changed(), self._tracks, self._beliefs, rollout_id, commanded=commanded
        )
        return change or self._highlights.propose(self._beliefs, rollout_id)

    def poses_outdated(self) -> bool:
        """Whether the scene has come to rest otherwise than the memory has it stored."""
        stored = {entity.entity_id: entity.name for entity in (self._memory.entities if self._memory else ())}
        if any(entity.name and stored.get(entity.entity_id) != entity.name for entity in self.entities):
            return True  # a skill is about to name it, and a restart must not lose it
        outdated = any(
            math.dist(old.position, track.entity.position) > _MOVED_M
            or (old.state == "unresolved") != (track.entity.state == "unresolved")
            for old in (self._memory.entities if self._memory else ())
            if (track := self._tracks.get(old.entity_id)) and not self._hand.carries(track)
        )
        return outdated and bool((scene := self._scene()) and scene.settled)

    def look(self, *, with_frames: bool = False) -> Scene | None:
        """None before the first frame, and while a detector is at work."""
        if self._namer and self._latest:
            if (named := self._namer.poll(self._latest, self._tracker.pointed.standing())) is None:
                return None
            for position, name in named:
                with suppress(RobomemError):  # it has moved since, or is partly out of view
                    self.point(position, name)
        scene = self._scene()
        if scene and self._latest and with_frames:
            return scene.but(frames=self._before_views(self._latest))
        return scene

    def _scene(self) -> Scene | None:
        if not self._latest:
            return None
        frames = self._latest.frames
        now_ns, tracks = frames.stamp_ns, self._tracks.values()
        moving = any(track.is_restless(now_ns) for track in tracks)
        moving |= bool(self._highlights.changed(self._beliefs))
        young = now_ns - self._watching_since_ns < _FIRST_LOOK_NS
        return Scene(
            stamp_ns=now_ns,
            settled=not (young or moving or self._tracker.newcomers or self._changed()),
            entities=self.entities,
            sightings=tuple(sightings(self._tracks, now_ns)),
        )

    def ground(self, skill: Skill) -> Grounding:
        if not self._latest:
            return Grounding(reason="no camera shows the table")
        frames = self._latest.frames
        try:
            skill = with_entity(skill, self._tracker, self._recent.looks)
            grounded = ground(self._stage(self._latest), skill)
        except RobomemError as error:
            return Grounding(reason=str(error), stamp_ns=frames.stamp_ns)
        return Grounding(skill=grounded, stamp_ns=frames.stamp_ns, frames=self._before_views(self._latest))

    def verify(self, task: Task, since_ns: int) -> Proposal | None:
        """A verdict on the task's open attempt; None before the first frame, and while a model thinks."""
        if not self._latest or not task.attempt:
            return None
        watched = self._watching_since_ns <= task.attempt.started_ns
        proposal = verifier.verify(
            task, Inquiry(task.attempt, self._tracks, self._beliefs, self._recent, since_ns, watched)
        )
        return self._opinion.on(proposal, task.attempt, self._tracks) if self._opinion else proposal

    def _before_views(self, look: Look) -> tuple[EvidenceFrame, ...]:
        views = as_evidence([look.frames])
        if self._opinion:
            self._opinion.before = views
        return views

    def _stage(self, look: Look) -> Stage:
        carried = [track for track in self._tracks.values() if self._hand.carries(track)]
        nameless = obstacles(look.views[0], self._tracker.pointed.standing(), look.table.z_m)
        standing = self._tracker.pointed.standing(but=carried) + nameless
        held = self._hand.held.entity if self._hand.held else None
        return Stage(self._robot, standing, held, look.posture, look.table.z_m)

    def _changed(self) -> list[Track]:
        """Entities that are seen otherwise than believed, apart from those that a skill is to account for."""
        attempt = self._memory and self._memory.task.attempt
        busy = (
            {attempt.skill.subject_id, *(p.subject for p in attempt.skill.postconditions)}
            if attempt
            else set()
        )
        now_ns = self._latest.frames.stamp_ns if self._latest else 0
        current = [track for track in self._tracks.values() if track.id not in busy and track.read_at(now_ns)]
        return [track for track in current if deltas_for(track, self._beliefs)]
