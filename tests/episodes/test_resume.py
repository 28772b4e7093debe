"""A task goes on from the database, wherever a node is lost."""

import random

import pytest

from rig import Rig

COUNT = {
    "instruction": "Put the red block on the tray twice, then press the button.",
    "history": [{"relation": ["on", "red", "tray"], "times": 2}, ["pressed", "button"]],
}
SEEDS = [*range(2), *(pytest.param(seed, marks=pytest.mark.heavy) for seed in range(2, 60))]


class KilledError(BaseException):
    """Like a kill, it passes every handler."""


@pytest.mark.parametrize("seed", SEEDS)
def test_a_count_survives_restarts_at_random_moments(table, seed):
    rig = table("red tray button", **COUNT)
    chance = random.Random(seed)
    kills = sorted((chance.uniform(0.3, 26), chance.choice(["supervisor", "observer"])) for _ in range(2))

    def strike(_):
        if kills and rig.world.time_s >= kills[0][0]:
            if kills.pop(0)[1] == "supervisor":
                raise KilledError
            rig.restart_observer()

    rig.driver.listeners.append(strike)
    act = rig.run
    while True:
        try:
            task = act()
            break
        except KilledError:
            for _ in range(8):  # the arm finishes its segment
                rig.driver.listeners.remove(strike)
                rig.driver.wait()
                rig.driver.listeners.append(strike)
            rig.executor = rig.make_executor()
            rig.restart_supervisor()
            act = rig.play
    if task.status == "review":  # only about a counted action whose outcome nobody saw
        assert task.reason.startswith("cannot tell whether this was done: Press")
    else:
        rig.assert_success()


def test_a_bowl_with_sloping_sides_is_known_whole_after_a_restart(tmp_path):
    (path := tmp_path / "bowl.yaml").write_text(
        "objects: [{id: a, mesh: bowl}]\ntasks: [{instruction: Wait.}]"
    )
    with Rig(tmp_path, path, 1) as rig:

        def watch():
            for _ in range(6):
                rig.driver.wait()
            return rig.observer.entities, rig.memory.events()

        (before,), events = watch()
        rig.restart_observer()
        (after,), later_events = watch()
    assert (*after.position, *after.size) == pytest.approx((*before.position, *before.size), abs=0.005)
    assert later_events == events
