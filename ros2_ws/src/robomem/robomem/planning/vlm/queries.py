"""A model's typed queries to the memory: how it is told of them, their limit, and their answers in words."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime

from robomem.models import BadReplyError
from robomem.planning.vlm.memo import memos_of
from robomem.planning.vlm.past import PastView
from robomem.records import Situation
from robomem.records.queries import QUERY_GUIDE, Query, QueryResult

RunQuery = Callable[[Query], QueryResult]

MAX_TASK_QUERIES = 12
_MAX_ANSWER_CHARACTERS = 2000
_OFFER = """\
It is {now:%A %Y-%m-%dT%H:%M}. To learn more of the past, reply "inspect" with no skills and "queries": \
[{{"kind": "history", "thing": "block_1"}}]. Kinds: history, where, contents, how_often, who_moved, changes, \
activity (your tasks). Optional: "relation" (in, on, under) with "place"; "mover" (robot, other); "order" \
(first, last); "at", "since", "until" (such as {now:%Y-%m-%d}T09:30)."""


def check_limit(queries: Sequence[Query], situation: Situation) -> None:
    left = MAX_TASK_QUERIES - sum(len(memo.queries) for memo in memos_of(situation.events))
    if len(queries) > left:
        raise BadReplyError(f"a task may make {MAX_TASK_QUERIES} queries, and this one has {left} left")


def offer() -> str:
    return _OFFER.format(now=datetime.now())


def answers(situation: Situation, past: PastView, run: RunQuery) -> str:
    """Run the queries of the model's last reply. If one has failed, add the long guide to them."""
    memos = memos_of(situation.events)
    if not (memos and memos[-1].queries):
        return ""
    results = [run(query) for query in memos[-1].queries]
    lines = ["The memory's answers to your queries, which are not shown again:"]
    for number, result in enumerate(results, start=1):
        cut = "… (ask for less)" if len(result.answer) > _MAX_ANSWER_CHARACTERS else ""
        text = json.dumps(result.answer[:_MAX_ANSWER_CHARACTERS] + cut, ensure_ascii=False)
        lines += [f"Answer {number}: {text}", *past.moves_citing(result.event_ids)]
    if not all(result.known for result in results):
        lines += ["Each kind of query, with the fields that it takes:", QUERY_GUIDE]
    return "\n".join(lines)
