"""A model in this process, through transformers. Its weights are loaded at the first call."""

import io
import threading
import time
from functools import cached_property
from importlib import import_module
from typing import Any

from robomem.config import ModelConfig
from robomem.models.model import CUT_OFF, Reply, Request


class LocalModel:
    def __init__(self, config: ModelConfig) -> None:
        self._config = config
        self._one_at_a_time = threading.Lock()

    def ask(self, request: Request) -> Reply:
        with self._one_at_a_time:
            try:
                return self._generate(request)
            except (ImportError, OSError, RuntimeError, ValueError) as error:  # no weights, or no memory
                cause = str(error).strip().partition("\n")[0]
                return Reply(fault=f"{self._config.name} cannot be run: {cause}", lasting=True)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        torch, transformers = import_module("torch"), import_module("transformers")
        device, dtype = ("cuda", "auto") if torch.cuda.is_available() else ("cpu", torch.float32)
        network = transformers.AutoModelForImageTextToText.from_pretrained(self._config.name, dtype=dtype)
        return transformers.AutoProcessor.from_pretrained(self._config.name), network.to(device)

    def _generate(self, request: Request) -> Reply:
        (processor, network), images = self._loaded, import_module("PIL.Image")
        content = [
            {"type": "text", "text": part}
            if isinstance(part, str)
            else {"type": "image", "image": images.open(io.BytesIO(part.jpeg))}
            for part in request.parts
        ]
        system = {"role": "system", "content": [{"type": "text", "text": request.system}]}
        if hasattr(processor.image_processor, "do_image_splitting"):  # tiles cost tenfold, and add no pixel
            processor.image_processor.do_image_splitting = False
        inputs = processor.apply_chat_template(
            [system, {"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(network.device, network.dtype)
        read, started_s = inputs["input_ids"].shape[1], time.monotonic()
        limit, timeout_s = self._config.max_output_tokens, self._config.timeout_s
        written = network.generate(**inputs, max_new_tokens=limit, max_time=timeout_s, do_sample=False)[
            0, read:
        ]
        fault = CUT_OFF if len(written) >= limit else ""
        if time.monotonic() - started_s > timeout_s:
            fault = f"no reply came within {timeout_s:g} s"
        return Reply(
            text=processor.decode(written, skip_special_tokens=True).strip(),
            usage=request.estimate().but(input_tokens=read, output_tokens=len(written), estimated=False),
            fault=fault,
        )
