"""Episodes drawn at random: a scene, an instruction, and disturbances at some moment of it.

Each is judged by what its instruction means in the world's true state, and not by the stack's own goals.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

import numpy as np
import yaml

from rig import Rig
from robomem.errors import RobomemError
from robomem_sim.relations import Relations
from robomem_sim.scenario import load_scenario

BLOCK_COLORS = ("red", "green", "blue", "yellow", "orange", "purple", "black")
NO_ORDERS = (
    "What is in the {bowl}?",
    "anything in the {bowl}",
    "Is the {thing} in the {bowl}?",
    "the {thing} in the {bowl}?",
    "The {thing} is in the {bowl}.",
    "{thing} still in the {bowl}",
    "I put the {thing} in the {bowl}.",
    "Moved the {thing} to the {bowl}.",
    "Don't put the {thing} in the {bowl}.",
    "Never touch the {thing}.",
    "Put the {thing} in the {bowl} later.",
    "Wait for my signal, then put the {thing} in the {bowl}.",
    "Wait until the {bowl} is on the {thing}, then pick up the {thing}.",
    "If it rains, put the {thing} in the {bowl}.",
)


@dataclass
class Episode:
    objects: list
    instruction: str = ""
    holds: list = field(default_factory=list)  # truths at the end
    check: Callable = lambda truths, arrivals: True  # what a list of truths cannot say
    untouched: tuple = ()
    moments: list = field(default_factory=list)  # truths that come about on the way
    is_order: bool = True
    disturbances: list = field(default_factory=list)
    vary_scene: bool = False


class Table:
    def __init__(self, chance):
        self.chance, self.objects, self.words = chance, [], {}
        self.bowl = self.add("bowl", chance.choice(("white", "grey")))
        self.colors = chance.sample(BLOCK_COLORS, 5)
        self.blocks = [self.add("block", color) for color in self.colors[: chance.choice((1, 2, 2, 3))]]
        self.things = list(self.blocks)

    def add(self, shape, color, **keys):
        name = f"{shape}{len(self.objects)}"
        self.objects.append({"id": name, "shape": shape, "color": color, **keys})
        self.words[name] = f"{color} {shape}"
        return name

    def any_thing(self):
        if self.chance.random() < 0.7:
            return self.blocks[0]
        mesh = self.chance.choice(("apple", "lemon", "can", "carton", "strawberry"))
        self.objects.append({"id": mesh, "mesh": mesh, "called": mesh})
        self.words[mesh] = mesh
        self.things.append(mesh)
        return mesh

    def more_blocks(self, color, count, **keys):
        added = [self.add("block", color, **keys) for _ in range(count)]
        self.blocks += added
        self.things += added
        return added

    def episode(self, wordings, *holds, **fields):
        said = {key: self.words.get(fields.pop(key, ""), "") for key in ("thing", "other")}
        text = self.chance.choice(wordings).format(bowl="bowl", color=self.colors[0], **said)
        return Episode(self.objects, text, list(holds), **{"moments": list(holds), **fields})


def _put(table):
    thing = table.any_thing()
    wordings = ("Put the {thing} in the {bowl}.", "Could you drop the {thing} into the {bowl}?")
    return table.episode(wordings, ("inside", thing, table.bowl), thing=thing)


def _two_places(table):
    tray, thing, (other,) = (
        table.add("tray", "black"),
        table.any_thing(),
        table.more_blocks(table.colors[4], 1),
    )
    wordings = ("Put the {thing} on the tray and the {other} in the {bowl}.",)
    goals = ("at", thing, tray), ("inside", other, table.bowl)
    return table.episode(wordings, *goals, thing=thing, other=other)


def _all_of_a_color(table):
    blocks = [table.blocks[0], *table.more_blocks(table.colors[0], table.chance.randint(1, 2))]
    wordings = ("Put all the {color} blocks in the {bowl}.", "Move every {color} cube into the {bowl}.")
    others = tuple(block for block in table.blocks if block not in blocks)
    return table.episode(wordings, *(("inside", block, table.bowl) for block in blocks), untouched=others)


def _all_but_one(table):
    blocks, (other,) = list(table.blocks), table.more_blocks(table.colors[4], 1)
    wordings = (
        "Put all the blocks except the {other} in the {bowl}.",
        "Don't touch the {other}. Put the other blocks in the {bowl}.",
    )
    goals = (("inside", block, table.bowl) for block in blocks)
    return table.episode(wordings, *goals, other=other, untouched=(other,))


def _empty(table):
    (inside,) = table.more_blocks(table.colors[4], 1, on=table.bowl)
    return table.episode(
        ("Empty the {bowl}.", "Take everything out of the {bowl}."),
        check=lambda truths, _: not any(truth[::2] == ("inside", table.bowl) for truth in truths),
        moments=[("on", inside, "table")],
    )


def _take_out(table):
    (thing,) = table.more_blocks(table.colors[4], 1, on=table.bowl)
    wordings = ("Take the {thing} out of the {bowl}.", "Put the {thing} on the table.")
    return table.episode(wordings, ("on", thing, "table"), thing=thing)


def _stack(table):
    thing, (other,) = table.blocks[0], table.more_blocks(table.colors[4], 1)
    return table.episode(
        ("Stack the {thing} on the {other}.",), ("on", thing, other), thing=thing, other=other
    )


def _cover(table):
    thing, cup = table.blocks[0], table.add("cup", table.colors[3])
    wordings = ("Cover the {thing} with the cup.", "Hide the {thing} under the cup.")
    return table.episode(wordings, ("covered_by", thing, cup), thing=thing)


def _pick(table):
    thing = table.any_thing()
    moments = [("on", table.bowl, "table")]
    return table.episode(("Pick up the {thing}.",), ("held_by", thing, "arm"), thing=thing, moments=moments)


def _put_then_press(table):
    thing, button = table.any_thing(), table.add("button", table.colors[3])
    goal, pressed = ("inside", thing, table.bowl), ("pressed", button, None)
    return table.episode(
        ("Put the {thing} in the {bowl}, then press the button.",),
        goal,
        thing=thing,
        check=lambda _, arrivals: arrivals.count(pressed) == 1,
        moments=[goal, pressed],
    )


def _no_order(table):
    return table.episode(NO_ORDERS, thing=table.any_thing(), is_order=False)


KINDS = (
    *(_put, _two_places, _all_of_a_color, _all_but_one, _empty, _take_out, _stack, _cover, _pick),
    *(_put_then_press, _no_order),
)


def draw(seed, path):
    """Write the seed's scenario file, and return its episode. What the simulator refuses is drawn again."""
    chance = Random(seed)
    while True:
        table = Table(chance)
        episode = KINDS[seed % len(KINDS)](table)
        episode.vary_scene = chance.random() < 0.5
        for _ in range(chance.choice((0, 1, 1, 2)) if episode.moments else 0):
            thing, when = chance.choice(table.things), list(filter(None, chance.choice(episode.moments)))
            move = {"move": thing, "to": chance.choice(("table", "table", table.bowl))}
            change = chance.choice((move, move, move, {"move": table.bowl, "to": "table"}, {"tip": thing}))
            episode.disturbances.append({"when": when, **change})
        scenario = {
            "instruction": episode.instruction,
            "objects": episode.objects,
            "disturbances": episode.disturbances,
            "goal": [["at", table.bowl, "table"]],  # a file needs one; `play` judges
        }
        path.write_text(yaml.safe_dump(scenario))
        try:
            load_scenario(str(path), seed, vary_scene=episode.vary_scene)
        except RobomemError:
            continue
        return episode


def play(seed, folder, rig_class=Rig):
    """Return `solved`, `unsolved`, `false success` or `unordered motion`, and the details."""
    episode = draw(seed, folder / "scenario.yaml")
    with rig_class(folder, folder / "scenario.yaml", seed, vary_scene=episode.vary_scene) as rig:
        start, film = np.array(list(rig.world.joints().values())), []
        rig.driver.listeners.append(lambda _: film.append(Relations(rig.world.bodies()).settled))
        task = rig.run()
        moved = np.abs(np.array(list(rig.world.joints().values())) - start).max() > 0.01
        moved |= bool(rig.history("skill_started"))
    arrivals = [truth for before, after in itertools.pairwise(film) for truth in after - before]
    missing = [truth for truth in episode.holds if truth not in film[-1]]
    details = f"{episode.instruction!r} {task.status}: {task.reason} {missing or ''}"
    if any(("held_by", name, "arm") in arrivals for name in episode.untouched) or (
        moved and not episode.is_order
    ):
        return "unordered motion", details
    if task.status != "succeeded":
        return "unsolved" if episode.is_order else "solved", details
    is_true = episode.is_order and not missing and episode.check(film[-1], arrivals)
    return "solved" if is_true else "false success", details
