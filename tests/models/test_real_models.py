"""Small real models through transformers. They test the plumbing, and are far too weak for the task."""

import json
from importlib import import_module
from importlib.util import find_spec

import cv2
import numpy as np
import pytest

from rig import Rig, panda
from robomem.config import DetectorConfig, ModelConfig, PerceptionConfig, PlannerConfig
from robomem.models import Picture, Request, open_model
from robomem.models.detector import OwlDetector
from robomem.models.transcript import read_calls
from vlm_rig import VlmRig

pytestmark = [
    pytest.mark.heavy,
    pytest.mark.timeout(3600),
    pytest.mark.skipif(not find_spec("transformers"), reason="needs the `models` extra"),
]
SMALL = ModelConfig(
    api="transformers", name="HuggingFaceTB/SmolVLM-256M-Instruct", max_output_tokens=24, timeout_s=900
)
OWL = "google/owlvit-base-patch32"


def test_the_local_model_sees_its_picture():
    for name, rgb in (("red", (220, 20, 20)), ("blue", (20, 20, 220))):
        picture = Picture.of(np.full((48, 64, 3), rgb, np.uint8), 64)
        said = open_model(SMALL).ask(Request("Be brief.", (picture, "What colour is this picture?")))
        assert name in said.text.lower()
        assert not said.usage.estimated


def test_a_planner_too_weak_to_decide_never_moves_the_arm(tmp_path, scenario_file):
    config = panda(planner=PlannerConfig(kind="vlm", model=SMALL, max_retries=1))
    with VlmRig(tmp_path, config, scenario_file()) as rig:
        assert "no valid reply in 2 calls" in rig.run().reason
        assert not rig.history("subgoal_started")
    assert all(call.reply.text and call.reply.usage.input_tokens > 500 for call in read_calls(tmp_path))


def test_the_local_verifier_is_asked_with_the_views_from_before_and_after(tmp_path, scenario_file):
    with Rig(tmp_path, scenario_file(), config=panda(perception=PerceptionConfig(verifier=SMALL))) as rig:
        rig.run()
        first = read_calls(tmp_path, "verifier")[0].reply
        assert (first.usage.images, first.usage.estimated, first.lasting) == (6, False, False)
        assert rig.task.status == "succeeded" or "the verifier" in rig.task.reason


@pytest.mark.parametrize("shape", [(240, 480), (480, 240)])
def test_boxes_are_in_the_pixels_of_a_picture_that_is_not_square(shape):
    rgb, middle = np.full((*shape, 3), 235, np.uint8), (shape[1] - 80, shape[0] - 70)
    cv2.circle(rgb, middle, 45, (220, 20, 20), -1, cv2.LINE_AA)
    found = OwlDetector(OWL).detect(rgb, {"red circle": 0.01, "giraffe": 0.9})
    best = max(found, key=lambda one: one.score)
    assert {one.name for one in found} == {"red circle"}
    assert best.box == pytest.approx([at + side * 45 for side in (-1, 1) for at in middle], abs=8)


def test_the_detector_names_a_thing_that_the_built_in_one_cannot(tmp_path, scenario_file):
    perception = PerceptionConfig(detector=DetectorConfig(name=OWL, threshold=0.003))  # it scores 0.007
    goal = [["on", "basket", "table"]]
    scenario = scenario_file("basket", instruction="Lift the basket.", goal=goal)
    with Rig(tmp_path, scenario, config=panda(perception=perception)) as rig:
        rig.run()
        (basket,) = rig.observer.entities
    assert (basket.label, basket.is_container) == ("basket", True)
    assert basket.position[:2] == pytest.approx((0.52, 0.12), abs=0.01)


def test_weights_that_are_not_there_are_named(tmp_path):
    said = open_model(SMALL.but(name=str(tmp_path))).ask(Request("", ("Hello.",)))
    assert said.lasting
    assert said.fault.startswith(f"{tmp_path} cannot be run")


@pytest.fixture
def tiny_qwen(tmp_path):
    """A folder with the default model's architecture and processors, a few words, and random weights."""
    transformers, tokenizers = import_module("transformers"), import_module("tokenizers")
    words = ["hello", "<|image_pad|>", "<|video_pad|>", "<|vision_start|>", "<|vision_end|>"]
    vocabulary = tokenizers.models.WordLevel({word: index for index, word in enumerate(words)}, "hello")
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer(vocabulary), extra_special_tokens=words[1:]
    ).save_pretrained(tmp_path)
    (tmp_path / "chat_template.jinja").write_text("hello<|vision_start|><|image_pad|><|vision_end|>")
    patches = {"patch_size": 16, "processor_class": "Qwen3VLProcessor"}
    for file, kind in (
        ("preprocessor_config.json", {"image_processor_type": "Qwen2VLImageProcessorFast"}),
        ("video_preprocessor_config.json", {"video_processor_type": "Qwen3VLVideoProcessor"}),
    ):
        (tmp_path / file).write_text(json.dumps(patches | kind))
    size = {"hidden_size": 32, "intermediate_size": 32}
    config = transformers.Qwen3VLConfig(
        text_config=size
        | {"vocab_size": 5, "num_hidden_layers": 1, "num_attention_heads": 1, "num_key_value_heads": 1},
        vision_config=size
        | {"depth": 1, "num_heads": 1, "out_hidden_size": 32, "deepstack_visual_indexes": [0]},
        image_token_id=1,
        video_token_id=2,
        vision_start_token_id=3,
        vision_end_token_id=4,
    )
    transformers.Qwen3VLForConditionalGeneration(config).save_pretrained(tmp_path)
    return tmp_path


def test_the_models_extra_runs_the_default_models_architecture(tiny_qwen):
    picture = Picture.of(np.zeros((64, 64, 3), np.uint8), 64)
    said = open_model(SMALL.but(name=str(tiny_qwen))).ask(Request("", (picture, "hello")))
    assert not said.lasting, said.fault
    assert said.usage.input_tokens == 3 + (64 // 32) ** 2
