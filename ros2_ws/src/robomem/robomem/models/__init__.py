"""Clients for vision-language models. Importing this loads neither the openai SDK nor torch."""

from robomem.models.choice import check_server, check_settings, model_for, open_model
from robomem.models.exchange import Exchange
from robomem.models.model import Model, Picture, Reply, Request
from robomem.models.typed import BadReplyError, parse, schema_of

__all__ = [
    "BadReplyError",
    "Exchange",
    "Model",
    "Picture",
    "Reply",
    "Request",
    "check_server",
    "check_settings",
    "model_for",
    "open_model",
    "parse",
    "schema_of",
]
