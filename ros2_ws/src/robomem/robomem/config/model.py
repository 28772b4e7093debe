"""A vision-language model: where it runs, and how long to wait for it."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from robomem.records import Record


class ModelConfig(Record):
    """Where a model runs, and its limits.

    The API key is never a setting, as the config is copied into each run's folder.
    """

    api: Literal["auto", "responses", "chat", "transformers"] = "auto"
    name: str = ""  # else $ROBOMEM_MODEL
    base_url: str = ""  # else $OPENAI_BASE_URL, else OpenAI's own
    key_variable: str = "OPENAI_API_KEY"
    timeout_s: Annotated[float, Field(gt=0, le=3600)] = 180.0  # for one whole call
    max_output_tokens: PositiveInt = 8192  # reasoning counts against it
    picture_tokens: NonNegativeInt | None = None  # the server's count for a picture, if it is under 256
    enforce_schema: bool = True  # have the server constrain the reply
    cache_breakpoints: bool = False  # OpenAI's newer models need them, and older ones do not know them

    @field_validator("base_url")
    @classmethod
    def _holds_no_secret(cls, url: str) -> str:
        if "@" in url or "?" in url:
            raise ValueError("a URL takes no password or query; the key comes from the environment")
        return url

    @field_validator("key_variable")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not (name.isidentifier() and name.isupper()):
            raise ValueError("give the name of an environment variable, such as OPENAI_API_KEY, not the key")
        return name
