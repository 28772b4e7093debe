"""Projects a stored ledger again, from its first event."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Row, select

from robomem.memory.database import Database
from robomem.memory.graph import FactGraph
from robomem.memory.projector import AppliedEvent, project
from robomem.memory.schema import events
from robomem.records import Event


def replay(database: Database) -> Iterator[tuple[Row[Any], AppliedEvent]]:
    """Yield each row of the ledger with what its event does to the facts. Only active facts are held."""
    graphs: defaultdict[str, FactGraph] = defaultdict(FactGraph)
    sequence = 0
    with database.connection.execute(select(events).order_by(events.c.position)) as rows:
        for row in rows:
            event = database.decode(Event, row.record)
            graph = graphs[event.trajectory_id]
            changes = project(graph, event, sequence)
            sequence += len(changes.made)
            yield row, AppliedEvent(row.position, row.wall_ns, event, graph, changes)
