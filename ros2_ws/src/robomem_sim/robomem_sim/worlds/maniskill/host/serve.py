"""Answers the world node's calls until it hangs up."""

from contextlib import suppress
from multiprocessing.connection import Connection

from robomem_sim.worlds.maniskill.host.task import HostedTask
from robomem_sim.worlds.maniskill.messages import RefusalError, TaskSpec


def serve(descriptor: int) -> None:
    """Open the task that the first message specifies, then run each method call on it that follows."""
    task = None
    with Connection(descriptor) as connection, suppress(EOFError, ConnectionError):
        while True:
            call = connection.recv()
            try:
                if isinstance(call, TaskSpec):
                    task = _open(call)
                    connection.send(task.briefing)
                else:
                    name, *arguments = call
                    connection.send(getattr(task, name)(*arguments))
            except RefusalError as refusal:
                connection.send(refusal)


def _open(spec: TaskSpec) -> HostedTask:
    try:
        if spec.world == "robomme":
            from robomem_sim.worlds.maniskill.host.benchmark import BenchmarkTask

            return BenchmarkTask(spec)
        from robomem_sim.worlds.maniskill.host.stock import StockTask

        return StockTask(spec)
    except ImportError as error:
        raise RefusalError(f"its Python lacks a package ({error}); see docs/worlds.md") from error
    except RuntimeError as error:
        if "vk::" not in str(error) and "rendering device" not in str(error):
            raise
        raise RefusalError(
            "Vulkan finds no device to draw with; with no GPU, `./run setup maniskill` installs a driver"
        ) from error
