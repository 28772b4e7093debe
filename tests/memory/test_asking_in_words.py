"""Questions in everyday words, about one day at a table."""

import json
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from histories import MINUTE_NS, THINGS, Diary, a_day
from memory_shorthand import event
from robomem.errors import RobomemError
from robomem.memory import Memory
from robomem.memory.questions import is_question
from robomem.memory.questions.reader import QuestionReader
from robomem.models import Reply
from robomem.records.queries import Query


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("day") / "memory.db") as memory:
        a_day(memory)
        yield memory


@pytest.mark.parametrize(
    ("question", "words", "ids"),
    [
        ("Where is the red block?", "The red block is on the grey tray.", "block_1 tray_1"),
        ("hey, where's the blue cube right now", "under the purple cup", "block_3 cup_1"),
        ("where is the block that you moved last", "The red block is on", "block_1 tray_1"),
        ("Is the red block in the bowl?", "No. The red block is on", "block_1 tray_1"),
        ("is the green one still in the bowl", "Yes.", "block_2 bowl_1"),
        ("anything in the bowl?", "Yes. 1 thing is in the white bowl", "block_2"),
        ("What's under the cup?", "the blue block", "block_3"),
        ("how many blocks are there", "3 blocks", "block_1 block_2 block_3"),
        ("how many red and green blocks are on the tray", "1 block is", "block_1"),
        ("Did you ever put the red block in the bowl?", "Yes, once.", "block_1"),
        ("did you put the green block in the bowl", "No. I have no record of that. Someone else", "block_2"),
        ("has the red block ever been in the bowl", "Yes.", "block_1"),
        ("how many times did you press the button?", "2 times.", "button_1"),
        ("how often was the red block moved", "3 times.", "block_1"),
        ("who took the red block out of the bowl", "Someone else moved", "block_1"),
        ("Who took Anna\u2019s mug?", "Someone else took Anna's mug away", "object_1"),
        ("who moved the tray", "I have no record of that.", "tray_1"),
        ("which block did you move first", 'for the task "Put the red block in the bowl"', "block_1"),
        ("what did you put in the bowl", "I moved the red block", "block_1"),
        ("where was the red block at the start", "was on the table (x 0.30 m", "block_1"),
        ("what did you do?", "I was given 3 tasks: 2 succeeded, 1 failed.", "block_1"),
        ("why did the last task fail", "failed (the mug is gone)", ""),
        ("what changed since yesterday?", "4 things changed", "block_1 block_2 block_3 object_1"),
        ("what changed in the last 5 minutes", "no record of a change", ""),
        ("which blocks are not in the bowl", "The red block and the blue block,", "block_1 block_3"),
        ("which blocks haven't you moved?", "The green block and the blue block,", "block_2 block_3"),
        ("I can't find the blue one, any idea where it went?", "under the purple cup", "block_3 cup_1"),
        ("where was the red block before you moved it", "it was on the table (x 0.60", "block_1"),
        ("what is in the cup?", "1 thing is under the purple cup", "block_3"),
        ("Where's the red block, and who put it there?", "ago). I moved the red block", "block_1 tray_1"),
        ("What was in the bowl when you pressed the button?", "Nothing that I know of was in", ""),
        ("where was the green block before you pressed the button", "was on the table", "block_2"),
        ("what did you do after pressing the button", "I was given 1 task since", ""),
        ("what changed since the start?", "table (x 0.30", "block_1 block_2 block_3 object_1"),
        ("who moved the red block", "Before that, someone else moved the red block", "block_1"),
        ("what's the last thing you moved", "I moved the red block", "block_1"),
        ("Which went in the bowl first, green or red?", "I moved the red block", "block_1"),
        ("which went in the bowl last, red or green?", "Someone else moved the green block", "block_2"),
        ("what went onto the tray first", "I moved the red block", "block_1"),
        ("is the cup on the blue block?", "Yes. The blue block is under the purple cup", "block_3 cup_1"),
        ("Why is the cup on top of the blue block?", "Someone else hid the blue block", "block_3"),
        ("is the cup on the red block?", "No.", "cup_1"),
        ("what is missing", "Anna's mug is gone", "object_1"),
        ("why do you think the red block is in the bowl", "I do not believe that.", "block_1 tray_1"),
    ],
)
def test_an_answer_names_its_things_and_cites_events(day, question, words, ids):
    result = day.ask(question)
    assert is_question(question)
    assert (result.known, words in result.answer, result.entity_ids) == (True, True, tuple(ids.split())), (
        result
    )
    assert set(result.event_ids) <= {event.event_id for event in day.events()}
    assert result.event_ids or not ids


def test_a_cup_is_on_a_block_whether_it_hides_it_or_stands_on_it(tmp_path):
    def verdict(at_ns=None):
        query = Query(kind="is_at", thing="the cup", relation="on", place="the blue block", at_ns=at_ns)
        return memory.query(query).answer.partition(".")[0]

    with Memory(tmp_path / "memory.db") as memory:
        diary, verdicts = Diary(memory), {}
        for deltas, right in (
            (["covered_by block_3 cup_1"], "Yes"),
            (["not covered_by block_3 cup_1", "on block_3 table"], "No"),
            (["on cup_1 block_3"], "Yes"),
            (["on cup_1 table"], "No"),
            (["covered_by block_3 cup_1"], "Yes"),
        ):
            diary.tell(*deltas, actor="external")
            assert verdict() == right, deltas
            verdicts[diary.wall_ns + 1] = right
        assert {at_ns: verdict(at_ns) for at_ns in verdicts} == verdicts


def test_an_answer_says_how_old_its_evidence_is(day):
    assert "(10 hours ago)" in day.ask("Where is the red block?").answer


@pytest.mark.parametrize(
    "question",
    [
        "where is the banana",
        "where is the mug",
        "if I lifted the cup, what would I find?",
        "is everything except the red block in the bowl",
        "did you put the red block back",
        "did you drop the red block",
        "where was the red block three days ago",
        "what did you do the day before yesterday",
        "what did you do upon leaving the red block on the tray",
        "where was the red block on 2200-01-01 at noon",
        "where was the red block at 25:00",
        "did you move the red block an hour ago",
        "where is '; DROP TABLE events; --",
        "put the red block in the bowl",
        "who moved the red block, apart from you?",
    ],
)
def test_it_says_that_it_cannot_tell_rather_than_guess(day, question):
    result = day.ask(question)
    assert not result.known
    assert result.answer.startswith("I can't tell")


@pytest.mark.parametrize(
    "order",
    [
        "can you move the blue one onto the tray please?",
        "when the bowl is empty put the green block in it",
        "do that again",
        "how about putting it back",
        "anything in the bowl goes on the tray",
        "would you mind clearing the tray?",
    ],
)
def test_an_order_is_no_question(order):
    assert not is_question(order)


@pytest.mark.parametrize(("question", "cause"), [(" ", "empty"), ("where " * 100, "limit is 500")])
def test_a_bad_question_is_refused(day, question, cause):
    with pytest.raises(RobomemError, match=cause):
        day.ask(question)


WORDS = (
    "where is was the red block blocks bowl table it you who moved did put in on under at noon first last "
    "since yesterday what how many why and that anything ever 3 : 9999 weeks ago of my"
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(["where is", "what is", "who moved", "did you put", "how many", "is"]), st.data())
def test_no_jumble_of_words_ends_in_a_traceback(day, opening, data):
    rest = data.draw(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=6))
    assert day.ask(" ".join([opening, *rest])).answer


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.data())
def test_no_query_ends_in_a_traceback(day, data):
    phrases = st.sampled_from(["", "table", "the", "blocks", "bowl", "mug", "it", "and", "red and", "cup_1"])
    times = st.none() | st.sampled_from([0, 1, 1_790_000_000 * 10**9, 2**63 - 1])
    fields = {"thing": phrases, "place": phrases, "at_ns": times, "since_ns": times, "until_ns": times}
    for name in ("relation", "action", "mover", "order"):
        fields[name] = st.from_type(Query.model_fields[name].annotation)
    chosen = data.draw(st.lists(st.sampled_from(sorted(fields)), max_size=3, unique=True))
    kind = data.draw(st.from_type(Query.model_fields["kind"].annotation))
    assert day.query(Query(kind=kind, **{name: data.draw(fields[name]) for name in chosen})).answer


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("at noon", {"at": "03-03 12:00"}),
        ("at 9", {"at": "03-04 09:00"}),
        ("at 3 p.m.", {"at": "03-03 15:00"}),
        ("yesterday at 08:15", {"at": "03-03 08:15"}),
        ("at 4 on Monday", {"at": "03-02 16:00"}),
        ("half an hour ago", {"at": "03-04 10:00"}),
        ("since yesterday", {"since": "03-03 10:30"}),
        ("since this morning", {"since": "03-04 00:00"}),
        ("in the last two hours", {"since": "03-04 08:30"}),
        ("yesterday afternoon", {"since": "03-03 12:00", "until": "03-03 18:00"}),
        ("between 2 and 4 pm", {"since": "03-03 14:00", "until": "03-03 16:00"}),
    ],
)
def test_times_are_read_by_the_clock_on_the_wall(phrase, expected):
    reader = QuestionReader([], datetime(2026, 3, 4, 10, 30), lambda _: None)
    (query,) = reader.read(f"Where was the red one {phrase}?")
    times = {name[:-3]: ns for name, ns in query if name.endswith("_ns") and ns is not None}
    assert query.thing == "the red one"
    assert {name: f"{datetime.fromtimestamp(ns / 1e9):%m-%d %H:%M}" for name, ns in times.items()} == expected


class Scripted:
    def __init__(self, *replies):
        self.replies, self.requests = list(replies), []

    def ask(self, request):
        self.requests.append(request)
        return Reply(text=json.dumps(self.replies.pop(0)))


def test_a_model_reads_what_the_table_cannot_and_never_answers(day):
    model = Scripted({"answer": "On the moon."}, {"queries": [{"kind": "where", "thing": "block_1"}]})
    assert day.ask("Where is the red block?", model).known
    assert model.requests == []
    assert day.ask("Wo ist der rote Klotz?", model) == day.ask("Where is the red block?")
    assert "on the grey tray" not in str(model.requests)
    assert not day.ask("What is the meaning of life?", Scripted({"queries": []})).known


def test_a_model_may_look_something_up_before_its_last_query(day):
    first, last = ({"kind": "where", "thing": name} for name in ("block_1", "block_3"))
    model = Scripted({"queries": [first], "final": False}, {"queries": [last]})
    assert day.ask("Et le bleu ?", model) == day.ask("Where is the blue block?")
    assert "on the grey tray" in model.requests[1].parts[-1]


def test_a_model_gets_one_chance_to_mend_a_query_that_finds_nothing(day):
    model = Scripted(*[{"queries": [{"kind": "where", "thing": "keys"}]}] * 3)
    assert 'no thing that fits "keys"' in day.ask("Wo sind meine Schluessel?", model).answer
    assert len(model.requests) == 2


def test_a_name_may_have_words_that_mean_something_else(memory):
    Diary(memory)
    names = ("first aid kit", "soup can", "new work glove")
    memory.commit(
        now_ns=0, entities=[thing.but(name=name) for thing, name in zip(THINGS, names, strict=False)]
    )
    for number, words in enumerate(("first aid kit", "can", "work glove"), start=1):
        assert memory.ask(f"Can you tell me where the {words} is?").entity_ids == (f"block_{number}",)


def test_what_is_beside_a_thing_is_told_from_the_robots_side(memory):
    Diary(memory)
    spots = ((0.5, 0, 0), (0.5, 0.3, 0), (0.4, 0, 0))
    measured = [thing.but(position=xyz, size=(0.04,) * 3) for thing, xyz in zip(THINGS, spots, strict=False)]
    memory.commit(now_ns=0, entities=measured)
    told = "the blue block is 10 cm away, nearer me; the green block is 30 cm away, to my left."
    assert told in memory.ask("What is next to the red block?").answer


def test_imported_things_are_asked_for_by_their_ids(memory, tmp_path):
    lines = [event("inside ripe_pear dish", "at dish mat"), event("not inside ripe_pear dish", actor="ann")]
    for count, known in ((1, True), (2, False)):
        (tmp_path / "a.jsonl").write_text("\n".join(line.model_dump_json() for line in lines[:count]))
        memory.import_file(tmp_path / "a.jsonl")
        result = memory.ask("where is the pear?")
        assert (result.known, "is in the dish, which is at the mat" in result.answer) == (known, known)


def test_whoever_lifts_a_cover_is_not_said_to_have_moved_what_was_under_it(memory):
    diary = Diary(memory)
    diary.tell("covered_by block_1 cup_1", actor="external")
    diary.tell("held_by cup_1 arm", actor="robot")
    diary.tell("on block_1 table", actor="robot", positions={"block_1": (0.7, 0.3, 0)})
    for question in ("Who moved the red block?", "Did you move the red block?"):
        assert memory.ask(question).answer.startswith("I can't tell who")


def test_it_cannot_tell_where_a_thing_was_while_it_saw_nothing_and_the_thing_moved(memory):
    diary = Diary(memory)
    for seen_ns, wait_ns in ((1, 0), (2, 300 * MINUTE_NS)):
        diary.wall_ns += wait_ns
        memory.commit(
            now_ns=0, entities=[thing.but(seen_ns=seen_ns) for thing in THINGS], wall_ns=diary.wall_ns
        )
    diary.wall_ns -= MINUTE_NS
    diary.move("block_1", "inside", "bowl_1", actor="external")
    assert "I saw nothing between" in memory.ask("Where was the red block 7 hours ago?").answer
    assert memory.ask("Where was the green block 7 hours ago?").known
    assert "in the white bowl" in memory.ask("Where was the red block 2 hours ago?").answer
