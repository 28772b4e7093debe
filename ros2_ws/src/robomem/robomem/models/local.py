"""A model in this process, through transformers. Its weights are loaded at the first call."""

import io
import time
from importlib import import_module

from robomem.config import ModelConfig
from robomem.models import weights
from robomem.models.model import CUT_OFF, Reply, Request


class LocalModel:
    def __init__(self, config: ModelConfig) -> None:
        weights.require_transformers()
        self._config = config

    def ask(self, request: Request) -> Reply:
        with weights.IN_USE:
            try:
                return self._generate(request)
            except weights.FAILURES as error:
                return Reply(fault=weights.failure_of(self._config.name, error), lasting=True)

    def _generate(self, request: Request) -> Reply:
        processor, network = weights.load(self._config.name, "AutoModelForImageTextToText")
        images = import_module("PIL.Image")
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
        tokens = network.generate(**inputs, max_new_tokens=limit, max_time=timeout_s, do_sample=False)
        written = tokens[0, read:]
        fault = CUT_OFF if len(written) >= limit else ""
        if time.monotonic() - started_s > timeout_s:
            fault = f"no reply came within {timeout_s:g} s"
        return Reply(
            text=processor.decode(written, skip_special_tokens=True).strip(),
            usage=request.estimate().but(input_tokens=read, output_tokens=len(written), estimated=False),
            fault=fault,
        )
