"""`robomem policy`: try a policy server, with no robot and no stack."""

import json
from dataclasses import asdict
from typing import Annotated, Literal

import typer

from robomem.cli.text import printable
from robomem.config.policy import checked_url
from robomem.errors import RobomemError
from robomem.execution import policy

app = typer.Typer(help="Try a policy server.")


@app.command()
def probe(
    protocol: Annotated[Literal["openpi", "g05"], typer.Option()],
    url: Annotated[str, typer.Option(metavar="ws://HOST:PORT")],
    timeout: Annotated[float, typer.Option(metavar="S", help="To connect, and again for the answer.")] = 30.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Send one DROID-shaped observation. Exit 1 if the server fails."""
    if not timeout > 0:
        raise RobomemError(f"--timeout takes seconds above 0, not {timeout:g}")
    try:
        checked_url(url)
    except ValueError as error:
        raise RobomemError(f"--url: {error}") from error
    try:
        found = policy.probe(protocol, url, timeout)
    except policy.PolicyError as error:
        if as_json:
            typer.echo(json.dumps({"error": str(error)}))
        typer.echo(f"robomem: {printable(str(error))}", err=True)
        raise typer.Exit(1) from error
    typer.echo(json.dumps(asdict(found)) if as_json else str(found))
