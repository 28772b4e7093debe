"""Questions about a plain colour video. `-m heavy -s` prints the table in docs/replay.md."""

import json
import subprocess
from collections import Counter
from functools import partial

import pytest

from robomem.errors import RobomemError
from robomem.perception.clips import ask
from robomem.perception.clips.question import kind_of
from robomem.recording.clips import read_video
from show_clips import drawn_cues, drawn_cups, simulated, write

ORDER, CUP = "In what order were the colours shown?", "Which cup hides the ball?"
KINDS = {
    "drawn cues": (ORDER, drawn_cues),
    "simulated cues": (ORDER, partial(simulated, "recall-order")),
    "flat cups": (CUP, drawn_cups),
    "solid cups": (CUP, partial(drawn_cups, solid=True)),
    "simulated cups": (CUP, partial(simulated, "shell-game")),
}
KNOWN_MISSES = {
    "drawn cues": ["a wrong answer"],
    "flat cups": ["a wrong answer"],
    "solid cups": ["fewer than nine in ten"],
}


def judged(folder, kind, seed):
    question, make = KINDS[kind]
    clip = make(seed)
    said = ask(question, read_video(write(folder / "clip.mp4", clip)))
    if said.answer is None:
        return "cannot tell"
    given = list(said.answer) if question == ORDER else (said.number, said.cups)
    return "right" if given == clip.answer else "wrong"


def replay(*words):
    return subprocess.run(["robomem", "replay", *words], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    ("kind", "seed"), [("drawn cues", 2), ("drawn cues", 3), ("flat cups", 0), ("solid cups", 2)]
)
def test_cues_that_slide_in_and_cups_that_pass_behind_a_third(tmp_path, kind, seed):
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
    with pytest.raises(RobomemError, match="no other is answered"):
        ask("How heavy is it?", None)


def test_the_command(tmp_path):
    video = write(tmp_path / "two cues.mp4", clip := simulated("recall-order", 1))
    assert replay(video, "--question", ORDER).stdout == ", ".join(clip.answer) + "\n"
    unsettled = replay(video, "--question", CUP, "--json")
    assert (unsettled.returncode, json.loads(unsettled.stdout)["answer"]) == (1, None)
    unasked = replay(video)
    assert unasked.returncode == 2
    assert "needs a --question" in unasked.stderr


@pytest.mark.heavy
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("kind", KINDS)
def test_many_clips(tmp_path, kind):
    counts = Counter(judged(tmp_path, kind, seed) for seed in range(100, 120))
    print(f"\n| {kind} | {counts['right']} | {counts['cannot tell']} | {counts['wrong']} |")
    assert counts["right"] > counts.total() / 2, "a guess among three cups gets a third"
    # The command may say that it cannot tell, so no wrong answer is excused. Only flat cups, which can pass
    # through one another, leave the answer open; else it has the bar for finding things, nine in ten.
    missed = {
        "a wrong answer": counts["wrong"] > 0,
        "fewer than nine in ten": kind != "flat cups" and counts["right"] < 0.9 * counts.total(),
    }
    assert [bar for bar in missed if missed[bar]] == KNOWN_MISSES.get(kind, [])
    if kind in KNOWN_MISSES:
        pytest.xfail(f"{KNOWN_MISSES[kind][0]}, as docs/replay.md says")
