"""Questions about a plain colour video. `-m heavy -s` prints the table in docs/replay.md."""

import json
import os
import subprocess
from collections import Counter
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest

from robomem.memory import MemoryReader
from robomem.recording.clips import read_video
from robomem.video.filling import fill
from robomem.video.questions import answer_from, kind_of
from show_clips import Clip, drawn_cues, drawn_cups, simulated, write

ORDER, CUP = "In what order were the colours shown?", "Which cup hides the ball?"
KINDS = {
    "drawn cues": (ORDER, drawn_cues),
    "simulated cues": (ORDER, partial(simulated, "recall-order")),
    "flat cups": (CUP, drawn_cups),
    "solid cups": (CUP, partial(drawn_cups, solid=True)),
    "simulated cups": (CUP, partial(simulated, "shell-game")),
}
FIRST_SEED = int(os.environ.get("ROBOMEM_TEST_SEED", "500"))
# As the first release's tracker answered.
LEAST_SHARES = {"drawn cues": 0.95, "flat cups": 0.75, "solid cups": 0.85, "simulated cups": 0.95}
FILM = Path(os.environ.get("ROBOMEM_TEST_FILMS", "/absent"), "02_cups.mp4")
needs_film = pytest.mark.skipif(not FILM.is_file(), reason="ROBOMEM_TEST_FILMS names no folder with it")


def judged(folder, kind, seed):
    question, make = KINDS[kind]
    clip, database = make(seed), folder / f"{seed}.db"
    fault = fill(database, read_video(write(folder / "clip.mp4", clip))).fault
    with MemoryReader(database) as memory:
        said = answer_from(memory, question)
    if fault or said.answer is None:
        return "cannot tell"
    given = list(said.answer) if question == ORDER else (said.number, said.cups)
    return "right" if given == clip.answer else "wrong"


def replay(*words):
    return subprocess.run(["robomem", "replay", *words], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    ("kind", "seed"),
    [
        pytest.param("drawn cues", 413, id="a colour is shown twice"),
        pytest.param("drawn cues", 514, id="a cue is stained in its first picture"),
        pytest.param("solid cups", 6, id="cups pass behind a third"),
    ],
)
def test_a_hard_clip_is_answered_rightly(tmp_path, kind, seed):
    assert judged(tmp_path, kind, seed) == "right"


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("what was the sequence of colors", "order"),
        ("list the cues in order", "order"),
        ("where is the red ball now: left, middle or right?", "cup"),
        ("after the shuffle, which cup has it", "cup"),
    ],
)
def test_wordings(question, kind):
    assert kind_of(question) == kind


def test_another_question_is_refused_before_the_video_is_read():
    refused = replay("absent.mp4", "--question", "How heavy is it?")
    assert (refused.returncode, "no other is answered" in refused.stderr) == (2, True)


def test_the_command_answers_and_fills_a_memory(tmp_path):
    video = write(tmp_path / "some cues.mp4", clip := drawn_cues(10))
    assert replay(video, "--question", ORDER).stdout == ", ".join(clip.answer) + "\n"
    unsettled = replay(video, "--question", CUP, "--json", "--out", tmp_path / "asked")
    assert (unsettled.returncode, json.loads(unsettled.stdout)["answer"]) == (1, None)
    filled = json.loads(replay(video, "--out", tmp_path / "run", "--json").stdout)
    assert [e["action_type"] for e in filled["events"]].count("vanish") == len(clip.answer)
    for folder in ("asked", "run"):
        with MemoryReader(tmp_path / folder / "memory.db") as memory:
            assert (len(memory.events()), memory.check()) == (len(filled["events"]), [])
        assert (tmp_path / folder / "episode.stamps").is_file()


def test_a_file_that_is_no_video_leaves_no_folder(tmp_path):
    (tmp_path / "notes.mp4").write_text("no video")
    refused = replay(tmp_path / "notes.mp4", "--out", tmp_path / "run")
    assert (refused.returncode, "not a video" in refused.stderr) == (2, True)
    assert not (tmp_path / "run").exists()


@needs_film
@pytest.mark.heavy
@pytest.mark.parametrize("form", ["as filmed", "mirrored", "half size", "half rate"])
def test_a_filmed_shell_game_that_is_cut_before_the_reveal(tmp_path, form):
    pictures = [rgb for stamp_ns, rgb in read_video(FILM) if stamp_ns < 9.42e9]
    clip = {
        "as filmed": Clip(pictures, 30, "right"),
        "mirrored": Clip((np.ascontiguousarray(rgb[:, ::-1]) for rgb in pictures), 30, "left"),
        "half size": Clip((cv2.pyrDown(rgb) for rgb in pictures), 30, "right"),
        "half rate": Clip(pictures[::2], 15, "right"),
    }[form]
    assert replay(write(tmp_path / "cut.mp4", clip), "--question", CUP).stdout == f"{clip.answer}\n"


@pytest.mark.heavy
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("kind", KINDS)
def test_many_clips(tmp_path, kind):
    seeds = range(FIRST_SEED, FIRST_SEED + (20 if "simulated" in kind else 40))
    counts = Counter(judged(tmp_path, kind, seed) for seed in seeds)
    print(f"\n| {kind} | {counts['right']} | {counts['cannot tell']} | {counts['wrong']} |")
    assert counts["wrong"] == 0
    assert counts["right"] >= LEAST_SHARES.get(kind, 1) * counts.total()
