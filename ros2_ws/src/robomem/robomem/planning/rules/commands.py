"""What an instruction says, before anything in it is matched to the scene."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from robomem.skills.definition import SkillDefinition


class PhraseRelation(NamedTuple):
    """A link to another noun phrase, such as "in the bowl"."""

    link: str  # a place or goal link, from, hiding, holding, of, nearest, furthest, or a comparative
    phrase: "Phrase"
    is_goal: bool = False  # the wording, such as "onto", cannot tell where a thing is now


@dataclass
class Phrase:
    """A description of one or more entities."""

    text: str
    pronoun: str = ""  # it, them, there, tower
    noun: str = ""  # as typed; empty if it is left out, or is one of the two below
    is_thing: bool = False  # "thing", "everything"
    is_table: bool = False
    color: str = ""
    forms: tuple[str, ...] = ()  # words of size and form: tall, round, biggest
    side: str = ""
    level: str = ""  # where it is to be in a tower: bottom, middle, top
    plural: bool = False
    count: int | None = None
    definite: bool = False  # "the two blocks" are all that there are; "two blocks" are any two
    pointed: bool = False  # "that block": one that was spoken of
    echoes: bool = False  # "the blue one": of the kind that was last spoken of
    other: bool = False
    hidden: bool = False
    stacked: bool = False
    history: str = ""  # what has been seen to happen to it: one of the vocabulary's HISTORIES
    visited: str = ""  # a place where the thing has been: ever, or before or after a press
    nth: int = 0  # of those places, or of the things moved, from 1; the last is -1
    matching: bool = False  # has the colour of the thing that goes there
    relations: list[PhraseRelation] = field(default_factory=list)
    rival: "Phrase | None" = None  # another way to read it: "orange" may be short for "the orange block"

    @property
    def is_described(self) -> bool:
        """Whether more than a noun and a colour tells which is meant."""
        return bool(self.forms or self.side or self.relations or self.other or self.hidden or self.history)


@dataclass(eq=False)
class Condition:
    """A test that the things are at the place or, with no place, that there are such things."""

    text: str
    things: list[Phrase]
    place: PhraseRelation | None = None
    some: bool = False  # one of the things is enough, and there may be none
    negated: bool = False
    required: bool = False  # "when", unlike "if", leaves no choice


@dataclass
class Command:
    """One verb with its things, their destination and any count or condition."""

    verb: str
    text: str
    negated: bool = False
    things: list[Phrase] = field(default_factory=list)
    excepted: list[Phrase] = field(default_factory=list)
    # Which of these is the destination, and which describe its neighbours, depends on the scene.
    tail: list[PhraseRelation] = field(default_factory=list)
    # In "the block in the bowl and the one on the tray to the table", the first may share the destination.
    shared: list[PhraseRelation] = field(default_factory=list)
    particles: set[str] = field(default_factory=set)  # up, down, out, back, order, more and the like
    times: int | None = None
    condition: Condition | None = None
    otherwise: bool = False  # it is for when the condition is not met
    turn: int = 0  # its place in the order of doing, which may not be the order of saying
    skill: "SkillDefinition | None" = None  # if the verb is a skill's

    @property
    def acts_on(self) -> str:
        """The only kind of thing that its verb is for, if there is one."""
        return self.skill.verb.acts_on if self.skill else ""

    @property
    def verb_typed(self) -> str:
        return self.text.partition(" ")[0]
