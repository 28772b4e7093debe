"""The keys and values of a scenario file, once the seed has made its choices."""

from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from robomem.files import suggest
from robomem.records import ARM, COLORS, PLACEMENTS, TABLE, Record
from robomem_sim.things import FIXED, SHAPES

MAX_OBJECTS = 40
MAX_TASKS = 200
OBJECT_SHAPES = ("block", "bowl", "tray", "cup", "button", "box", "can", "basket", "bin", "drawer")
SPATIAL = ("at_start", "next_to", "left_of", "right_of")
STATES = {"pressed": "button", "open": "drawer", "closed": "drawer"}  # each with the shape that has it
PREDICATES = (*sorted(PLACEMENTS), *STATES, *SPATIAL)
RESIZABLE = ("box", "can", "basket", "bin")
RESERVED_IDS = {TABLE: TABLE, ARM: ARM, "robot": ARM, "gripper": ARM}

_TASK_KEYS = ("instruction", "disturbances", "goal", "history")


def _word(choices: Iterable[str], **spellings: str) -> BeforeValidator:
    def read(value: object) -> str:
        word = str(value).strip().lower()
        word = spellings.get(word, word)
        if word not in choices:
            raise ValueError(f"'{value}' is not known; {suggest(word, choices)}")
        return word

    return BeforeValidator(read)


def _read_id(value: object) -> str:
    if not isinstance(value, str | int | float) or not (name := str(value).strip()):
        raise ValueError("expected an object's id, such as red_block")
    return RESERVED_IDS.get(name.lower(), name)


Id = Annotated[str, BeforeValidator(_read_id)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Instruction = Annotated[Words, AfterValidator(lambda text: " ".join(text.split()))]
Color = Annotated[str, _word(COLORS, gray="grey")]
ShapeName = Annotated[str, _word(OBJECT_SHAPES)]
Side = Annotated[float, Field(ge=0.02, le=0.3)]  # metres
Predicate = Annotated[str, _word(PREDICATES, true="on")]  # YAML reads a bare `on` as true


class _Section(Record):
    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            raise ValueError(f"expected keys such as '{next(iter(cls.model_fields))}: ...'")
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}


class ObjectEntry(_Section):
    id: Id
    shape: ShapeName | None = None
    color: Color | None = None
    mesh: Words | None = None
    called: Words | None = None
    upside_down: bool = False
    on: Id | None = None
    position: tuple[float, float] | None = None
    size: tuple[Side, Side, Side] | None = None
    copies: Annotated[int, Field(ge=1, le=MAX_OBJECTS)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _check_position(cls, data: Any) -> Any:
        position = data.get("position") if isinstance(data, dict) else None
        if position is not None and not (isinstance(position, list) and len(position) == 2):
            raise ValueError("write its position as [x, y] in metres, such as [0.5, -0.1]")
        return data

    @model_validator(mode="before")
    @classmethod
    def _read_on(cls, data: Any) -> Any:
        """Restore the key `on`, which YAML reads as true."""
        if not isinstance(data, dict):
            return data
        return {"on" if key is True else key: value for key, value in data.items()}

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if self.mesh:
            if extra := [key for key in ("shape", "color", "size") if getattr(self, key)]:
                raise ValueError(f"a mesh has its own {extra[0]}; leave out '{extra[0]}' or 'mesh'")
        elif not (self.shape and self.color):
            raise ValueError(f"'{'color' if self.shape else 'shape'}' is missing; give both, or a 'mesh'")
        elif self.size and self.shape not in RESIZABLE:
            raise ValueError(
                f"a {self.shape} has one size; only a box, a can, a basket or a bin takes 'size'"
            )
        elif self.size and SHAPES[self.shape].round and self.size[0] != self.size[1]:
            raise ValueError("a can is round; write its size as [diameter, diameter, height]")
        return self

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        if self.support and self.position:
            raise ValueError(f"it starts where '{self.on}' is; give that the position")
        if self.shape in FIXED and (self.support or self.upside_down):
            raise ValueError(f"a {self.shape} is fixed to the table; leave out 'on' and 'upside_down'")
        return self

    @property
    def support(self) -> str | None:
        """The object that it starts on or in."""
        return None if self.on == TABLE else self.on

    @property
    def ids(self) -> list[str]:
        return [self.id] if self.copies is None else [f"{self.id}{n + 1}" for n in range(self.copies)]


class AnyObject(_Section):
    """Stands for any object of this shape and, if one is given, this colour."""

    shape: ShapeName
    color: Color | None = None

    def __str__(self) -> str:
        return " ".join(word for word in ("any", self.color, self.shape) if word)


class RelationEntry(Record):
    """A relation, written `[predicate, subject, object]`.

    The subject is an id, or an `AnyObject` in `look`.
    """

    predicate: Predicate
    subject: Id | None = None
    look: AnyObject | None = None
    object: Id | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, data: Any) -> Any:
        if not isinstance(data, list) or len(data) not in (2, 3) or None in data:
            raise ValueError("write a relation as [predicate, subject, object], such as [inside, red, bowl]")
        keys = ("predicate", "look" if isinstance(data[1], dict) else "subject", "object")
        return dict(zip(keys, data, strict=False))

    @model_validator(mode="after")
    def _check_arity(self) -> Self:
        if (shape := STATES.get(self.predicate)) and self.object is not None:
            raise ValueError(f"'{self.predicate}' takes the {shape} alone: [{self.predicate}, {shape}]")
        if self.predicate not in (*STATES, "at_start") and self.object is None:
            raise ValueError(f"'{self.predicate}' takes two ids: [{self.predicate}, subject, object]")
        return self

    def __str__(self) -> str:
        arguments = (self.subject or self.look, self.object)
        return f"{self.predicate}({', '.join(str(argument) for argument in arguments if argument)})"


class Change(_Section):
    """What a person does to one thing."""

    move: Id | None = None
    to: Id | None = None
    tip: Id | None = None
    open: Id | None = None
    close: Id | None = None

    @model_validator(mode="after")
    def _check_one_act(self) -> Self:
        acts = list(filter(None, (self.move or self.to, self.tip, self.open, self.close)))
        if len(acts) > 1:
            raise ValueError("it either moves, tips, opens or closes one thing; write two entries")
        if not acts or bool(self.move) != bool(self.to):
            lacking = "to" if self.move else "move"
            raise ValueError(f"'{lacking}' is missing; give 'move' and 'to', or 'tip', 'open' or 'close'")
        return self

    def __str__(self) -> str:
        if self.open or self.close:
            return f"opens {self.open}" if self.open else f"closes {self.close}"
        return f"tips {self.tip} over" if self.tip else f"moves {self.move} to {self.to}"


class Disturbance(Change):
    when: RelationEntry
    endless: bool = False  # it fires each time that `when` comes true


class HistoryEntry(Record):
    relation: RelationEntry
    times: Annotated[int, Field(ge=1, le=100)] = 1

    @model_validator(mode="before")
    @classmethod
    def _from_bare_relation(cls, data: Any) -> Any:
        return data if isinstance(data, dict) else {"relation": data}


class ScenarioTask(_Section):
    instruction: Instruction
    restart: bool = False  # the stack is ended before the changes, and started again after them
    changes: list[Change] = Field(default_factory=list)  # made before the instruction is given
    disturbances: list[Disturbance] = Field(default_factory=list)
    goal: list[RelationEntry] = Field(default_factory=list)
    history: list[HistoryEntry] = Field(default_factory=list)

    @property
    def arrivals(self) -> list[RelationEntry]:
        """The history, with a relation for each time that it must become true."""
        return [entry.relation for entry in self.history for _ in range(entry.times)]


class Cover(_Section):
    block: Id
    cup: Id


class Shuffle(_Section):
    swaps: Annotated[int, Field(ge=1, le=20)] | None = None


class ShowStep(Record):
    cue: Color | None = None
    cover: Cover | None = None
    shuffle: Shuffle | None = None

    @model_validator(mode="before")
    @classmethod
    def _check_one_act(cls, data: Any) -> Any:
        if data in ("shuffle", {"shuffle": None}):
            return {"shuffle": {}}
        if not isinstance(data, dict) or len(data) != 1 or None in data.values():
            raise ValueError("a step is one of 'cue: COLOR', 'cover: {block: ID, cup: ID}' and 'shuffle'")
        return data


class SceneSwitches(_Section):
    light: bool = False
    wood_grain: bool = False
    camera_pose: bool = False
    color_noise: bool = False
    depth_noise: bool = False
    depth_holes: bool = False
    edge_flicker: bool = False
    edge_dropout: bool = False
    occluder: bool = False

    @classmethod
    def all(cls, on: bool) -> Self:
        return cls(**dict.fromkeys(cls.model_fields, on))


def _read_switches(value: object) -> object:
    return SceneSwitches.all(value).model_dump() if isinstance(value, bool) else value


class ScenarioFile(_Section):
    """A whole scenario file. Without `tasks`, the keys of the only task stand at the top level."""

    instruction: Instruction | None = None
    objects: Annotated[list[ObjectEntry], Field(min_length=1)]
    tasks: Annotated[list[ScenarioTask], Field(min_length=1, max_length=MAX_TASKS)] | None = None
    disturbances: list[Disturbance] = Field(default_factory=list)
    goal: list[RelationEntry] = Field(default_factory=list)
    history: list[HistoryEntry] = Field(default_factory=list)
    show: Annotated[list[ShowStep], Field(max_length=50)] = Field(default_factory=list)
    scene: Annotated[SceneSwitches, BeforeValidator(_read_switches)] = SceneSwitches()
    vary: None = None  # already settled; named here so that a misspelling gets the right hint

    @model_validator(mode="after")
    def _check_tasks(self) -> Self:
        if self.tasks and (stray := [key for key in _TASK_KEYS if getattr(self, key)]):
            raise ValueError(f"with 'tasks', each task has its own '{stray[0]}'; move it into one of them")
        if not (self.tasks or self.instruction):
            raise ValueError("'instruction' is missing; give one, or a list of 'tasks'")
        if not (self.tasks or self.history or "goal" in self.model_fields_set):
            raise ValueError("'goal' is missing; list what must hold at the end, such as [inside, red, bowl]")
        if self.tasks and (early := [key for key in ("restart", "changes") if getattr(self.tasks[0], key)]):
            raise ValueError(f"tasks[0].{early[0]}: this comes between two tasks; give it to a later one")
        return self

    @property
    def tasks_by_key(self) -> dict[str, ScenarioTask]:
        """Each task, under the prefix that its keys have in the file."""
        if self.tasks:
            return {f"tasks[{index}].": task for index, task in enumerate(self.tasks)}
        return {"": ScenarioTask.model_construct(**{key: getattr(self, key) for key in _TASK_KEYS})}
