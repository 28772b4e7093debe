"""Questions to a running stack: by the client, by `do`, and while a model is slow."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from model_server import ModelServer, Say
from robomem.config import SimulationConfig
from robomem.errors import RobomemError
from robomem.memory.questions import is_question
from robomem.models.transcript import read_calls
from robomem.records.queries import Query
from scripted_models import put, reply
from stack import Command, running, until
from vlm_rig import vlm_config

ODD = "Whither hath the crimson one wandered?"


@pytest.mark.parametrize(
    ("text", "is_answered"),
    [
        ("where is the red block", True),
        ("Who moved the mug??", True),
        ("Could you tell me what is in the bowl?", True),
        ("can you move the blue one onto the tray?", False),
        ("Would you put it back?", False),
        ("do that again", False),
        ("when the bowl is empty, put the block in it", False),
        ("Which cup hides the block? Lift that one.", False),
    ],
)
def test_do_tells_a_question_from_an_order(text, is_answered):
    assert is_question(text) == is_answered


@pytest.mark.heavy
@pytest.mark.graph
def test_questions_are_answered_beside_a_task_and_a_slow_model_holds_nothing_up(tmp_path, one_block):
    may_plan, may_read = threading.Event(), threading.Event()

    def script(asked):
        if ODD in asked.text:
            return Say('{"queries": [{"kind": "where", "thing": "red block"}]}', after=may_read)
        if "Answer 1" not in asked.text:
            return reply("inspect", queries=[{"kind": "where", "thing": "bowl_1"}])
        may_plan.wait(120)
        return reply("done", put("block_1", "bowl_1"))

    with ModelServer(script) as server, ThreadPoolExecutor(1) as pool:
        simulation = SimulationConfig(clock="stepped", scenario=str(one_block))
        with running(vlm_config(server.url).but(simulation=simulation), tmp_path) as (client, _, domain):
            order = "can you put the red block in the bowl?"
            with Command(tmp_path, domain, "robomem", "do", order) as task:
                until(lambda: len(server.requests) == 2, "the planner's second request")
                assert re.search(r"Answer 1: .*white bowl is on the table", server.requests[1].text)
                before = client.ask("Where is the red block?")
                assert ("on the table" in before.answer, before.entity_ids[0]) == (True, "block_1")
                assert client.frame(before.frame_ids[0]).jpeg
                assert client.query(Query(kind="where", thing="block_1")).event_ids == before.event_ids
                with pytest.raises(RobomemError, match="the question is empty"):
                    client.ask(" ")

                slow = pool.submit(client.ask, ODD)
                until(lambda: len(server.requests) == 3, "the model to get the question")
                assert client.ask("Where is the bowl?").known
                assert "stopped" in client.stop()
                client.answer("continue")
                may_plan.set()
                until(lambda: client.task.subgoals, "the plan")
                assert not slow.done()
                may_read.set()
                assert slow.result().entity_ids[0] == "block_1"
                assert task.wait() == 0, task.output
            assert 'inside(block_1 "red block", bowl_1 "white bowl")' in task.output

            last = client.task
            for question, status, words in (
                ("Where is the red block?", 0, "in the white bowl"),
                ("Where is the teapot?", 1, "can't tell"),
            ):
                with Command(tmp_path, domain, "robomem", "do", question) as do:
                    assert (do.wait(), words in do.output) == (status, True), do.output
            assert client.task == last
    assert ODD not in str(read_calls(tmp_path)), "a replay would take a question's reply for a plan"
    assert ODD in str(read_calls(tmp_path, "questions"))
