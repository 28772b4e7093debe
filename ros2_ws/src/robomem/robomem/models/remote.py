"""Models behind a server, through the openai SDK: Responses for OpenAI, Chat Completions for the rest."""

import asyncio
import logging
import re
from abc import ABC, abstractmethod
from base64 import b64encode
from typing import Any

import openai

from robomem.config import ModelConfig
from robomem.errors import RobomemError
from robomem.files import suggest
from robomem.models.model import CUT_OFF, ONLY_REASONING, Picture, Reply, Request
from robomem.models.truncation import truncation_fault
from robomem.records import Usage

_PAUSE_S, _MAX_PAUSE_S = 1.0, 60.0
_PASSING_STATUSES = (408, 409, 429)
_OF_THE_ACCOUNT = (401, 402, 403, 429)
_BAD_REQUEST = (400, 422)
_SCHEMA, _LIMIT = "the reply's schema", "the output limit"  # what a server may refuse
_NAMES_THE_LIMIT = re.compile(r"max_\w*tokens")
_SHORTEST_SECRET = 6  # a shorter key is a placeholder, and hiding it would mangle ordinary words
_MAX_FAULT_CHARACTERS = 400
_MAX_COUNT = 100_000_000
_CHECK_S = 5.0
_UNREACHABLE = "the model's server cannot be reached; check OPENAI_BASE_URL"
# The SDK does not check a body against its types.
_UNREADABLE = (openai.APIError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


class RemoteModel(ABC):
    def __init__(self, config: ModelConfig, key: str) -> None:
        self._config, self._key = config, key
        self._left_out: list[str] = []  # of each request, since the server refused one
        self._refusal = ""  # what it said then, until the user has been told

    def ask(self, request: Request) -> Reply:
        unanswered = Reply(usage=request.estimate())
        turned_away = Reply(usage=Usage(model_calls=1), retry_after_s=_PAUSE_S)
        try:
            reply = asyncio.run(self._ask_in_time(request))
        except (TimeoutError, openai.APITimeoutError):
            reply = unanswered.but(fault=f"no reply came within {self._config.timeout_s:g} s")
        except openai.APIConnectionError:
            reply = turned_away.but(fault=_UNREACHABLE, outage=True)
        except openai.APIStatusError as error:
            status, pause = error.status_code, error.response.headers.get("retry-after", "")
            said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            lasting = status < 500 and status not in _PASSING_STATUSES
            if status in _BAD_REQUEST:
                lasting = not self._leave_out_more(request, str(said))
            reply = turned_away.but(
                fault=f"the model's server answered {status}: {said}",
                lasting=lasting,
                outage=status >= 500 or status in _OF_THE_ACCOUNT,
                retry_after_s=min(float(pause), _MAX_PAUSE_S) if pause.isdecimal() else _PAUSE_S,
            )
        except _UNREADABLE:
            reply = unanswered.but(
                fault="the server's answer is not of the OpenAI API; check OPENAI_BASE_URL"
            )
        read = 0 if reply.usage.estimated else reply.usage.input_tokens
        if read and (cut := truncation_fault(request, read, self._config.picture_tokens)):
            reply = reply.but(fault=cut, lasting=True)
        if self._refusal and not reply.fault:
            warning = f"The model is asked without {' and '.join(self._left_out)}, as its server said: "
            reply, self._refusal = reply.but(warning=self._one_line(warning + self._refusal)), ""
            logging.getLogger(__name__).warning("%s", reply.warning)
        return reply.but(text=self._cleaned(reply.text), fault=self._one_line(reply.fault))

    def check(self) -> str:
        """Say whether the server lists the model, or raise if it cannot be used. This costs no tokens."""
        name, url = self._config.name, self._config.base_url
        try:
            with openai.OpenAI(api_key=self._key, base_url=url, timeout=_CHECK_S, max_retries=0) as client:
                names = [str(model.id) for model in client.models.list().data]
        except openai.APIConnectionError as error:
            raise RobomemError(_UNREACHABLE) from error
        except openai.AuthenticationError as error:
            raise RobomemError(
                f"the model's server refuses the key; check {self._config.key_variable}"
            ) from error
        except _UNREADABLE:
            return f"the server answers, but does not say whether it has {name}"
        # llama.cpp and `transformers serve` answer to names that they do not list.
        return self._one_line(
            f"the server has {name}" if name in names else f"{name} is not listed; {suggest(name, names)}"
        )

    def _leave_out_more(self, request: Request, refusal: str) -> bool:
        """After a refused request, drop the option that is likeliest at fault.

        Return False if none is left.
        """
        has_schema = self._format(request) or self._config.cache_breakpoints
        options = [_SCHEMA, _LIMIT] if has_schema else [_LIMIT]
        left = [option for option in options if option not in self._left_out]
        if not left:
            self._left_out, self._refusal = [], ""
            return False
        self._left_out.append(left[-1 if _NAMES_THE_LIMIT.search(refusal) else 0])
        self._refusal = refusal or "400"
        return True

    async def _ask_in_time(self, request: Request) -> Reply:
        """Call the model within one overall time limit. The SDK's own starts again with every byte."""
        url, timeout_s = self._config.base_url, self._config.timeout_s
        async with (
            openai.AsyncOpenAI(api_key=self._key, base_url=url, timeout=timeout_s, max_retries=0) as client,
            asyncio.timeout(timeout_s),
        ):
            return await self._call(client, request)

    @abstractmethod
    async def _call(self, client: Any, request: Request) -> Reply: ...

    def _format(self, request: Request) -> dict[str, Any] | None:
        enforced = request.schema and self._config.enforce_schema and _SCHEMA not in self._left_out
        return {"name": "reply", "schema": request.schema, "strict": True} if enforced else None

    def _output_limit(self) -> int | openai.Omit:
        return openai.omit if _LIMIT in self._left_out else self._config.max_output_tokens

    def _one_line(self, text: str) -> str:
        return " ".join(self._cleaned(text).split())[:_MAX_FAULT_CHARACTERS]

    def _cleaned(self, text: str) -> str:
        """Hide the API key, which servers quote when they refuse it, and replace what UTF-8 cannot encode."""
        text = text.encode(errors="replace").decode()
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


class ResponsesModel(RemoteModel):
    async def _call(self, client: Any, request: Request) -> Reply:
        content: list[dict[str, Any]] = [
            {"type": "input_text", "text": part}
            if isinstance(part, str)
            else {"type": "input_image", "image_url": _data_url(part), "detail": "auto"}
            for part in request.parts
        ]
        options: dict[str, Any] = {}
        if form := self._format(request):
            options["text"] = {"format": {"type": "json_schema", **form}}
        # This keeps the changing tail out of the cache.
        if self._config.cache_breakpoints and _SCHEMA not in self._left_out:
            options["prompt_cache_options"] = {"mode": "explicit"}
            for item in content[: request.stable_parts]:
                item["prompt_cache_breakpoint"] = {"mode": "explicit"}
        response = await client.responses.create(
            model=self._config.name,
            instructions=request.system,
            input=[{"role": "user", "content": content}],
            max_output_tokens=self._output_limit(),
            store=False,
            **options,
        )
        said = [part for item in response.output if item.type == "message" for part in item.content]
        fault = next((f"the model refused: {part.refusal}" for part in said if part.type == "refusal"), "")
        if response.error:
            fault = f"the model failed: {response.error.message}"
        elif response.status == "incomplete":
            reason = response.incomplete_details and response.incomplete_details.reason
            fault = "the model refused: content filter" if reason == "content_filter" else CUT_OFF
        elif not said and any(item.type == "reasoning" for item in response.output):
            fault = ONLY_REASONING
        text = response.output_text
        return Reply(text=text, fault=fault, usage=_usage(request, text, response.usage, "input", "output"))


class ChatModel(RemoteModel):
    async def _call(self, client: Any, request: Request) -> Reply:
        content = [
            {"type": "text", "text": part}
            if isinstance(part, str)
            else {"type": "image_url", "image_url": {"url": _data_url(part)}}
            for part in request.parts
        ]
        form = self._format(request)
        response = await client.chat.completions.create(
            model=self._config.name,
            messages=[{"role": "system", "content": request.system}, {"role": "user", "content": content}],
            max_tokens=self._output_limit(),
            response_format={"type": "json_schema", "json_schema": form} if form else openai.omit,
        )
        choice = response.choices[0]
        text, fault = choice.message.content or "", CUT_OFF if choice.finish_reason == "length" else ""
        if choice.message.refusal or choice.finish_reason == "content_filter":
            fault = f"the model refused: {choice.message.refusal or 'content filter'}"
        if not (text.strip() or fault) and (reasoning := _reasoning_of(choice.message)):
            # A reply that the schema constrains has no end of its reasoning for the server's parser to find.
            text, fault = (reasoning, "") if reasoning.startswith("{") else ("", ONLY_REASONING)
        usage = _usage(request, text, response.usage, "prompt", "completion")
        return Reply(text=text, fault=fault, usage=usage)


def _reasoning_of(message: Any) -> str:
    """Return the reasoning, which the OpenAI API has no field for and servers give under either name."""
    return str(getattr(message, "reasoning_content", "") or getattr(message, "reasoning", "") or "").strip()


def _data_url(picture: Picture) -> str:
    return f"data:image/jpeg;base64,{b64encode(picture.jpeg).decode()}"


def _usage(request: Request, text: str, reported: Any, read: str, written: str) -> Usage:
    """Return the server's token counts, or an estimate if they are missing or absurd.

    `read` and `written` are the API's words for input and output tokens.
    """
    counts = {
        "input_tokens": getattr(reported, f"{read}_tokens", None),
        "output_tokens": getattr(reported, f"{written}_tokens", None),
        "cached_tokens": getattr(getattr(reported, f"{read}_tokens_details", None), "cached_tokens", 0) or 0,
    }
    credible = all(isinstance(count, int) and 0 <= count < _MAX_COUNT for count in counts.values())
    estimate = request.estimate(text)
    return estimate.but(**counts, estimated=False) if credible and counts["input_tokens"] else estimate
