"""The middleware that runs each tool call as a step of the trail."""

import json
import threading
import time
from collections.abc import Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain.agents.middleware.types import ToolCallRequest
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.types import Command

from services.agent.errors import AgentError
from services.agent.events import TicketsSeen
from services.agent.messages import results_in, verdict_on
from services.agent.tools.base import Result, Values
from services.agent.tools.registry import TOOLS
from services.changes.model import ChangeProposed
from services.changes.service import Changes
from services.control import check_stop
from services.events import Sources, Step
from services.models.errors import EmptyReply


class Trail(AgentMiddleware[Any, Any]):
    """Shows each call as a step, stops those that were refused, and keeps to the time limit."""

    def __init__(self, changes: Changes, max_seconds: float) -> None:
        self._changes = changes
        self._max_seconds = max_seconds
        self._deadline: float | None = None
        # Public services throttle a burst of requests.
        self._one_at_a_time = threading.Lock()

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        try:
            return handler(request)
        except EmptyReply:
            # A card is an answer, and some models add nothing to it.
            if not any(result.change_ids for result in results_in(request.messages)):
                raise
            return ModelResponse([AIMessage("")])

    def wrap_tool_call(
        self,
        request: ToolCallRequest,
        handler: Callable[[ToolCallRequest], ToolMessage | Command[Any]],
    ) -> ToolMessage | Command[Any]:
        call, show = request.tool_call, request.runtime.stream_writer
        verdict = verdict_on(request.state["messages"], call)
        title = TOOLS[call["name"]].title if call["name"] in TOOLS else "Unknown tool"
        step = Step(title=title, input=_as_call(call["name"], call["args"]), reason=verdict.reason)
        if verdict.refusal:
            refused = Result(text=f"Refused: {verdict.refusal}", failed=True)
            show(step.failed(refused.text))
            return ToolMessage(
                refused.text, artifact=refused.model_dump(), tool_call_id=call["id"], status="error"
            )
        with self._one_at_a_time:
            self._check_time()
            show(step)
            reply = handler(request)
            artifact = getattr(reply, "artifact", None)
            result = Result.model_validate(artifact or {"text": "The tool is off.", "failed": True})
            show(step.failed(result.text) if result.failed else step.done(result.text))
            if result.sources:
                show(Sources(sources=result.sources))
            if result.tickets:
                show(TicketsSeen(tickets=result.tickets))
            for change_id in result.change_ids:
                if verdict.suggested:
                    self._changes.mark_suggested(change_id, verdict.suggested)
                show(ChangeProposed(change_id=change_id))
        return reply

    def _check_time(self) -> None:
        check_stop()
        # The clock starts here, so that a first download of the model does not use it up.
        self._deadline = self._deadline or time.monotonic() + self._max_seconds
        if time.monotonic() > self._deadline:
            raise AgentError(
                f"The request was ended at its limit of {self._max_seconds:g} seconds.",
                "The steps show what was found. Ask for less, or raise DESKHAND_AGENT_SECONDS.",
            )


def _as_call(name: str, values: Values) -> str:
    return f"{name} {json.dumps(values, ensure_ascii=False)}"
