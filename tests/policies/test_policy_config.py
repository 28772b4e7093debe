"""The `policy` section, and the words that a policy is told."""

import pytest

from policy_rig import PROTOCOLS, with_policy
from rig import panda
from robomem.config import Config, ExecutorConfig, load_config
from robomem.config.policy import Wording
from robomem.errors import RobomemError
from robomem.files import validate
from robomem.records import Entity, Proposition, Skill
from robomem.supervision.wording import words_for

URL = "ws://127.0.0.1:8000"  # never connected to
IN_BOWL = Skill.place("b0", "bowl", Proposition.of("inside", "b0", "bowl"))


@pytest.mark.parametrize("preset", PROTOCOLS)
def test_a_preset_survives_being_saved_for_the_nodes(tmp_path, preset):
    (config := with_policy(URL, preset)).save(tmp_path / "robot.yaml")
    assert load_config(tmp_path / "robot.yaml") == config


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (None, "the openpi executor needs a server"),
        ({"url": "http://127.0.0.1:8000"}, "such as ws://HOST:8000"),
        ({"url": "ws://127.0.0.1:80000"}, "such as ws://HOST:8000"),
        ({"url": "ws://me:secret@127.0.0.1"}, "put the key in ROBOMEM_POLICY_API_KEY$"),
        ({"mapping": "DROID"}, "did you mean 'droid'"),
        ({"mapping": "r1_lite"}, "is for g05, but the executor is openpi"),
        ({"mapping": {"preset": "droid", "rate": 10}}, "did you mean 'rate_hz'"),
        ({"mapping": {"preset": "droid", "cameras": {"image": "side"}}}, "one of front, wrist"),
        ({"mapping": {"preset": "droid", "cameras": {"image": 2}}}, "needs camera 2"),
        ({"mapping": {"preset": "droid", "actions": {"actions": ["gripper"]}}}, "name `joints` once"),
        ({"mapping": {"preset": "droid", "gripper_action": {"open": 1, "closed": 1}}}, "must differ"),
        ({"mapping": {"preset": "droid", "wording": {"pick": "get {objet}"}}}, "did you mean 'object'"),
        ({"mapping": {"preset": "robomme", "cameras": {"image": None}}}, "must name a camera"),
        ({"timeout_s": 0}, "policy.timeout_s"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(policy, cause):
    sections = {"executor": {"kind": "openpi"}, "policy": policy and {"url": URL} | policy}
    with pytest.raises(RobomemError, match=cause):
        validate(Config, panda().model_dump(mode="json") | sections, "robot.yaml")


def test_changing_one_template_keeps_the_presets_others():
    config = with_policy(URL, "robomme", mapping={"preset": "robomme", "wording": {"pick": "grab {object}"}})
    assert config.policy.mapping.wording == Wording(pick="grab {object}", pick_and_place=None)


def test_what_words_cannot_say_is_run_directly():
    kinds = ("pick", "place", "press", "instruct", "push", "move", "gripper", "retract", "wait")
    assert list(map(ExecutorConfig(kind="g05").back_end_for, kinds)) == ["g05"] * 4 + ["direct"] * 5


def scene(*spots):
    blocks = [
        Entity(entity_id=f"b{n}", shape="block", color="red", position=(*xy, 0)) for n, xy in enumerate(spots)
    ]
    return {one.entity_id: one for one in [*blocks, Entity(entity_id="bowl", shape="bowl", color="white")]}


@pytest.mark.parametrize(
    ("spots", "left", "names"),
    [
        ([(0.5, 0)], "+y", "red block"),
        ([(0.5, 0.1), (0.4, 0), (0.6, -0.1)], "+y", "left red block, middle red block, right red block"),
        ([(0.5, 0.1), (0.5, -0.1)], "-y", "right red block, left red block"),
        ([(0.4, 0.01), (0.6, 0)], "+y", "near red block, far red block"),
        ([(0.4, 0), (0.6, 0)], "+x", "right red block, left red block"),
        (
            [(0.5, y) for y in (0.3, 0.1, -0.1, -0.3)],
            "+y",
            "left red block, second red block from the left, second red block from the right, "
            "right red block",
        ),
    ],
)
def test_identical_things_are_told_apart_by_their_place(spots, left, names):
    wording = Wording(pick="{object}", left=left)
    told = [words_for([Skill.pick(f"b{n}")], wording, scene(*spots), ()) for n in range(len(spots))]
    assert ", ".join(told) == names


def test_a_look_alike_is_no_rival_once_it_is_in_place_or_the_other_is_in_the_hand():
    entities, both = scene((0.5, 0.1), (0.5, -0.1)), [Skill.pick("b0"), IN_BOWL]
    assert words_for(both, Wording(), entities, ()) == "put the left red block in the white bowl"
    plain = "put the red block in the white bowl"
    assert words_for(both, Wording(), entities, [Proposition.of("inside", "b1", "bowl")]) == plain
    assert words_for([IN_BOWL], Wording(), entities, ()) == plain


def test_a_name_with_braces_stays_text():
    entities = scene((0.5, 0))
    entities["b0"] = entities["b0"].but(name="{target} card")
    assert words_for([IN_BOWL], Wording(), entities, ()) == "put the {target} card in the white bowl"
