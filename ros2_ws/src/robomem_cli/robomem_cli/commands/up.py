"""`robomem up`: starts the stack, and keeps it up."""

import time
from contextlib import ExitStack, suppress
from hashlib import sha256
from pathlib import Path
from typing import Annotated

import typer

from robomem.cli.text import printable
from robomem.errors import RobomemError
from robomem.models import check_settings
from robomem_cli import options
from robomem_ros.client import Client
from robomem_ros.launching import graph
from robomem_ros.launching.folders import disk_full_message, locked_folder, setting_aside
from robomem_ros.launching.network import host_lock, restrict_discovery, users_domain
from robomem_ros.launching.processes import Processes

_DISCOVERY_S = 1.0


def up(
    config_file: options.ConfigFile = None,
    scenario: options.Scenario = None,
    seed: options.Seed = None,
    world: options.World = None,
    split: options.Split = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The folder to write to. An earlier run's is taken up again. [default: a new one]"),
    ] = None,
    planner: options.Planner = None,
    executor: options.Executor = None,
    namespace: options.Namespace = graph.NAMESPACE,
    composed: Annotated[bool, typer.Option("--composed", help="Run the nodes in one process.")] = False,
    bag: options.Bag = False,
) -> None:
    """Start the stack, and the world if the config is for a simulation. A node that dies is restarted."""
    config = options.config_from(config_file, planner, world=world, split=split, scenario=scenario, seed=seed)
    config = options.with_overrides(config, planner={"kind": planner}, executor={"kind": executor})
    namespace, instruction = graph.checked_namespace(namespace), "INSTRUCTION"
    if config.simulation:
        from robomem_sim.area import Area
        from robomem_sim.catalog import fitted, prepare

        instruction, config = prepare(config.simulation, Area.of(config.robot)).instruction, fitted(config)
    check_settings(config)
    restrict_discovery(config.network)
    with _claim(namespace), ExitStack() as running:
        folder = out or graph.new_folder()
        running.enter_context(locked_folder(folder))
        try:
            with setting_aside(folder):
                described = graph.describe(config, folder, composed=composed, bag=bag)
                processes = running.enter_context(Processes(described, folder, namespace=namespace))
                with Client(namespace) as client:
                    while not client.ready:
                        _restart_dead(processes)
            typer.echo(f"The stack is up in {namespace}, and writes to {folder}. Ctrl-C ends it.")
            typer.echo(f'Give it a task: robomem do "{printable(instruction)}"')
            _keep_up(processes, folder)
        except ChildProcessError as error:
            _say(f"robomem: {error}")
            raise typer.Exit(1) from error


def _claim(namespace: str) -> ExitStack:
    """Lock the namespace, or raise if a stack is up in it. Discovery alone can be too slow to tell."""
    refusal = RobomemError(f"a stack is up in {namespace} already; end it, or choose another --namespace")
    with Client(namespace) as client:
        time.sleep(_DISCOVERY_S)
        if client.ready:
            raise refusal
    claim, digest = ExitStack(), sha256(namespace.encode()).hexdigest()[:32]
    try:
        claim.enter_context(host_lock(f"stack-{users_domain()}-{digest}"))
    except OSError as error:
        raise refusal from error
    return claim


def _keep_up(processes: Processes, folder: Path) -> None:
    """Restart processes that die, for ever. Warn of a full disk, which their logs cannot."""
    told = ""
    while True:
        _restart_dead(processes)
        if (lack := disk_full_message(folder)) != told:
            _say(
                f"Warning: {lack}. No skill begins unless it can be stored."
                if lack
                else "The disk has room again."
            )
            told = lack


def _restart_dead(processes: Processes) -> None:
    time.sleep(0.1)
    for name in processes.restart_dead():
        _say(f"The {name} process died, and has been restarted.")


def _say(line: str) -> None:
    with suppress(OSError):  # this output may go to the full disk too
        typer.echo(printable(line), err=True)
