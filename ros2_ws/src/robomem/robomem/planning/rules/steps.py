"""Steps: what is done to which entity, and what cannot be done at all."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from robomem.drawers import FRONT_M
from robomem.planning.rules import affordances
from robomem.planning.rules.beliefs import THE_TABLE, Beliefs
from robomem.planning.rules.errors import CannotError
from robomem.records import Entity, Pose, Proposition, Skill, Subgoal, Vector
from robomem.records.predicates import PREDICATES

if TYPE_CHECKING:
    from robomem.skills.definition import SkillDefinition


@dataclass(frozen=True)
class Step:
    """One planned action on one thing, which becomes one subgoal."""

    kind: str  # move, pick, perform
    thing: Entity
    place: Entity = THE_TABLE
    covers: bool = False  # the thing goes over the place, and hides it
    reveals_id: str = ""
    spot: Vector | None = None  # if it is to be there and not just anywhere
    where: str = ""  # that spot in words, such as "next to the bowl"
    passing: bool = False  # no place was named, so a move of the same thing that follows takes it over
    counted: bool = False
    lifted: bool = False  # picking it up was asked for, so it is done even if the thing is there already
    skill: "SkillDefinition | None" = None  # what is performed on the thing, which stays where it is

    @property
    def outcome(self) -> Proposition:
        thing, place = self.thing.entity_id, self.place.entity_id
        if self.covers:
            return Proposition.of("covered_by", place, thing)
        on_cabinet = self.place.drawer and self.spot and self.spot[2] > self.place.top_m - FRONT_M
        return Proposition.of("inside" if self.place.is_container and not on_cabinet else "on", thing, place)

    def take(self, beliefs: Beliefs) -> None:
        """Update the beliefs as if this step had been done."""
        if not self.skill:
            base = beliefs.located(self.place) if not affordances.is_surface(self.place) else None
            spot = self.spot or (base.position if base else None)
            beliefs.move(self.thing, *((self.outcome, spot) if self.kind == "move" else (None, None)))

    def subgoal(self) -> Subgoal:
        name, label = self.thing.entity_id, self.thing.label
        skills: tuple[Skill, ...]
        if self.skill:
            text, skills = f"{self.skill.kind.capitalize()} the {label}", (self.skill.on(name),)
        elif self.kind == "pick":
            text, skills = f"Pick up the {label}", (Skill.pick(name),)
        else:
            where = self.where or f"{PREDICATES[self.outcome.predicate].placing} the {self.place.label}"
            text = f"Put the {label} {where}"
            place = Skill.place(name, self.place.entity_id, self.outcome)
            if self.spot:
                place = place.but(target=place.target.but(pose=Pose(position=self.spot)))
            skills = (Skill.pick(name), place)
        counted = self.counted or bool(self.skill and self.skill.is_counted)
        return Subgoal(text=text, skills=skills, counted=counted, reveals_id=self.reveals_id)


def move(thing: Entity, link: str, place: Entity, beliefs: Beliefs) -> Step:
    """Return the step that puts the thing there, or refuse with the reason."""
    if thing == THE_TABLE:
        raise CannotError("I cannot move the table.")
    if thing.drawer:
        raise CannotError(f"I cannot move the {thing.label}; I can open and close it.")
    if affordances.is_too_flat(thing):
        raise CannotError(f"I cannot move the {thing.label}: it is too flat to grip.")
    # An upturned cup that is put "on" a smaller thing comes down around it.
    engulfs = affordances.is_upturned(thing) and affordances.can_cover(thing, place) and link != "in"
    covers = link == "over" or (engulfs and not (place.is_container or affordances.is_fixture(place)))
    if thing == place:
        reason = "they are the same thing"
    elif affordances.is_receptacle(thing) and thing in beliefs.below(place):
        reason = f"the {place.label} is in it"
    else:
        reason = _why_not_over(thing, place) if covers else _why_not_at(thing, link, place)
    if reason:
        raise CannotError(f"I cannot put the {thing.label} {link} the {place.label}: {reason}.")
    return Step("move", thing, place, covers)


def _why_not_over(thing: Entity, place: Entity) -> str:
    if affordances.can_cover(thing, place):
        return ""
    return "it opens upwards" if thing.is_container else f"it is too small to cover it{_sizes(thing, place)}"


def _why_not_at(thing: Entity, link: str, place: Entity) -> str:
    if place.is_container:
        if affordances.fits_in(thing, place):
            return ""
        if thing.is_container:
            return f"{thing.shape}s do not nest unless the inner one is smaller{_sizes(thing, place)}"
        return f"it does not fit{_sizes(thing, place)}"
    if affordances.is_surface(place):
        return ""
    if affordances.is_upturned(place) and link in ("in", "to"):
        return f"the {place.label} stands upside down"
    return f"the {place.label} has no opening at the top" if link == "in" else ""


def _sizes(thing: Entity, place: Entity) -> str:
    first, second = (" × ".join(f"{side_m * 100:.0f}" for side_m in e.size) for e in (thing, place))
    return "" if place == THE_TABLE else f" ({first} cm against {second} cm)"
