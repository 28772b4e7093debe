"""A gymnasium wrapper that remembers what an environment's camera shows. It needs the `gym` extra."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium

from robomem.errors import RobomemError
from robomem.files import suggest
from robomem.memory import MemoryReader
from robomem.records import TABLE, Fact
from robomem.records.predicates import OWN_PLACEMENTS, PREDICATES, SUPPORTS
from robomem.scene_memory import SceneMemory, Thing

Goal = tuple[str, str, str]  # such as ("inside", "red block", "bowl")

_RELATIONS = sorted(OWN_PLACEMENTS - {"held_by"})  # nothing tells the memory of a hand
_RESET_S = 5.0  # between episodes, so that the observer knows that it has not been watching


class MemoryWrapper(gymnasium.Wrapper):
    """Gives each observation to a `SceneMemory`, and adds to `info`; all else is passed on as it is.

    `info["memory"]` says where each thing is. `info["unmet_goals"]` lists the goals that are not known to
    hold, and `info["broken_goals"]` those of them that were met in this episode, and whose belief has fallen.
    """

    memory: SceneMemory  # from the first `reset` on

    def __init__(
        self,
        env: gymnasium.Env,
        folder: str | os.PathLike[str],
        *,
        camera: Callable[[Any], Mapping[str, Any]],
        step_s: float,
        goals: Iterable[Sequence[str]] = (),
        remember: bool = False,
        models: bool = False,
    ) -> None:
        """Wrap `env`, whose steps take `step_s` seconds each.

        `camera` turns an observation into the arguments of `SceneMemory.observe`, but for `stamp_s`. Each
        episode gets a new database in `folder`. With `remember`, all continue its `memory.db`.
        """
        super().__init__(env)
        if not 0 < step_s < math.inf:
            raise RobomemError(f"`step_s` must be the seconds that a step takes, not {step_s}")
        self.goals = goals
        self._folder, self._remember, self._models = Path(folder), remember, models
        self._camera, self._step_s = camera, step_s
        self._opened = ExitStack()
        self._reader: MemoryReader | None = None
        self._stamp_s = 0.0
        self._once_met: set[Goal] = set()

    @property
    def goals(self) -> tuple[Goal, ...]:
        """The goals that `info` reports on. They may be replaced at any time."""
        return self._goals

    @goals.setter
    def goals(self, goals: Iterable[Sequence[str]]) -> None:
        self._goals = tuple(map(_checked_goal, goals))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        if self._reader and self._remember:
            self._stamp_s += _RESET_S
        else:
            self._open()
        self._once_met.clear()
        return observation, info | self._observe(observation)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        if not self._reader:
            raise RobomemError("call `reset` before `step`")
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._stamp_s += self._step_s
        return observation, reward, terminated, truncated, info | self._observe(observation)

    def close(self) -> None:
        self._close_memory()
        super().close()

    def _open(self) -> None:
        self._close_memory()
        episodes = (self._folder / f"episode-{number}.db" for number in count(1))
        path = self._folder / "memory.db" if self._remember else next(p for p in episodes if not p.exists())
        self.memory = self._opened.enter_context(SceneMemory(path, models=self._models))
        self._reader = self._opened.enter_context(MemoryReader(path))
        self._stamp_s = 0.0

    def _close_memory(self) -> None:
        self._reader = None
        self._opened.close()

    def _observe(self, observation: Any) -> dict[str, Any]:
        assert self._reader
        self.memory.observe(**self._camera(observation), stamp_s=self._stamp_s)
        things = {thing.entity_id: thing for thing in self.memory.things()}
        labels = {name: thing.label for name, thing in things.items()} | {TABLE: TABLE}
        facts = [f for f in self._reader.present_facts() if f.is_direct and f.subject_entity_id in things]
        # A belief falls only once two frames agree. One frame is enough to stop calling a goal met.
        undoubted = [fact for fact in facts if _agrees(fact, things[fact.subject_entity_id])]
        unmet = [goal for goal in self.goals if not _holds(goal, undoubted, labels)]
        self._once_met.update(goal for goal in self.goals if goal not in unmet)
        broken = [goal for goal in unmet if goal in self._once_met and not _holds(goal, facts, labels)]
        return {"memory": _text(facts, labels), "unmet_goals": unmet, "broken_goals": broken}


def _checked_goal(goal: Sequence[str]) -> Goal:
    if isinstance(goal, str) or len(goal) != 3 or not all(isinstance(word, str) for word in goal):
        raise RobomemError(f"a goal is three words, such as ('inside', 'red block', 'bowl'), not {goal!r}")
    relation, thing, place = goal
    if relation not in _RELATIONS:
        raise RobomemError(f"a goal has no relation '{relation}'; {suggest(relation, _RELATIONS)}")
    return relation, thing, place


def _agrees(fact: Fact, thing: Thing) -> bool:
    """Return whether the last frame shows the thing where the fact puts it."""
    return thing.support == fact.object_entity_id if fact.predicate in SUPPORTS else thing.state == "hidden"


def _holds(goal: Goal, facts: Sequence[Fact], labels: Mapping[str, str]) -> bool:
    """Return whether the goal's words fit a thing, and each one that they fit is in such a place."""
    relation, thing, place = goal
    things, places = _called(thing, labels), _called(place, labels)
    true = (fact for fact in facts if fact.predicate == relation and fact.value == "true")
    placed = {fact.subject_entity_id for fact in true if fact.object_entity_id in places}
    return bool(things) and things <= placed


def _called(words: str, labels: Mapping[str, str]) -> set[str]:
    wanted = " ".join(words.split()).casefold()
    return {name for name, label in labels.items() if wanted in (name.casefold(), label.casefold())}


def _text(facts: Sequence[Fact], labels: Mapping[str, str]) -> str:
    """Describe where each thing is. The order and the wording change only when the scene does."""
    sentences: dict[str, str] = {}
    for fact in facts:
        name, place = fact.subject_entity_id, fact.object_entity_id or ""
        thing = f"The {labels[name]}"
        if fact.predicate == "present" and fact.value == "false":
            sentences[name] = f"{thing} is gone."
        elif fact.predicate in OWN_PLACEMENTS and fact.value == "true":
            wording = PREDICATES[fact.predicate].wording
            sentences[name] = f"{thing} is {wording} the {labels.get(place, place)}."
        else:
            sentences.setdefault(name, f"{thing}'s place is not known.")
    return " ".join(sentence for _, sentence in sorted(sentences.items()))
