"""The observer, through which the rest of the stack uses perception."""

import math
from itertools import chain

import numpy as np

from robomem.config import RobotConfig
from robomem.errors import RobomemError
from robomem.names import MAX_NAME_CHARACTERS, checked_name
from robomem.perception import changes, skill_facts, verifier
from robomem.perception.captures import Capture, RecentCaptures
from robomem.perception.claims import deltas_for, sightings, with_positions
from robomem.perception.naming import Namer, names_in
from robomem.perception.opinion import SecondOpinion
from robomem.perception.pointing import track_at, track_at_pixel, with_entity
from robomem.perception.postconditions import AttemptCheck
from robomem.perception.relations import covers
from robomem.perception.relations.hand import RobotHand
from robomem.perception.relations.highlights import Highlights
from robomem.perception.segmenting.pictures import innermost
from robomem.perception.sensing.health import CameraHealth
from robomem.perception.sensing.idle import IdleSkipper
from robomem.perception.sensing.view_builder import ViewBuilder
from robomem.perception.tracking.refining import Refiner
from robomem.perception.tracking.track import Track
from robomem.perception.tracking.tracker import Tracker
from robomem.perception.tracking.tracks import Tracks
from robomem.perception.viewpoints import ViewpointPlanner
from robomem.recording.evidence import as_evidence
from robomem.records import (
    ARM,
    AT_WORK,
    TABLE,
    Entity,
    EvidenceFrame,
    FrameSet,
    Grounding,
    MemoryState,
    Proposal,
    Proposition,
    Scene,
    Sighting,
    Skill,
    Task,
    Vector,
)
from robomem.records.predicates import SUPPORTS
from robomem.records.skills import LOOK
from robomem.robot.body import Body
from robomem.skills.definition import Contact
from robomem.skills.grasp_scene import GraspScene
from robomem.skills.registry import definitions
from robomem.skills.sliding import drawer_for
from robomem.volumes import edge_points, surface_z

_MAX_GAP_NS = 600_000_000  # between frames; covers can be swapped in a longer one
_FIRST_LOOK_NS = 300_000_000
_MOVED_M = 0.01
_REPORT_SIGHTINGS_NS = 30_000_000_000  # so the memory can say when a thing was last seen
_AT_REST = 0.003  # change in the tool's pose between frames, in metres and radians
_LOST = {"gone": "is gone", "unresolved": "cannot be told from its look-alike"}


class Observer:
    """Tracks the scene, proposes events, computes the poses for skills, and verifies their results.

    Call `recall` with the memory's state, then `see` with each set of frames. It is not thread-safe.
    """

    def __init__(
        self,
        robot: RobotConfig | None,
        *,
        namer: Namer | None = None,
        refiner: Refiner | None = None,
        opinion: SecondOpinion | None = None,
    ) -> None:
        """Set up the pipeline. Without a `robot`, it tracks things but cannot ground a skill."""
        self._robot, self._namer, self._opinion = robot, namer, opinion
        self._body = Body(robot) if robot else None
        self._viewpoints = (
            ViewpointPlanner(robot.workspace, self._body.kinematics) if robot and self._body else None
        )
        self._view_builder = ViewBuilder(robot.workspace if robot else None)
        self._health = CameraHealth(robot.workspace.min[2] if robot else 0.0)
        self._hand = RobotHand(robot.gripper if robot else None)
        self._monitors = {
            kind: monitor for kind, one in definitions().items() if robot and (monitor := one.monitor(robot))
        }
        self._tracks = Tracks(self._hand)
        self._tracker = Tracker(self._tracks, refiner)
        self._memory: MemoryState | None = None
        self._beliefs: frozenset[Proposition] = frozenset()
        self._recent = RecentCaptures()
        self._highlights = Highlights(self._tracks)
        self._watching_since_ns = 0  # without a gap
        self._interval_ns = 0  # between the last two sets of frames
        self._idle = IdleSkipper(_MAX_GAP_NS)

    @property
    def memory(self) -> MemoryState | None:
        """The newest state of the memory that `recall` was given."""
        return self._memory

    @property
    def entities(self) -> tuple[Entity, ...]:
        return self._tracks.entities

    @property
    def camera_fault(self) -> str:
        """A message that names a frozen or bumped camera and the mend, or "" if there is none."""
        return self._health.fault or self._view_builder.fault

    @property
    def _latest(self) -> Capture | None:
        return self._recent.captures[-1] if self._recent.captures else None

    def recall(self, memory: MemoryState) -> None:
        """Bring the tracks in line with the memory's state. The first call restores the stored things."""
        before = self._memory
        if before and memory.revision <= before.revision:
            return
        self._memory, self._beliefs = memory, memory.beliefs
        planning = before is not None and before.task.status == "planning"
        if self._namer and memory.task.status == "planning" and not planning:
            self._namer.seek(names_in(memory.task.instruction))
        if before is None:
            for entity in memory.entities:
                state = "hidden" if entity.state == "visible" else entity.state
                self._tracks[entity.entity_id] = Track(entity.but(state=state, seen_ns=0))
        self._tracks.retire(memory.retired_ids)
        if before is None or before.task.rollout_id != memory.task.rollout_id:
            if self._viewpoints:
                self._viewpoints.reset()
            for track in self._tracks.values():
                track.appeared = False
                if (
                    track.cover_id
                    and Proposition.of("covered_by", track.id, track.cover_id) not in self._beliefs
                ):
                    self._tracks.doubt([self._tracks[track.cover_id]])
        known = {fact.fact_id for fact in before.facts} if before else set()
        for fact in memory.facts:
            if fact.fact_id in known or fact.subject_entity_id not in self._tracks:
                continue
            track = self._tracks[fact.subject_entity_id]
            track.confidence = track.confidence or fact.confidence
            if fact.predicate in SUPPORTS and fact.value == "true":
                track.bearer_id = track.bearer_id if track.reading else fact.object_entity_id
                track.reported_at = track.entity.position
            elif fact.predicate == "covered_by":  # an operator may know what the cameras lost
                if fact.value == "true" and track.entity.state != "visible":
                    track.cover_id, track.entity = fact.object_entity_id, track.entity.but(state="hidden")
                elif track.cover_id == fact.object_entity_id:
                    self._tracks.doubt([self._tracks[track.cover_id or ""]])

    def see(self, frames: FrameSet) -> None:
        """Process the next set of frames. Between tasks, most frames of a still scene are skipped."""
        if not (self._memory and self._latest) or self._memory.task.status in AT_WORK:
            self._idle.reset()
        elif self._idle.skips(frames, self._latest.frames.stamp_ns, self._has_news):
            return
        if skipped := self._idle.wake():
            self._read(skipped, watched=True)
        self._read(frames)

    def _has_news(self) -> bool:
        """Return whether something is undecided or unreported, so that no frames may be skipped."""
        is_unsure = self._health.is_in_doubt or self._tracker.is_undecided
        is_unsure |= any(track.is_restless(self._tracks.now_ns) for track in self._tracks.values())
        return bool(is_unsure or self._changed() or self._shifted() or self._in_new_state())

    def _read(self, frames: FrameSet, *, watched: bool = False) -> None:
        """Run the pipeline on one set of frames.

        `watched` says that the frames since the last processed set were skipped as unchanged, so there was no
        gap.
        """
        last = self._latest
        if last and frames.stamp_ns == last.frames.stamp_ns:
            return
        posture = self._body.posture(frames.joints) if self._body else None
        trusted = self._health.trusted(frames, posture) if posture else frames
        if not (trusted and (views := self._view_builder.views_of(trusted, posture))):
            return
        frames = trusted
        interval_ns = frames.stamp_ns - last.frames.stamp_ns if last else -1
        unwatched = not (watched or 0 < interval_ns <= _MAX_GAP_NS)
        after_gap = unwatched and not 0 < interval_ns <= 2 * self._interval_ns  # a slow camera has no gaps
        self._interval_ns = 0 if watched else interval_ns
        if unwatched:
            self._tracks.doubt(covers.look_alikes(self._tracks.values(), self._tracks.values()))
        if after_gap:
            self._watching_since_ns = frames.stamp_ns
            for track in self._tracks.values():
                track.forget()
                track.covered_ns = frames.stamp_ns
        self._recent.add(Capture(frames, posture, views[0].table), after_gap=after_gap)
        if posture:
            rigid = [track for track in self._tracks.values() if not track.entity.drawer]
            self._hand.update(rigid, posture, frames, self._grasped_unseen(after_gap))
            standing = [track.entity for track in self._tracks.free if track.is_present]
            for kind, monitor in self._monitors.items():
                for name, measurements in monitor.update(standing, posture, views).items():
                    self._tracks[name].contacts[kind] = Contact(frames, measurements)
                    self._tracks[name].handled = True
        self._tracker.update(views, frames)
        if posture:
            before = last.posture if last and last.posture else posture
            if np.abs(posture.tool_to_base - before.tool_to_base).max() < _AT_REST:
                self._hand.confirm(views, frames)
        if views[0].frame.has_depth:
            self._highlights.update(self._tracks.cameras[views[0].frame.camera], frames, self._beliefs)
        for track in self._tracks.values():
            if track.handled or not track.reported_at or track.bearer_id != TABLE:
                track.reported_at = track.entity.position
            if track.handled and not (self._hand.carries(track) or track.loose) and track.evidence():
                news = deltas_for(track, self._beliefs) or skill_facts.state_changes(track, self._beliefs)
                track.handled = bool(news)
        self._tracks.scene_known |= frames.stamp_ns - self._watching_since_ns >= _FIRST_LOOK_NS

    def _grasped_unseen(self, after_gap: bool) -> set[str]:
        """Return the ids of things that may have been grasped before a restart or during a gap in frames."""
        held = (belief.subject for belief in self._beliefs if belief.predicate == "held_by")
        ids = {name for name in held if name in self._tracks and not self._tracks[name].entity.seen_ns}
        attempt = self._memory and self._memory.task.attempt
        return (
            ids | {attempt.skill.subject_id}
            if after_gap and attempt and attempt.skill.kind == "pick"
            else ids
        )

    def point(self, position_in_base: Vector, label: str = "") -> Entity:
        """Return the thing at a point on its surface. If it has no name yet, the label becomes that."""
        track = track_at(position_in_base, self._tracks, self._now())
        track.entity = track.entity.but(
            name=track.entity.name or " ".join(label.split())[:MAX_NAME_CHARACTERS]
        )
        return track.entity

    def name(self, thing: str | tuple[float, float], name: str, camera: str = "") -> Entity:
        """Name the thing that has this id, or that shows at this pixel of a camera's last frame."""
        name = checked_name(name)
        if not isinstance(thing, str):
            track = track_at_pixel(thing, camera, self._tracks, self._now())
        elif thing in self._tracks:
            track = self._tracks[thing]
        else:
            raise RobomemError(f"there is no thing '{thing}'; it knows {', '.join(self._tracks) or 'none'}")
        track.entity = track.entity.but(name=name)
        return track.entity

    def seek(self, name: str) -> None:
        """Ask the models which unnamed thing this name fits, if any, and wait until they have named it."""
        if self._namer and self._latest:
            self._namer.seek([name])
            self._namer.poll(self._tracks, waits=True)

    def pixel_of(self, entity_id: str) -> tuple[int, int] | None:
        """Return a pixel (x, y) well within the thing, if the lead camera shows it."""
        camera, track = next(iter(self._tracks.cameras.values()), None), self._tracks[entity_id]
        if not (camera and track in camera.kept and track.entity.state == "visible"):
            return None
        x, y = innermost(camera.view.mask_of(camera.kept[track]) > 0)
        return x * camera.view.stride, y * camera.view.stride

    def support_of(self, entity_id: str) -> str | None:
        """Return the id of what the thing is on or in. What is covered stands where its cover does."""
        track = self._tracks[entity_id]
        if track.entity.state == "gone" or (track.entity.state == "visible" and not track.reading):
            return None
        return self._tracks[track.cover_id].bearer_id if track.cover_id else track.bearer_id

    def _now(self) -> Capture:
        if not self._latest:
            raise RobomemError("no frame has shown the table yet; check the cameras with `robomem doctor`")
        return self._latest

    def propose(self) -> Proposal | None:
        """Return the next event that the memory lacks."""
        proposal = self._next_proposal()
        return proposal and with_positions(proposal, self._tracks)

    def _next_proposal(self) -> Proposal | None:
        if not self._memory or not self._latest:
            return None
        rollout_id = self._memory.task.rollout_id
        for track in self._tracks.values():
            if lost := changes.propose_lost(
                track, self._tracks, self._beliefs, rollout_id, self._latest.frames
            ):
                return lost
        commanded = self._memory.task.status not in ("idle", "watching")
        if not commanded and (
            contact := skill_facts.propose_contact(self._tracks.values(), self._latest.frames, rollout_id)
        ):
            return contact
        change = changes.propose(
            self._changed(), self._tracks, self._beliefs, rollout_id, commanded=commanded
        )
        shifts = (changes.propose_shift(track, rollout_id) for track in self._shifted())
        states = (skill_facts.propose_states(track, self._memory) for track in self._in_new_state())
        other = next(filter(None, chain([change], shifts, states)), None)
        return other or self._highlights.propose(self._beliefs, rollout_id)

    def entities_outdated(self) -> bool:
        """Return whether the stored entities lack a name, or differ from a scene that is now at rest."""
        stored = {entity.entity_id: entity.name for entity in (self._memory.entities if self._memory else ())}
        if any(entity.name and stored.get(entity.entity_id) != entity.name for entity in self.entities):
            return True  # a skill is about to name it, and a restart must not lose it
        outdated = any(
            math.dist(old.position, track.entity.position) > _MOVED_M
            or old.drawer != track.entity.drawer
            or (old.state == "unresolved") != (track.entity.state == "unresolved")
            or (track.entity.seen_ns and abs(track.entity.seen_ns - old.seen_ns) > _REPORT_SIGHTINGS_NS)
            for old in (self._memory.entities if self._memory else ())
            if (track := self._tracks.get(old.entity_id)) and not self._hand.carries(track)
        )
        return outdated and bool((scene := self._scene()) and scene.settled)

    def look(self, *, with_frames: bool = False) -> Scene | None:
        """Return the current scene, or None before the first frame and while a model names things."""
        if (
            self._namer
            and self._latest
            and not self._tracker.is_undecided
            and not self._namer.poll(self._tracks)
        ):
            return None
        scene = self._scene()
        if scene and self._latest and with_frames:
            return scene.but(frames=self._before_views(self._latest))
        return scene

    def _scene(self) -> Scene | None:
        if not self._latest:
            return Scene(stamp_ns=0, settled=False) if self._health.is_in_doubt else None
        frames = self._latest.frames
        now_ns, tracks = frames.stamp_ns, self._tracks.values()
        moving = any(track.is_restless(now_ns) for track in tracks)
        moving |= bool(self._highlights.changed(self._beliefs) or self._in_new_state())
        unsure = now_ns - self._watching_since_ns < _FIRST_LOOK_NS or self._health.is_in_doubt
        unsure |= bool(self._view_builder.fault)
        gripped = (track.id for track in self._tracks.drawers if self._hand.grips_handle(track.entity))
        grips = (Sighting(relation=Proposition.of("held_by", name, ARM), since_ns=now_ns) for name in gripped)
        return Scene(
            stamp_ns=now_ns,
            settled=not (unsure or moving or self._tracker.is_undecided or self._changed()),
            entities=self.entities,
            sightings=(
                *sightings(self._tracks, now_ns),
                *skill_facts.state_sightings(tracks, now_ns),
                *grips,
            ),
        )

    def ground(self, skill: Skill) -> Grounding:
        """Return the skill with the gripper's poses filled in, or the reason why it cannot be done."""
        if not (self._viewpoints and self._latest):
            return Grounding(reason="no camera shows the table")
        frames = self._latest.frames
        if skill.kind == LOOK:
            return self._viewpoints.ground(skill.target.entity_id, self._tracks, self._latest)
        self._viewpoints.reset()
        if (target := self._tracks.get(skill.target.entity_id)) and target.entity.state in _LOST:
            return Grounding(
                reason=f"the {target.entity.label} {_LOST[target.entity.state]}", stamp_ns=frames.stamp_ns
            )
        aimed = {kind: one for kind, one in definitions().items() if one.is_aimed}
        if skill.kind not in aimed:
            reason = f"'{skill.kind}' is not one of {', '.join(aimed)}"
            return Grounding(reason=reason, stamp_ns=frames.stamp_ns)
        try:
            skill = with_entity(skill, self._tracks, self._latest)
            grounded = aimed[skill.kind].ground(self._grasp_scene(self._latest, skill), skill)
        except RobomemError as error:
            return Grounding(reason=str(error), stamp_ns=frames.stamp_ns)
        return Grounding(skill=grounded, stamp_ns=frames.stamp_ns, frames=self._before_views(self._latest))

    def verify(self, task: Task, since_ns: int) -> Proposal | None:
        """Return a verdict on the task's open attempt, from the frames since `since_ns`.

        Return None before the first frame, and while a model is being asked.
        """
        if not self._latest or not task.attempt:
            return None
        watched = self._watching_since_ns <= task.attempt.started_ns
        gripper = self._robot.gripper if self._robot else None
        check = AttemptCheck(
            task.attempt, self._tracks, self._beliefs, self._recent, since_ns, watched, gripper
        )
        proposal = verifier.verify(task, check)
        proposal = with_positions(proposal, self._tracks, task.attempt.skill.subject_id)
        if self._opinion:
            return self._opinion.on(proposal, task.attempt, self._tracks)
        track = self._tracks.get(task.attempt.skill.carried_id)
        return verifier.undecided(proposal, track) if track and self._may_be_behind(track) else proposal

    def _may_be_behind(self, track: Track) -> bool:
        """Return whether a thing that seems to have gone into a container may only be behind it.

        A camera without depth cannot tell the two apart unless it sees the thing.
        """
        reading, is_seen = track.reading, track.entity.state == "visible"
        is_new = reading is not None and reading.predicate == "inside" and reading not in self._beliefs
        return is_new and not (is_seen or self._tracks.views[0].frame.has_depth)

    def _before_views(self, capture: Capture) -> tuple[EvidenceFrame, ...]:
        views = as_evidence([capture.frames])
        if self._opinion:
            self._opinion.before = views
        return views

    def _grasp_scene(self, capture: Capture, skill: Skill) -> GraspScene:
        assert self._robot
        assert self._body
        assert capture.posture
        standing = self._tracks.standing(but=[*self._tracks.carried, *self._tracks.drawers])
        points = {entity.entity_id: self._tracks[entity.entity_id].points for entity in standing}
        for track in (track for track in self._tracks.drawers if track.is_present):
            parts = drawer_for(skill, track.entity)
            standing += parts
            points[track.id] = edge_points(parts[0], 0.5, surface_z(parts[0]))
        held = self._hand.held.entity if self._hand.held else None
        return GraspScene(
            self._robot,
            standing + self._tracker.obstacles(),
            points,
            held,
            capture.posture,
            capture.table.z_m,
            self._body.kinematics,
        )

    def _shifted(self) -> list[Track]:
        """Return the things at rest that have moved across the table since they were last reported."""
        now_ns = self._now().frames.stamp_ns
        at_rest = (t for t in self._tracks.values() if t.read_at(now_ns) and not t.is_restless(now_ns))
        return [track for track in at_rest if changes.is_shifted(track, self._beliefs)]

    def _changed(self) -> list[Track]:
        """Return the things whose observed placement differs from the believed one."""
        return [track for track in self._unaccounted() if deltas_for(track, self._beliefs)]

    def _in_new_state(self) -> list[Track]:
        """Return the things at rest whose observed state, such as `open`, differs from the believed one."""
        now_ns = self._latest.frames.stamp_ns if self._latest else 0
        seen = (track for track in self._unaccounted() if track.entity.state == "visible")
        return [t for t in seen if not t.is_restless(now_ns) and skill_facts.state_changes(t, self._beliefs)]

    def _unaccounted(self) -> list[Track]:
        """Return the things that have a current reading, except those that the open attempt acts on."""
        attempt = self._memory and self._memory.task.attempt
        busy = (
            {attempt.skill.subject_id, *(p.subject for p in attempt.skill.postconditions)}
            if attempt
            else set()
        )
        now_ns = self._latest.frames.stamp_ns if self._latest else 0
        current = (track for track in self._tracks.values() if track.id not in busy and track.read_at(now_ns))
        return [track for track in current if not self._may_be_behind(track)]
