"""`robomem rules`: list, state and withdraw standing rules."""

import getpass
import json
from datetime import datetime
from pathlib import Path
from typing import Annotated, cast

import typer

from robomem.cli import sources
from robomem.cli.text import aligned, printable
from robomem.errors import RobomemError
from robomem.memory import Memory
from robomem.records import SECOND_NS, Proposal, Receipt, Task
from robomem.records.past import Rule
from robomem.supervision.journal import Journal
from robomem.supervision.peers import Peers
from robomem.supervision.rulebook import Rulebook


def rules(
    context: typer.Context,
    db: sources.Database = None,
    add: Annotated[
        str | None, typer.Option(metavar="TEXT", help='State a rule, such as "red things go in the bowl".')
    ] = None,
    withdraw: Annotated[
        str | None, typer.Option(metavar="RULE", help="Withdraw the rule with this id, number or text.")
    ] = None,
    namespace: sources.Namespace = None,
    as_json: sources.Json = False,
) -> None:
    """List the standing rules in force, after stating or withdrawing one if asked. It never moves the arm."""
    if add is not None and withdraw is not None:
        raise RobomemError("--add and --withdraw cannot be given together; run one after the other")
    answer, words = ("forget", withdraw) if add is None else ("remember", add)
    done = []
    with sources.open_source(context, db, namespace) as source:
        if words is not None and db:
            done.append(_change_database(db, answer, words))
        elif words is not None:
            stack = cast(sources.Stack, source)
            done.append(stack.answer(answer, instruction=words, operator_name=getpass.getuser()))
        in_force = source.rules()
    if as_json:
        typer.echo(json.dumps([rule.model_dump(mode="json") for rule in in_force], indent=2))
    else:
        rows = list(aligned(map(_cells, in_force))) or ["No rule is in force."]
        typer.echo("\n".join([*map(printable, done), *rows]))


class _DatabasePeers:
    """The part of a supervisor's peers that a rulebook uses, on a database with no stack."""

    def __init__(self, memory: Memory) -> None:
        self.state, self.past, self._commit = memory.state, memory.past, memory.commit

    def commit(self, proposal: Proposal, _: Task) -> Receipt:
        return self._commit(now_ns=0, proposal=proposal).receipt  # stamped as the event before it


def _change_database(db: Path, answer: str, words: str) -> str:
    with Memory(db) as memory, memory.transaction():
        peers = cast(Peers, _DatabasePeers(memory))
        rulebook = Rulebook(peers, Journal(peers, epoch=0))
        return (rulebook.remember if answer == "remember" else rulebook.forget)(words, getpass.getuser())


def _cells(rule: Rule) -> tuple[str, ...]:
    when = f"{datetime.fromtimestamp(rule.wall_ns // SECOND_NS):%Y-%m-%d %H:%M}" if rule.wall_ns else ""
    return rule.rule_id, when, rule.author, rule.text
