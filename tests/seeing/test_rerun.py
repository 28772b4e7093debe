"""The export to Rerun, read back with Rerun's own reader. Most of these need the `rerun` extra."""

import shutil
import sys

import numpy as np
import pytest

from rig import Rig
from robomem.cli import main as library
from robomem.memory import Memory, MemoryReader
from robomem.recording.evidence import from_jpeg
from robomem.records import SECOND_NS, Delta, Entity, Event, Proposal, Proposition
from robomem.report.labels import SCORES, Label, add_label
from robomem.report.rerun.scene import drawings
from robomem.report.rollouts import read_rollouts
from robomem_cli import main as full
from still_bag import write_bag

CHANNELS = ("red", "green", "blue")


@pytest.fixture(scope="module")
def read():
    """Reads a recording's values of one component at one path, as (stamp, value) in order of time."""
    chunks = pytest.importorskip("rerun.chunk", reason="needs the `rerun` extra")

    def values(file, path, component):
        batches = [c.to_record_batch() for c in chunks.RrdReader(file).stream() if c.entity_path == path]
        found = [
            (stamp_ns, value)
            for batch in batches
            if component in batch.schema.names
            for stamp_ns, value in zip(
                batch["time"].cast("int64").to_pylist(), batch[component].to_pylist(), strict=True
            )
            if value
        ]
        return sorted(found, key=lambda row: row[0])

    return values


@pytest.fixture
def export(monkeypatch, capsys):
    """Runs the command, and returns its exit status and all that it printed."""
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(database, *words, main=full.main):
        monkeypatch.setattr(sys, "argv", ["robomem", "rerun", "--db", *map(str, (database, *words))])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def table(read, tmp_path_factory):
    """A run's folder with a bag of 2 s, one of its frames, a block's id, and the block itself."""
    folder, frames = tmp_path_factory.mktemp("table"), []
    with Rig(folder) as rig:
        rig.driver.listeners.append(lambda seen: frames.append(seen.frames[0]))
        for _ in range(20):
            rig.driver.wait()
        first = frames[0]
        write_bag(folder / "bag", frames, first.camera_to_base, first.stamp_ns).save(folder / "config.yaml")
        bodies = rig.world.bodies().values()
        block = next(body for body in bodies if body.thing.shape == "block" and body.thing.color in CHANNELS)
        return folder, first, rig.id_of(f"{block.thing.color} block"), block


@pytest.fixture
def shell_game(tmp_path):
    """At 2 s a block goes under one of two cups. The cup moves at 3 s, and at 4 s the block is seen there."""

    def thing(entity_id, x, second, state="visible"):
        shape, place = entity_id.partition("_")[0], {"position": (x, 0, 0), "size": (0.04, 0.04, 0.04)}
        return Entity(entity_id=entity_id, shape=shape, state=state, seen_ns=second * SECOND_NS, **place)

    steps = {
        1: ([thing("block_1", 0.3, 1), thing("cup_1", 0.4, 1), thing("cup_2", 0.5, 1)], "false"),
        2: ([thing("block_1", 0.3, 2, "hidden"), thing("cup_1", 0.3, 2)], "true"),
        3: ([thing("cup_1", 0.6, 3)], "true"),
        4: ([thing("block_1", 0.6, 4), thing("cup_2", 0.5, 4, "gone")], "false"),
    }
    with Memory(tmp_path / "memory.db") as memory:
        rollout_id = memory.state().task.rollout_id
        for second, (things, covered) in steps.items():
            memory.commit(now_ns=second * SECOND_NS, entities=things)
            delta = Delta(fact=Proposition.of("covered_by", "block_1", "cup_1"), after=covered)
            event = Event.new(rollout_id, "seen", "", predicate_deltas=[delta])
            memory.append(event.but(timestamp_ns=second * SECOND_NS))
    return tmp_path / "memory.db"


def test_a_covered_thing_is_named_on_its_cover_and_not_left_where_it_was(shell_game):
    with MemoryReader(shell_game) as memory:
        (rollout,) = read_rollouts(memory, shell_game, (), 100)
    assert [
        (stamp_ns / SECOND_NS, entity_id, drawing and (drawing.label, drawing.entity.position[0]))
        for stamp_ns, entity_id, drawing in drawings(rollout)
    ] == [
        (1, "block_1", ("block", 0.3)),
        (1, "cup_1", ("cup 1", 0.4)),
        (1, "cup_2", ("cup 2", 0.5)),
        (2, "block_1", None),
        (2, "cup_1", ("cup 1, over block", 0.3)),
        (3, "cup_1", ("cup 1, over block", 0.6)),
        (4, "block_1", ("block", 0.6)),
        (4, "cup_1", ("cup 1", 0.6)),
        (4, "cup_2", None),
    ]


@pytest.mark.parametrize("main", [library.main, full.main])
def test_without_the_extra_one_line_names_it(export, shell_game, monkeypatch, main):
    monkeypatch.setitem(sys.modules, "rerun", None)
    monkeypatch.delitem(sys.modules, "robomem.report.rerun.export", raising=False)
    status, said = export(shell_game, main=main)
    assert (status, said.count("\n")) == (2, 1)
    assert "`rerun` extra" in said and "pip install" in said
    assert not shell_game.with_name("run.rrd").exists()


@pytest.mark.parametrize(("main", "why"), [(library.main, "the full install"), (full.main, "`demo --bag`")])
def test_events_keep_their_times_and_a_missing_bag_is_told(read, export, shell_game, main, why):
    status, said = export(shell_game, "--events", 3, main=main)
    assert status == 0
    assert "no point clouds" in said and why in said and "events left out: 1" in said
    file = shell_game.with_name("run.rrd")
    assert read(file, "/log/events", "TextLog:text") == [
        (second * SECOND_NS, [f"covered_by(block_1, cup_1) is {value}"])
        for second, value in ((2, "true"), (3, "true"), (4, "false"))
    ]
    assert read(file, "/world/things/cup_2", "Clear:is_recursive")[-1][0] == 4 * SECOND_NS
    assert read(file, "/world/things/cup_2", "Cylinders3D:labels") == [(SECOND_NS, ["cup 2"])]


def test_a_false_success_is_an_error_in_the_log(read, export, tmp_path, monkeypatch):
    monkeypatch.setenv("RERUN", "off")  # which must not empty the export
    with Memory(tmp_path / "memory.db") as memory:
        task = memory.state().task.but(status="succeeded")
        event = Event.new(task.rollout_id, "task_succeeded", "Done")
        memory.commit(now_ns=5, proposal=Proposal(gate="record", event=event), task=task)
    add_label(tmp_path, Label(rollout_id=task.rollout_id, verdict="failure"), SCORES)
    assert export(tmp_path / "memory.db")[0] == 0
    assert read(tmp_path / "run.rrd", "/log/verdicts", "TextLog:level") == [(5, ["ERROR"])]


@pytest.mark.graph
def test_things_clouds_and_pictures_agree_with_the_world(read, export, table):
    folder, frame, block_id, block = table
    status, said = export(folder / "memory.db", "--frames", 4)
    assert status == 0 and "Point clouds: 3." in said
    file = folder / "run.rrd"
    _, (middle,) = read(file, f"/world/things/{block_id}", "Boxes3D:centers")[-1]
    assert middle == pytest.approx(block.middle, abs=0.005)

    clouds = read(file, "/world/clouds/front", "Points3D:positions")
    # The fourth would be over a second after the last event.
    assert [(stamp_ns - frame.stamp_ns) / SECOND_NS for stamp_ns, _ in clouds] == [0, 0.5, 1]
    points = np.array(clouds[0][1])
    packed = np.array(read(file, "/world/clouds/front", "Points3D:colors")[0][1], ">u4")
    colors = packed.view(np.uint8).reshape(-1, 4)[:, :3]
    beside_things = (np.abs(points[:, :2] - (0.5, 0)) < 0.2).all(axis=1)
    assert np.median(np.abs(points[beside_things, 2])) < 0.002  # the table is at z = 0
    on_block = np.linalg.norm(points - block.middle, axis=1) < 0.023
    assert color_of(np.median(colors[on_block], axis=0)) == block.thing.color

    def last(component):
        return read(file, "/world/cameras/front", component)[-1][1][0]

    rotation, lens = (
        np.reshape(last(name), (3, 3), order="F")
        for name in ("Transform3D:mat3x3", "Pinhole:image_from_camera")
    )
    x, y, z = lens @ rotation.T @ np.subtract(middle, last("Transform3D:translation"))
    assert color_of(from_jpeg(bytes(last("EncodedImage:blob")))[int(y / z), int(x / z)]) == block.thing.color


def color_of(rgb):
    """Name the channel that is far above the others, if there is one."""
    return CHANNELS[np.argmax(rgb)] if max(rgb) > 1.5 * np.median(rgb) else None


@pytest.mark.graph
def test_a_refusal_leaves_the_old_file(export, table, shell_game):
    folder, bag = shell_game.parent, table[0] / "bag"
    (old := folder / "run.rrd").write_text("old")

    def refusal(*words):
        status, said = export(shell_game, *words)
        assert (status, said.count("\n"), old.read_text()) == (2, 1, "old")
        assert not list(folder.glob(".*.partial"))
        return said

    assert "give --config" in refusal("--bag", bag)
    shutil.copy(table[0] / "config.yaml", folder)
    assert "the bag of the same run" in refusal("--bag", bag)
    assert "no such file" in refusal("--bag", folder / "nowhere")
    assert "ends in .rrd" in refusal("--out", shell_game)
    assert "cannot write" in refusal("--out", old / "run.rrd")
    assert "no rollout 'r9'" in refusal("--rollout", "r9")
    (folder / "bag").mkdir()  # as while it is being recorded
    assert "--frames 0" in refusal()
    assert export(shell_game, "--frames", 0, "--out", folder / "other.rrd")[0] == 0
