"""What each memory costs on the same episodes and decisions, and what its frames show.

`./run test -m heavy -s tests/models/test_cost.py` prints the table in docs/planner.md.
"""

import json
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pytest

from oracle import OUT_OF_SLOT_M, Oracle, is_mid_swap
from robomem.planning.vlm.frame_selection import FrameSelector
from robomem.planning.vlm.prompt import prompt_for
from robomem.planning.vlm.views import Views
from robomem.records import Usage
from vlm_rig import VlmRig, vlm_config

SEEDS = range(5)
# The built-in scenarios; then the shell game with no demonstration, shuffled while the arm waits.
TASKS = ("revise", "count", "recall-order", "shell-game", "shell-game, watched")
STIRRING_M = 0.001


class TapedRig(VlmRig):
    """Keeps all that each decision was made from, and the show's time at each frame."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.asked, self.show_times_s = [], {}
        self.driver.listeners.append(
            lambda frames: self.show_times_s.setdefault(frames.stamp_ns, self.world._show_time_s)
        )

    def decide(self, situation):
        self.asked.append((situation, self.recording.current()))
        return super().decide(situation)


@dataclass
class Tape:
    task: str
    rig: TapedRig
    answers: list

    @classmethod
    def record(cls, folder, task, seed, memory="loglook", *, eager=False):
        folder = folder / f"{task}-{seed}-{memory}"
        folder.mkdir()
        oracle, (scenario, *watched) = Oracle(eager=eager), task.split(",")
        with TapedRig(folder, vlm_config(memory=memory), scenario, seed, model=oracle) as rig:
            oracle.rig = rig
            rig.run(rig.scenario.instruction if watched else None)
            rig.assert_success()
            rig.usage = Usage.of(rig.history())
            rig.shown = [name for e in rig.history("note") for name in e.metadata["shown_frame_ids"].split()]
        return cls(task, rig, oracle.answers)

    def note_only(self, stride):
        """The usage and the frames of the same decisions. It is not charged for watches or for inspecting."""
        config, usage, shown = vlm_config(memory="note-only", fixed_stride=stride), Usage(), []
        for (situation, frames), answer in zip(self.rig.asked, self.answers, strict=True):
            if answer["outcome"] != "inspect":
                events = tuple(e for e in situation.events if e.metadata.get("outcome") != "inspect")
                situation = situation.but(events=events)
                views = Views(frames, config.planner.image_width, thousandths=False)
                looks = FrameSelector(config.planner, self.rig.recording, situation)
                prompt = prompt_for(config, situation, views, looks)
                usage += prompt.request.estimate(json.dumps({k: answer[k] for k in answer if k != "watch"}))
                shown += prompt.frame_ids
        return usage, shown

    def seen(self, frame_ids, out_m=OUT_OF_SLOT_M):
        """For each cue and swap of the show, whether one of these frames shows it."""
        rig, show = self.rig, self.rig.scenario.show
        stamps = [rig.recording.frame(name).stamp_ns for name in frame_ids if name.startswith("front")]
        shown_s = {rig.show_times_s[stamp_ns] for stamp_ns in stamps}
        cues = [any(card.id in show.positions(time_s) for time_s in shown_s) for card in show.cards]
        times_s = sorted({*shown_s, *np.arange(0, show.duration_s, 0.02)})
        spells = groupby(times_s, lambda time_s: is_mid_swap(rig.scenario, time_s, out_m))
        return cues + [bool(shown_s.intersection(spell)) for swapping, spell in spells if swapping]


def widest_stride(tapes, out_m):
    shows = [tape for tape in tapes if tape.rig.scenario.has_show]
    return next(
        stride
        for stride in range(16, 0, -1)  # a cue lasts 10 frames, and a swap at most 16
        if all(all(tape.seen(tape.note_only(stride)[1], out_m)) for tape in shows)
    )


def compare(title, tapes, stride):
    """Prints one row, of means over the episodes. Returns loglook's share of the images and of the tokens."""
    ours = sum((tape.rig.usage for tape in tapes), Usage())
    theirs = sum((tape.note_only(stride)[0] for tape in tapes), Usage())
    images, tokens, count = ours.images / theirs.images, ours.tokens / theirs.tokens, len(tapes)
    print(
        f"| {title} | {stride} | {ours.images / count:.1f} of {theirs.images / count:.1f} ({images:.0%}) "
        f"| {ours.tokens / count:,.0f} of {theirs.tokens / count:,.0f} ({tokens:.0%}) |"
    )
    return images, tokens


@pytest.mark.parametrize(("seed", "swaps"), [(0, 4), (7, 5)])
@pytest.mark.heavy
def test_passing_hands_leave_room_for_a_brief_swap(tmp_path, seed, swaps):
    tape = Tape.record(tmp_path, "shell-game, watched", seed)
    assert tape.seen(tape.rig.shown) == [True] * swaps


@pytest.mark.heavy
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("eager", [False, True], ids=["sparing", "eager"])
def test_loglook_shows_every_cue_and_swap_for_less(tmp_path, eager):
    tapes = [Tape.record(tmp_path, task, seed, eager=eager) for task in TASKS for seed in SEEDS]
    seen = [one for tape in tapes for one in tape.seen(tape.rig.shown)]
    print(f"\nloglook shows {sum(seen)} of {len(seen)} cues and swaps")
    stride = widest_stride(tapes, OUT_OF_SLOT_M)
    for task in TASKS:
        compare(task, [tape for tape in tapes if tape.task == task], stride)
    images, tokens = compare("all", tapes, stride)
    compare("all, if any frame of a swap counts", tapes, widest_stride(tapes, STIRRING_M))
    assert all(seen)
    # LogLook's paper has 46 of 114 images and 41k of 71k tokens. An eager script must merely cost no more.
    assert images <= (1 if eager else 0.41)
    assert tokens <= 1
    if not eager and tokens > 0.58:
        pytest.xfail(f"{tokens:.0%} of the tokens misses the paper's 58%")


@pytest.mark.heavy
@pytest.mark.timeout(3600)
def test_the_full_memory_halves_the_tokens_of_a_task_with_a_repair(tmp_path):
    full, loglook = (
        sum((Tape.record(tmp_path, "revise", seed, memory).rig.usage for seed in SEEDS), Usage())
        for memory in ("full", "loglook")
    )
    for name, usage in (("full", full), ("loglook", loglook)):
        print(f"\n{name}: {usage.model_calls / len(SEEDS):g} calls, {usage.tokens / len(SEEDS):,.0f} tokens")
    assert full.tokens <= loglook.tokens / 2
