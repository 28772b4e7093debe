"""Answers the world node's calls until it hangs up."""

from contextlib import suppress
from multiprocessing.connection import Connection

from robomem_sim.worlds.maniskill.host.task import Task
from robomem_sim.worlds.maniskill.messages import Order, RefusalError


def serve(descriptor: int) -> None:
    """The first call is an `Order`. Each later one is the name of a method of its task with the arguments."""
    task = None
    with Connection(descriptor) as connection, suppress(EOFError, ConnectionError):
        while True:
            call = connection.recv()
            try:
                if isinstance(call, Order):
                    task = _open(call)
                    connection.send(task.opening)
                else:
                    name, *arguments = call
                    connection.send(getattr(task, name)(*arguments))
            except RefusalError as refusal:
                connection.send(refusal)


def _open(order: Order) -> Task:
    try:
        if order.world == "robomme":
            from robomem_sim.worlds.maniskill.host.benchmark import BenchmarkTask

            return BenchmarkTask(order)
        from robomem_sim.worlds.maniskill.host.stock import StockTask

        return StockTask(order)
    except ImportError as error:
        raise RefusalError(f"its Python lacks a package ({error}); see docs/worlds.md") from error
    except RuntimeError as error:
        if "vk::" not in str(error) and "rendering device" not in str(error):
            raise
        raise RefusalError(
            "Vulkan finds no device to draw with; with no GPU, `./run setup maniskill` installs a driver"
        ) from error
