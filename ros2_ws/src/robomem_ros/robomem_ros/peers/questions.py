"""Serves the `ask` service, and sends typed queries to the memory node."""

import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rclpy.callback_groups import ReentrantCallbackGroup

from robomem.background import in_background
from robomem.errors import RobomemError
from robomem.records.queries import Query, QueryResult
from robomem_interfaces.srv import Ask
from robomem_internal_interfaces import srv
from robomem_ros.conversions.records import to_message
from robomem_ros.nodes.base import StackNode
from robomem_ros.peers.calls import call

if TYPE_CHECKING:
    from robomem.models import Model

_CALL_S = 10.0
_MAX_OPEN_QUESTIONS = 8


class RemoteMemory:
    """A client of the memory node's query service."""

    def __init__(self, node: StackNode) -> None:
        group = ReentrantCallbackGroup()  # answers arrive while a callback of the node awaits the caller
        self._client = node.create_client(srv.Query, node.internal("query"), callback_group=group)

    def query(self, query: Query) -> QueryResult:
        """Answer a query, as `MemoryReader.query` does. It blocks, so keep it off the node's thread."""
        response = call(self._client, srv.Query.Request(query=query.model_dump_json()), _CALL_S)
        if response.error:
            raise RobomemError(response.error)
        return QueryResult.model_validate_json(response.result)


class AskServer:
    """Serves `ask`. Each question gets a thread, so that a slow model holds up nothing else."""

    def __init__(self, node: StackNode, run: Callable[[Query], QueryResult], model: "Model | None") -> None:
        self._node, self._run, self._model = node, run, model
        self._open_questions = 0
        node.create_service(Ask, "ask", self._serve, callback_group=ReentrantCallbackGroup())

    async def _serve(self, request: Any, _: Any) -> Any:
        if self._open_questions >= _MAX_OPEN_QUESTIONS:
            return Ask.Response(error=f"{_MAX_OPEN_QUESTIONS} questions are waiting already; ask again later")
        self._open_questions += 1
        try:
            result = await self._node.result_of(in_background(lambda: self._answer(request.question)))
        except RobomemError as error:
            return Ask.Response(error=str(error))
        except Exception as error:  # in a composed stack, it would end the task that is running
            self._node.get_logger().error(traceback.format_exc())
            return Ask.Response(error=f"the question has met a fault ({type(error).__name__}); see the log")
        finally:
            self._open_questions -= 1
        return to_message(Ask.Response, result)

    def _answer(self, question: str) -> QueryResult:
        from robomem.memory.questions import ask  # SQLAlchemy is slow to load, and planning does not need it

        return ask(question, self._run, self._model)
