"""Bad input gets one line and exit status 2, and a config as people save it reads the same."""

import sys

import pytest

from robomem.config import load_config
from robomem.errors import RobomemError
from robomem_bringup import config_dir
from robomem_cli import main

PANDA = config_dir() / "panda_sim.yaml"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("dance", "No such command 'dance'"),
        ("demo --seed minus", "'--seed'"),
        ("demo --scenario revice", "revise"),
        ("demo --world mujoko", "did you mean 'mujoco'"),
        ("demo --config nowhere.yaml", "nowhere.yaml: No such file"),
        ("demo --planner oracle", "choose from rules, vlm"),
        ("eval --seeds 9-1", "rising range"),
        ("eval --seeds 0-99999999", "limit of 10,000"),
        ("eval --shard 0/4", "1/N to N/N"),
        ("eval --scenario count --scenario count", "same name"),
        ("results nowhere", "holds no sweep"),
        ("eval --memory perfect", "'full'"),
        ("eval --baseline perfect", "'full'"),
        ("eval --split val", "only RoboMME has splits"),
        ("eval --executor benchmark", "no motion planner of its own"),
        ("eval --world robomme --scenario BinFil", "did you mean 'BinFill'"),
        ("eval --world robomme --scenario all --seeds 50", "episodes 0 to 49"),
        ("eval --world robomme --scenario BinFill --paced", "cannot be paced"),
        ("eval --world robomme --scenario BinFill", "RoboMME is not installed"),
        ("eval --world maniskill --vary-scene", "makes its own scenes"),
        ("eval --world gazebo", "./run setup gazebo"),
        ("eval --task-notes nowhere.yaml", "nowhere.yaml: No such file"),
        ("up --namespace 1st", "not a ROS namespace"),
        ("do", "Missing argument"),
        ("do caf\udce9", "is not UTF-8 at character 4"),
        ("review amend caf\udce9", "is not UTF-8"),
        ("memory why f\udce9 --db nowhere.db", "is not UTF-8"),
        ("review retry twice", "takes nothing after it"),
        ("name block_1", "the name is missing"),
        ("name 320 240 mug", "nor a pixel, such as 320,240"),
        ("name 3,4,5 mug", "nor a pixel"),
        ("name nan,inf mug", "nor a pixel"),
        ("name block_1 mug --camera wrist", "--camera needs a pixel"),
        ("name block_1 ?!", "not a name"),
        ("name block_1 m\x1bug", "not a name"),
        ("name block_1 the Table", "the table itself"),
        (f"name block_1 {'m' * 61}", "the limit is 60"),
        ("memory facts --db nowhere.db", "nowhere.db"),
        ("memory", "Missing command"),
        ("policy", "Missing command"),
        ("memori", "'? See --help."),
        (f"memory import {'m' * 300} --db new.db", "File name too long"),
        (f"perceive {'m' * 300} --out seen", "File name too long"),
        ("report --db .", "not a file"),
    ],
)
def test_a_bad_command_line(words, cause, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ROBOMEM_ROBOMME_PYTHON", raising=False)
    monkeypatch.setenv("ROBOMEM_GAZEBO", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["robomem", *words.split()])
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(SystemExit) as ending:
        main.main()
    out, error = capsys.readouterr()
    assert (ending.value.code, out, error.count("\n")) == (2, "", 1)
    assert cause in error
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = tmp_path / "mon robot é.yaml"
    path.write_text(f"# réglé\n\n{PANDA.read_text()}\n\n", encoding=encoding, newline="\r\n")
    assert load_config(path) == load_config(PANDA)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "speed_fraction",
            "speed_fracton",
            "unknown key 'robot.speed_fracton'; did you mean 'speed_fraction'",
        ),
        ("speed_fraction: 0.8", "speed_fraction: 0,8", "robot.speed_fraction: .*'0,8'"),
        ("speed_fraction: 0.8", "speed_fraction: .nan", "robot.speed_fraction"),
        ("  speed_fraction", "\tspeed_fraction", r"line \d+"),
        ("simulation:", "cameras: []\nsimulation:", "'cameras' is given twice"),
        ("home: [0.0, ", "home: [", "6 values for 7 joints"),
        ("speed_fraction: 0.8", f"speed_fraction: {'[' * 60}", "deeper than the limit of 50"),
        ("name: wrist", "name: front", "same name"),
        ("front/pose", "front pose", r"cameras\[0\].pose_topic"),
    ],
)
def test_a_fault_in_a_config_is_named_with_its_file(tmp_path, old, new, cause):
    path = tmp_path / "robot.yaml"
    path.write_text(PANDA.read_text().replace(old, new))
    with pytest.raises(RobomemError, match=f"robot.yaml.*{cause}"):
        load_config(path)
