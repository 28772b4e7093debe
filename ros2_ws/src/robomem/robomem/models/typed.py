"""Replies as records: the schema that asks for one, and the parser that accepts it."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from robomem.errors import RobomemError

ModelT = TypeVar("ModelT", bound=BaseModel)

MAX_REPLY_CHARACTERS = 100_000
_FAULTS_TOLD = 3
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_LEFT_OUT = ("title", "description", "default", "discriminator", "minLength", "maxLength")


class BadReplyError(RobomemError):
    """A model's reply cannot be used. The message says why, in words that the model can act on."""


def parse(kind: type[ModelT], text: str) -> ModelT:
    """Read the one JSON object that ends the reply or is in a code fence, after any reasoning or prose."""
    if len(text) > MAX_REPLY_CHARACTERS:
        raise BadReplyError(f"the reply is longer than {MAX_REPLY_CHARACTERS:,} characters")
    text = text.strip()
    if not text.startswith("{"):
        text = text.split("</think>", 1)[-1].strip()
    if text.startswith("<think>"):  # an object in it may be a draft
        raise BadReplyError("the reply is only reasoning, which never ends")
    if not text.startswith("{") and (fenced := _FENCED.search(text)):
        text = fenced[1]
    text = text[max(text.find("{"), 0) :]
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        faults = error.errors()[:_FAULTS_TOLD]
        if not faults[0]["loc"] and faults[0]["type"] != "value_error":
            raise BadReplyError(f"the reply is not one JSON object ({faults[0]['msg']})") from error
        told = (
            f"{'.'.join(map(str, fault['loc'])):.100}: {fault['msg'].removeprefix('Value error, '):.300}"
            for fault in faults
        )
        raise BadReplyError("; ".join(line.removeprefix(": ") for line in told)) from error


def schema_of(kind: type[BaseModel]) -> dict[str, Any]:
    """Return a record's JSON schema in OpenAI's strict form, in which every property is required."""
    return _strict(kind.model_json_schema())


def _strict(schema: dict[str, Any]) -> dict[str, Any]:
    strict: dict[str, Any] = {}
    for key, value in schema.items():
        if key in ("properties", "$defs"):
            strict[key] = {name: _strict(inner) for name, inner in value.items()}
        elif key in ("anyOf", "oneOf"):
            strict["anyOf"] = [_strict(inner) for inner in value]
        elif key not in _LEFT_OUT:
            strict[key] = _strict(value) if key == "items" else value
    if "properties" in strict:
        strict |= {"required": list(strict["properties"]), "additionalProperties": False}
    return strict
