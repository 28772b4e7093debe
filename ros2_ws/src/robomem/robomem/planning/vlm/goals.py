"""The goals that a model may give beside the skills. Each does its own picks, and none if it holds."""

from typing import Annotated, Literal

from pydantic import Field

from robomem.skills.parameters import Aim, Parameters, ReplyPart, Targeted

MAX_STEPS = 200  # of one reply


class Put(Targeted):
    example = '"target": T, "to": T, "expect": "inside"|"on"|"over"'

    to: Aim
    expect: Literal["inside", "on", "over"] = "on"


class PutBeside(Targeted):
    example = '"target": T, "side": "next_to"|"left_of"|"right_of"|"in_front_of"|"behind", "other": T'

    side: Literal["next_to", "left_of", "right_of", "in_front_of", "behind"]
    other: Aim


class Swap(Targeted):
    example = '"target": T, "other": T'

    other: Aim


class Return(ReplyPart):
    target: Aim
    to: str  # a remembered place, such as block_1@first


class PutBack(Parameters):
    example = '"moves": [{"target": T, "to": "block_1@start"}]'

    moves: Annotated[tuple[Return, ...], Field(min_length=1, max_length=MAX_STEPS)]
