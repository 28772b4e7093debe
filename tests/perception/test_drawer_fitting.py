"""The boxes in real frames are no drawers."""

from labelled_frames import labelled_folders
from robomem.perception.segmenting.geometric import GeometricSegmenter
from robomem.perception.sensing.unposed import view_over_table
from robomem.perception.tracking.detection import Detection
from robomem.perception.tracking.drawer_fitting import fit_drawer
from robomem.recording.frame_folder import read_frame


def test_no_real_thing_is_taken_for_a_drawer():
    for folder in labelled_folders():
        view = view_over_table(read_frame(folder))
        instances = GeometricSegmenter().segment(view, view.matter)
        assert not any(fit_drawer(Detection(instance)) for instance in instances), folder
