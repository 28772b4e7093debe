"""The public messages stay as released, and carry their records whole."""

from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message

from robomem.records import Attempt, Delta, Event, Fact, Pose, Proposition, Skill, Subgoal, Target, Task
from robomem_interfaces import msg
from robomem_ros.conversions.records import from_message, to_message

PACKAGE = Path(__file__).parents[2] / "ros2_ws/src/robomem_interfaces"
RELEASED = Path(__file__).with_name("released.txt")


def definitions():
    """Each on one line, without its comments."""
    for path in sorted(PACKAGE.glob("*/*.*")):
        lines = (" ".join(line.partition("#")[0].split()) for line in path.read_text().splitlines())
        yield f"{path.name}: {'; '.join(filter(None, lines))}"


def test_no_released_definition_has_changed():
    """Even a new field cuts off older peers. A new definition is welcome: add its line to released.txt."""
    assert list(definitions()) == RELEASED.read_text().splitlines()


@pytest.mark.parametrize("name", ["Event", "Facts", "Queue", "Decision", "Rejection"])
def test_no_public_topic_carries_bytes(name):
    waiting = [f"robomem_interfaces/{name}"]
    for kind in waiting:
        package, _, message = kind.partition("/")
        for field in getattr(import_module(f"{package}.msg"), message).get_fields_and_field_types().values():
            assert field not in ("sequence<uint8>", "sequence<octet>")
            if "/" in field:
                waiting.append(field.removeprefix("sequence<").split(",")[0].removesuffix(">"))


text = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)
names = st.from_regex(r"[a-zé_]{1,6}", fullmatch=True)
numbers = st.floats(-10, 10)
stamps = st.integers(0, 2**31 * 10**9 - 1)


def some(items):
    return st.lists(items, max_size=2).map(tuple)


propositions = st.builds(Proposition.of, names, names) | st.builds(Proposition.of, names, names, names)
poses = st.builds(Pose, position=st.tuples(*[numbers] * 3), orientation=st.tuples(*[numbers] * 4))
targets = st.builds(Target, pixel=st.just(()) | st.tuples(numbers, numbers), pose=st.none() | poses)
skills = st.builds(
    Skill, kind=names, target=targets, waypoints=some(poses), postconditions=some(propositions)
)
events = st.builds(
    Event,
    event_id=names,
    trajectory_id=names,
    timestamp_ns=stamps,
    event_type=names,
    summary=text,
    metadata=st.dictionaries(text, text, max_size=2),
    predicate_deltas=some(st.builds(Delta, fact=propositions, after=st.sampled_from(["true", "unknown"]))),
)
facts = st.builds(
    Fact,
    fact_id=names,
    predicate=names,
    subject_entity_id=names,
    object_entity_id=st.none() | names,
    value=st.sampled_from(["true", "unresolved"]),
    confidence=st.floats(0, 1),
    evidence_ids=some(names),
    sequence=st.integers(1, 2**63),
    invalidation_reason=st.none() | names,
    trajectory_id=names,
)
tasks = st.builds(
    Task,
    rollout_id=names,
    instruction=text,
    subgoals=some(st.builds(Subgoal, text=text, skills=some(skills))),
    attempt=st.none() | st.builds(Attempt, attempt_id=names, skill=skills, started_ns=stamps),
)


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
@given(events | facts | tasks)
def test_a_record_survives_the_wire(record):
    kind = {Event: msg.Event, Fact: msg.Fact, Task: msg.Queue}[type(record)]
    received = deserialize_message(serialize_message(to_message(kind, record)), kind)
    assert from_message(type(record), received) == record
