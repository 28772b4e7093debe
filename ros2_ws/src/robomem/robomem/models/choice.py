"""Builds the model that the config and the environment ask for."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from robomem.config import Config, ModelConfig
from robomem.errors import RobomemError
from robomem.models.detector import open_detector
from robomem.models.local import LocalModel
from robomem.models.model import Model
from robomem.models.transcript import RecordedModel, ReplayedModel, Role

LOCAL_DEFAULT = "Qwen/Qwen3-VL-4B-Instruct"
_OPENAI_URL = "https://api.openai.com/v1"
_NO_KEY = "none"  # the SDK wants one even where the server does not
_QUESTION_S = 30.0  # at most, for one call: somebody is waiting


def model_name(config: ModelConfig) -> str:
    name = config.name or os.environ.get("ROBOMEM_MODEL", "").strip()
    return name or (LOCAL_DEFAULT if config.api == "transformers" else "")


def open_model(config: ModelConfig) -> Model:
    """Return a client for the model, or raise `RobomemError` if a setting is missing.

    Nothing is contacted or loaded yet.
    """
    config = config.but(name=model_name(config))
    if config.api == "transformers":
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


def model_for(config: Config, role: Role, run_folder: Path) -> Model:
    """The planner's or the verifier's model, or its replay, with every call stored in the run's folder."""
    return RecordedModel(_unrecorded(config, role), run_folder, role)


def model_for_questions(config: Config, run_folder: Path) -> Model | None:
    """Return the planner's model, with its calls stored apart. A replay has none: its replies are plans."""
    if config.planner.replay:
        return None
    settings = config.planner.model
    model = open_model(settings.but(timeout_s=min(settings.timeout_s, _QUESTION_S)))
    return RecordedModel(model, run_folder, "questions")


def check_settings(config: Config) -> None:
    """Raise `RobomemError` if a model that the config asks for lacks a setting or a package."""
    for role in _models_of(config):
        _unrecorded(config, role)
    if config.perception.detector:
        open_detector(config.perception.detector.name)


def check_server(config: Config) -> str | None:
    """One line on the models, or None if there are none. Raises RobomemError if one cannot be used."""
    from robomem.models.remote import RemoteModel

    check_settings(config)
    models = [] if config.planner.replay else map(open_model, _models_of(config).values())
    lines = (m.check() if isinstance(m, RemoteModel) else "transformers is installed" for m in models)
    return "; ".join(dict.fromkeys(lines)) or None


def _models_of(config: Config) -> dict[Role, ModelConfig]:
    models: dict[Role, ModelConfig] = (
        {"planner": config.planner.model} if config.planner.kind == "vlm" else {}
    )
    if config.perception.verifier:
        models["verifier"] = config.perception.verifier
    return models


def _unrecorded(config: Config, role: Role) -> Model:
    if not config.planner.replay:
        return open_model(_models_of(config)[role])
    if not config.simulation:
        raise RobomemError("a replay points at a scene that is gone, so it runs only in simulation")
    return ReplayedModel(Path(config.planner.replay), role)


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return parts.hostname
    except ValueError:
        pass
    raise RobomemError("OPENAI_BASE_URL, or the config's base_url, must look like http://localhost:8000/v1")
