"""Steps: what is done to which entity, and what cannot be done at all."""

from dataclasses import dataclass

from robomem.planning.rules.beliefs import MOVABLE, THE_TABLE, Beliefs
from robomem.planning.rules.objections import CannotError
from robomem.records import TABLE, Entity, Proposition, Skill, Subgoal

_PREPOSITIONS = {"inside": "in", "on": "on", "covered_by": "over"}


@dataclass(frozen=True)
class Step:
    kind: str  # move, pick, press
    thing: Entity
    place: Entity = THE_TABLE
    reveals_id: str = ""
    passing: bool = False  # no place was named, so a move of the same thing that follows takes it over
    counted: bool = False
    lifted: bool = False  # picking it up was asked for, so it is done even if the thing is there already

    @property
    def outcome(self) -> Proposition:
        thing, place = self.thing.entity_id, self.place.entity_id
        if (self.thing.shape, self.place.shape) == ("cup", "block"):
            return Proposition.of("covered_by", place, thing)
        return Proposition.of("inside" if self.place.is_container else "on", thing, place)

    def subgoal(self) -> Subgoal:
        name, label = self.thing.entity_id, self.thing.label
        skills: tuple[Skill, ...]
        if self.kind == "press":
            text, skills = f"Press the {label}", (Skill.press(name),)
        elif self.kind == "pick":
            text, skills = f"Pick up the {label}", (Skill.pick(name),)
        else:
            text = f"Put the {label} {_PREPOSITIONS[self.outcome.predicate]} the {self.place.label}"
            skills = (Skill.pick(name), Skill.place(name, self.place.entity_id, self.outcome))
        counted = self.counted or self.kind == "press"
        return Subgoal(text=text, skills=skills, counted=counted, reveals_id=self.reveals_id)


def check_move(thing: Entity, link: str, place: Entity, beliefs: Beliefs) -> None:
    if thing.shape not in MOVABLE:
        raise CannotError(f"I cannot move the {thing.label}.")
    if thing == place:
        reason = "they are the same thing"
    elif place.shape == "cup" and link in ("in", "to"):
        reason = "cups stand upside down"
    elif link in ("over", "under") and (link, thing.shape, place.shape) != ("over", "cup", "block"):
        reason = "only a cup can cover, and only a block"
    elif thing.shape == "bowl" and place.is_container:
        reason = "bowls do not nest"
    elif place.shape not in (*MOVABLE, "tray", "bin", "target", TABLE) or (place.shape, link) == (
        "block",
        "in",
    ):
        reason = f"a {place.shape} cannot hold it"
    elif thing in beliefs.below(place) and thing.shape == "bowl":
        reason = f"the {place.label} is in it"
    else:
        return
    raise CannotError(f"I cannot put the {thing.label} {link} the {place.label}: {reason}.")
