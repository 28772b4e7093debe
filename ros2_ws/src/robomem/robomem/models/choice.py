"""From the config and the environment to a model."""

import os
from importlib.util import find_spec
from urllib.parse import urlsplit

from robomem.config import Config, ModelConfig
from robomem.errors import RobomemError
from robomem.models.model import Model

LOCAL_DEFAULT = "Qwen/Qwen3-VL-4B-Instruct"
_OPENAI_URL = "https://api.openai.com/v1"
_NO_KEY = "none"  # the SDK wants one even where the server does not


def model_name(config: ModelConfig) -> str:
    name = config.name or os.environ.get("ROBOMEM_MODEL", "").strip()
    return name or (LOCAL_DEFAULT if config.api == "transformers" else "")


def open_model(config: ModelConfig) -> Model:
    """Checks the settings and raises RobomemError if one is missing. Nothing is contacted or loaded."""
    config = config.but(name=model_name(config))
    if config.api == "transformers":
        if not (find_spec("transformers") and find_spec("torch")):
            raise RobomemError("a local model needs torch and transformers; see docs/perception.md")
        from robomem.models.local import LocalModel

        return LocalModel(config)
    if not config.name:
        raise RobomemError(
            "no model is named; set ROBOMEM_MODEL, with OPENAI_API_KEY for OpenAI or OPENAI_BASE_URL for "
            "another server"
        )
    url = config.base_url or os.environ.get("OPENAI_BASE_URL", "").strip() or _OPENAI_URL
    is_openai = _host(url).endswith(".openai.com")
    key = os.environ.get(config.key_variable, "").strip()
    if is_openai and not key:
        raise RobomemError(
            f"{config.key_variable} is not set; set it, or OPENAI_BASE_URL for your own server"
        )
    if not (key.isascii() and key.isprintable()):
        raise RobomemError(f"{config.key_variable} holds a character that no key has; copy the key again")
    from robomem.models.remote import ChatModel, ResponsesModel

    responses = config.api == "responses" or (config.api == "auto" and is_openai)
    return (ResponsesModel if responses else ChatModel)(config.but(base_url=url), key or _NO_KEY)


def check_server(config: Config) -> str | None:
    """One line on the planner's model, or None if it has none. Raises RobomemError if it cannot be used."""
    if config.planner.kind != "vlm" or config.planner.replay:
        return None
    from robomem.models.remote import RemoteModel

    model = open_model(config.planner.model)
    return model.check() if isinstance(model, RemoteModel) else "torch and transformers are installed"


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return parts.hostname
    except ValueError:
        pass
    raise RobomemError("OPENAI_BASE_URL, or the config's base_url, must look like http://localhost:8000/v1")
