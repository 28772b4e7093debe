"""Opens what a command reads from: a database, or the running stack, which only the full install reaches."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Protocol

import typer

from robomem.errors import RobomemError
from robomem.memory import MemoryReader
from robomem.records import EvidenceFrame, Explanation, Task
from robomem.records.past import Rule
from robomem.records.queries import Query, QueryResult

Database = Annotated[
    Path | None, typer.Option("--db", help="The memory database. [default: the running stack's memory]")
]
Namespace = Annotated[str | None, typer.Option(help="The running stack's ROS namespace.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


class MemorySource(Protocol):
    """What `MemoryReader` and the stack's client both offer."""

    def ask(self, question: str) -> QueryResult: ...

    def query(self, query: Query) -> QueryResult: ...

    def why(self, fact_id: str) -> Explanation: ...

    def frame(self, frame_id: str) -> EvidenceFrame: ...

    def labels(self) -> dict[str, str]: ...

    def rules(self) -> list[Rule]: ...


class Stack(MemorySource, Protocol):
    """The stack's client."""

    @property
    def task(self) -> Task: ...

    def start(self, instruction: str) -> str: ...

    def answer(self, answer: str, *, instruction: str = "", operator_name: str = "") -> str: ...

    def stop(self) -> str: ...

    def attended(self) -> AbstractContextManager[None]:
        """Abort a task that this client has given, if it is not over when the block ends."""
        ...


# Takes a namespace. The full install gives one to the commands, as their context's `obj`.
Connect = Callable[[str | None], AbstractContextManager[Stack]]


def open_source(
    context: typer.Context, db: Path | None, namespace: str | None
) -> AbstractContextManager[MemorySource]:
    check_one_source(db, namespace)
    return MemoryReader(db) if db else open_stack(context, namespace)


def open_stack(context: typer.Context, namespace: str | None) -> AbstractContextManager[Stack]:
    connect: Connect | None = context.obj
    if connect is None:
        raise RobomemError("robomem-core cannot reach a running stack; name a database with --db")
    return connect(namespace)


def check_one_source(db: Path | None, namespace: str | None) -> None:
    if db and namespace is not None:
        raise RobomemError("--db names a database and --namespace a running stack; give only one")
