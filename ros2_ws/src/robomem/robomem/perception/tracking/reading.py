"""Reads from each set of frames where each thing is: on, in or under what, or gone."""

from robomem.perception.relations import covers
from robomem.perception.relations.support import placement
from robomem.perception.tracking import occlusion
from robomem.perception.tracking.track import Track
from robomem.perception.tracking.tracks import Tracks
from robomem.records import Entity, FrameSet, Proposition
from robomem.volumes import has_false_floor, is_hollow, surface_z

_UNDER_WAY_NS = 2_500_000_000  # for which a thing that slid out of sight is expected to turn up


class PlacementReader:
    """Gives each track its reading, from its geometry if it is seen and from occlusion if it is not."""

    def __init__(self, tracks: Tracks) -> None:
        self._tracks = tracks
        self._layout: object = None
        self._placements: dict[Track, Proposition | None] = {}  # for as long as nothing in the layout changes

    def read(self, frames: FrameSet) -> None:
        tracks, lead = self._tracks, self._tracks.views[0]
        layout = [
            (t.id, t.entity.position, t.entity.size, t.entity.floor_m, t.entity.drawer, t.vacated)
            for t in tracks.values()
        ]
        if layout != self._layout:
            self._layout, self._placements = layout, {}
        vacated = [track for track in tracks.values() if track.vacated]
        for track in tracks.free:
            if tracks.is_seen(track):
                if track not in self._placements:
                    others = tracks.standing(but=[track, *vacated])
                    self._placements[track] = placement(track.entity, others, lead.table.z_m)
                track.read(self._placements[track], frames)
            elif track.entity.state == "gone":
                track.read_gone(frames)
            elif drawer := tracks.drawer_hiding(track):
                track.entity = track.entity.but(state="hidden")
                if tracks.is_seen(drawer):
                    track.read(Proposition.of("inside", track.id, drawer.id), frames)
            elif track.entity.state != "unresolved" and not covers.keep_covered(track, tracks, frames):
                track.entity = track.entity.but(state="hidden")
                if track.loose:
                    self._read_lost(track, frames)
        tracks.doubt(covers.lost_together(tracks.values(), lead, tracks.now_ns))

    def _read_lost(self, track: Track, frames: FrameSet) -> None:
        """Read a thing that has moved and is not seen.

        It may be inside a container. It is gone only if a camera sees through its place, or another thing
        stands there.
        """
        if track.is_under_way and 0 <= frames.stamp_ns - track.entity.seen_ns < _UNDER_WAY_NS:
            return
        others, views = self._tracks.standing(but=[track]), self._tracks.views
        container = covers.container_under(track.entity, others)
        if container and (
            has_false_floor(container) or not track.vacated
        ):  # it was let go there, or came along
            track.entity = track.entity.but(position=(*track.entity.position[:2], surface_z(container)))
            if has_false_floor(container) or not occlusion.is_absent(track, views):
                self._read_inside(track, container, frames)
                return
            if occlusion.could_hide_in(
                container, track, [each for each in others if not is_hollow(each)], views
            ):
                return
        if occlusion.is_absent(track, views) or (
            track.vacated and occlusion.is_displaced(track.entity, others)
        ):
            track.read_gone(frames)

    def _read_inside(self, track: Track, container: Entity, frames: FrameSet) -> None:
        """Read an unseen thing as inside the container, unless the arm or the like hides the container."""
        in_view = occlusion.is_in_view(container, container.top_m, self._tracks.views)
        if container.seen_ns == frames.stamp_ns and in_view:
            track.read(Proposition.of("inside", track.id, container.entity_id), frames)
