"""The interface that every model offers, and the estimate of what a call costs."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.recording.evidence import to_jpeg
from robomem.records import Record, Usage

CUT_OFF = "the reply was cut off at the output limit"
ONLY_REASONING = "the server sent only reasoning and no reply; check its reasoning parser"
_CHARACTERS_PER_TOKEN = 4
_PATCH_PX = 32  # the side of the square that Qwen3-VL and OpenAI's patch-based models spend a token on


@dataclass(frozen=True)
class Picture:
    """A JPEG to send to a model, with its size in pixels."""

    jpeg: bytes
    width: int
    height: int

    @classmethod
    def of(cls, rgb: NDArray[np.uint8], width: int) -> "Picture":
        size = (width, max(round(rgb.shape[0] * width / rgb.shape[1]), 1))
        method = cv2.INTER_AREA if width < rgb.shape[1] else cv2.INTER_CUBIC
        return cls(to_jpeg(np.asarray(cv2.resize(rgb, size, interpolation=method), np.uint8)), *size)

    @property
    def tokens(self) -> int:
        """An estimate of the tokens that a model spends on it."""
        return math.ceil(self.width / _PATCH_PX) * math.ceil(self.height / _PATCH_PX)


@dataclass(frozen=True)
class Request:
    system: str
    parts: tuple[str | Picture, ...]  # one user turn
    schema: dict[str, Any] | None = None  # of the reply; not every server enforces it
    stable_parts: int = 0  # how many of the first parts the next request will begin with too

    @property
    def pictures(self) -> list[Picture]:
        return [part for part in self.parts if isinstance(part, Picture)]

    @property
    def text_tokens(self) -> int:
        """An estimate of the tokens in the request's text."""
        characters = len(self.system) + sum(len(part) for part in self.parts if isinstance(part, str))
        return math.ceil(characters / _CHARACTERS_PER_TOKEN)

    def estimate(self, reply_text: str = "") -> Usage:
        """Return what this request and a reply would cost, for a server that does not say."""
        return Usage(
            model_calls=1,
            images=len(self.pictures),
            input_tokens=self.text_tokens + sum(picture.tokens for picture in self.pictures),
            output_tokens=math.ceil(len(reply_text) / _CHARACTERS_PER_TOKEN),
            estimated=True,
        )


class Reply(Record):
    text: str = ""
    usage: Usage = Usage()
    fault: str = ""  # why the text is not to be used: a time-out, a refusal, a cut-off and so on
    lasting: bool = False  # asking again would not help
    warning: str = ""  # for the user, about a reply that can be used
    retry_after_s: float = 0.0
    outage: bool = False  # the server is down, or turns the account away; the model is not to blame


class Model(Protocol):
    def ask(self, request: Request) -> Reply:
        """Call the model once, which may take minutes. A failure is returned as the reply's `fault`."""
        ...
