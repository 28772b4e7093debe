"""A learned policy: its server, and how its inputs and actions map to the robot."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from robomem.config.executor import POLICIES, ExecutorConfig
from robomem.config.policy_presets import DEFAULT_PRESETS, PRESETS
from robomem.config.units import TURN_RAD, at_most
from robomem.files import suggest
from robomem.records import Name, Record

API_KEY_VARIABLE = "ROBOMEM_POLICY_API_KEY"
JOINTS, GRIPPER = "joints", "gripper"

Protocol = Literal["openpi", "g05"]
Side = Annotated[int, Field(ge=8, le=4096)]


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("ws", "wss") and parts.hostname and parts.port != 0 and not parts.fragment
    except ValueError:
        valid = False
    if "@" in url:
        raise ValueError(f"the address may not hold a password; put the key in {API_KEY_VARIABLE}")
    if not valid:
        raise ValueError(f"expected an address such as ws://HOST:8000, not '{url[:80]}'")
    return url


def _template(*fields: str) -> AfterValidator:
    def check(text: str) -> str:
        for name in re.findall(r"\{([^{}]*)\}", text):
            if name not in fields:
                raise ValueError(f"there is no field {{{name}}}; {suggest(name, fields)}")
        return text

    return AfterValidator(check)


_Reach = Annotated[Name, _template("object")]
_Carry = Annotated[Name, _template("object", "preposition", "target")]
_Which = Annotated[Name, _template("side", "label")]


class Wording(Record):
    """The templates from which a policy's instructions are made."""

    pick: _Reach = "pick up the {object}"
    place: _Carry = "put the {object} {preposition} the {target}"
    press: _Reach = "press the {object}"
    pick_and_place: _Carry | None = "put the {object} {preposition} the {target}"  # None: one after the other
    identical: _Which = "{side} {label}"  # the side is left, middle or right; else near, middle or far
    identical_counted: Annotated[Name, _template("ordinal", "side", "label")] = (
        "{ordinal} {label} from the {side}"  # in a row of more than three
    )
    left: Literal["+x", "-x", "+y", "-y"] = "+y"  # in the robot's base frame


class GripperScale(Record):
    """The policy's numbers for a gripper that is fully open and fully closed."""

    open: float
    closed: float

    @model_validator(mode="after")
    def _has_travel(self) -> Self:
        if self.open == self.closed:
            raise ValueError("open and closed must differ")
        return self


class PolicyMapping(Record):
    """How a policy's inputs and actions map to the robot.

    A config gives a preset's name, a preset with some keys changed, or all keys.
    """

    preset: str = ""
    protocol: Protocol
    embodiment: str = ""  # G0.5's `embodiment_type`
    cameras: dict[str, NonNegativeInt | Name | None]  # input: a camera's name or index; None sends black
    image_size: tuple[Side, Side] | None = None  # rows, columns, padded; None sends images as they come
    state: dict[str, Annotated[tuple[float | Name, ...], Field(min_length=1)]]
    actions: dict[str, tuple[Literal["joints", "gripper", "unused"], ...]]
    rate_hz: Annotated[float, Field(ge=1, le=1000)]
    steps: PositiveInt | None = None  # run of each chunk; None runs all
    joint_unit_rad: Annotated[
        PositiveFloat,
        at_most(TURN_RAD, "rad", "the radians in one of the policy's units: 0.01745 for degrees"),
    ] = 1.0
    # If set, actions are shares (-1 to 1) of this, from step to step.
    step_rad: Annotated[PositiveFloat, at_most(3.15, "rad")] | None = None
    gripper_state: GripperScale
    gripper_action: GripperScale
    binary_gripper: bool = True
    prompt_keys: tuple[Name, ...] = ("prompt",)  # openpi's inputs that get the instruction
    pointed_prompt_keys: tuple[Name, ...] = ()  # and those that get it with " at <row, column>"
    reset: bool = False  # whether an openpi server takes {"reset": true}
    wording: Wording = Wording()

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, data: Any) -> Any:
        data = {"preset": data} if isinstance(data, str) else data
        if not isinstance(data, dict) or not data.get("preset"):
            return data
        if (preset := PRESETS.get(str(data["preset"]))) is None:
            raise ValueError(
                f"there is no preset '{data['preset']}'; {suggest(str(data['preset']), PRESETS)}"
            )
        if isinstance(data.get("wording"), dict):
            data = data | {"wording": preset.get("wording", {}) | data["wording"]}
        return preset | data

    @model_validator(mode="after")
    def _drives_the_arm(self) -> Self:
        values: list[str] = [value for layout in self.actions.values() for value in layout]
        if values.count(JOINTS) != 1 or values.count(GRIPPER) > 1:
            raise ValueError("actions must name `joints` once, and `gripper` once at most")
        if self.pointed_prompt_keys and next(iter(self.cameras.values()), None) is None:
            raise ValueError("pointed_prompt_keys point into the first of cameras, so it must name a camera")
        return self

    @classmethod
    def default_for(cls, protocol: str) -> "PolicyMapping":
        return cls.model_validate(DEFAULT_PRESETS[protocol])

    def cameras_among(self, names: Sequence[str]) -> dict[str, str | None]:
        """The camera behind each image input, given the config's cameras in their order."""
        chosen = {}
        for key, camera in self.cameras.items():
            if isinstance(camera, int) and camera < len(names):
                camera = names[camera]
            if isinstance(camera, int) or not (camera is None or camera in names):
                wanted = f"camera {camera} (counted from 0)" if isinstance(camera, int) else f"'{camera}'"
                raise ValueError(
                    f"the policy's input '{key}' needs {wanted}; "
                    f"set it in policy.mapping.cameras to one of {', '.join(names)}, or null for black"
                )
            chosen[key] = camera
        return chosen


class PolicyConfig(Record):
    url: Annotated[str, AfterValidator(checked_url)]
    mapping: PolicyMapping | None = None  # None: the protocol's DROID preset
    timeout_s: Annotated[PositiveFloat, at_most(3600, "s")] = 10.0  # for a chunk; a later one is dropped
    # For the first chunk, which may compile the model.
    warm_up_s: Annotated[PositiveFloat, at_most(7200, "s")] = 180.0
    check_every_chunks: PositiveInt = 30  # an empty hand then backs out, so allow a whole reach and grasp
    max_chunks: PositiveInt = 90  # for one instruction; after the round that reaches it, the skill fails
    keep_mb: Annotated[float, Field(ge=0)] = 100.0  # of the newest exchanges with the server

    def mapping_for(self, protocol: str) -> PolicyMapping:
        return self.mapping or PolicyMapping.default_for(protocol)


def protocol_of(executor: ExecutorConfig) -> str | None:
    """Return the name of the policy back end that the executor uses, or None if it uses none."""
    return next((name for name in POLICIES if name in executor.back_ends), None)


def check_policy(policy: PolicyConfig | None, executor: ExecutorConfig, cameras: Sequence[str]) -> None:
    """Raise ValueError if the executor's policy could not run with these sections."""
    if (protocol := protocol_of(executor)) is None:
        return
    if executor.back_ends.issuperset(POLICIES):
        raise ValueError("the executor names both openpi and g05, but there is one policy server; choose one")
    if policy is None:
        raise ValueError(
            f"the {protocol} executor needs a server; give a --config with `policy: {{url: ws://HOST:PORT}}`"
        )
    mapping = policy.mapping_for(protocol)
    if mapping.protocol != protocol:
        raise ValueError(
            f"policy.mapping is for {mapping.protocol}, but the executor is {protocol}; change one of them"
        )
    mapping.cameras_among(cameras)
