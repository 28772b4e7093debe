"""`robomem memory`: fill, question and check a memory database, with no stack running."""

import json
from pathlib import Path
from typing import Annotated

import typer

from robomem.cli.memory_text import cited_frame_ids, explanation_lines, fact_lines, json_lines
from robomem.cli.sources import Json
from robomem.cli.text import printable
from robomem.errors import RobomemError
from robomem.memory import Memory, MemoryReader
from robomem.memory.pruning import prune_file

app = typer.Typer(help="Fill, question and check a memory database.")

_Database = Annotated[Path, typer.Option("--db", help="The memory database.")]
_Rollout = Annotated[str | None, typer.Option(help="Only this rollout.")]

_MAX_DIFFERENCES_SHOWN = 50


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="Events, one JSON object a line.")], db: _Database
) -> None:
    """Append events from JSON Lines, all or nothing."""
    if not file.exists():  # said before a new database is made for nothing
        raise RobomemError(f"{file}: no such file; check the path")
    with Memory(db) as memory:
        added = memory.import_file(file)
    typer.echo(f"Imported {added:,} new event{'' if added == 1 else 's'} into {db}.")


@app.command()
def facts(
    db: _Database,
    include_inactive: Annotated[bool, typer.Option("--all", help="Fallen records too.")] = False,
    as_of: Annotated[str | None, typer.Option(metavar="EVENT_ID", help="Just after this event.")] = None,
    rollout: _Rollout = None,
    as_json: Json = False,
) -> None:
    """List what is believed now. With --rollout, --as-of or --all, list each rollout's own facts."""
    with MemoryReader(db) as memory:
        labels = memory.labels()
        if rollout is None and as_of is None and not include_inactive:
            found = iter(memory.present_facts())
        else:
            found = memory.iter_facts(rollout, include_inactive=include_inactive, as_of=as_of)
        lines = json_lines(found) if as_json else fact_lines(found, labels)
        typer.echo(next(lines, "No facts."))
        for line in lines:
            typer.echo(line)


@app.command()
def why(
    fact_id: Annotated[str, typer.Argument(help="Such as f3.")], db: _Database, as_json: Json = False
) -> None:
    """Show a fact's support down to its frames and, if it fell, what felled it."""
    with MemoryReader(db) as memory:
        explanation = memory.why(fact_id)
        labels, dropped = memory.labels(), memory.dropped_frames(cited_frame_ids(explanation))
    if as_json:
        lacking = {"dropped_frame_ids": sorted(dropped)} if dropped else {}
        typer.echo(json.dumps(explanation.model_dump(mode="json") | lacking, indent=2))
    else:
        typer.echo("\n".join(explanation_lines(explanation, labels, dropped)))


@app.command()
def export(db: _Database, rollout: _Rollout = None) -> None:
    """Print the ledger as JSON Lines."""
    with MemoryReader(db) as memory:
        for line in memory.export(rollout):
            typer.echo(line.encode())  # UTF-8 whatever the locale, as import expects


@app.command()
def check(db: _Database) -> None:
    """Replay the ledger and compare the result with what is stored. Exit 1 on a difference."""
    with MemoryReader(db) as memory:
        differences = memory.check()
    for difference in differences[:_MAX_DIFFERENCES_SHOWN]:
        typer.echo(printable(difference))
    if len(differences) > _MAX_DIFFERENCES_SHOWN:
        typer.echo(f"... and {len(differences) - _MAX_DIFFERENCES_SHOWN:,} more differences")
    if differences:
        raise typer.Exit(1)
    typer.echo("The stored facts match a replay of the ledger.")


@app.command()
def prune(db: _Database) -> None:
    """Delete the frames that no event cites. Rejections stay, without theirs."""

    def tell_of(copy: Path) -> None:
        typer.echo(
            f"The disk is short of room. If this is cut short, the memory is whole in {copy}.", err=True
        )

    deleted = prune_file(db, tell_of)
    typer.echo(
        f"Deleted {deleted:,} frame{'' if deleted == 1 else 's'}; {db} has {db.stat().st_size / 1e6:.1f} MB."
    )
