"""Gives each tool call a verdict, as soon as it is written and before anything acts on it."""

from collections.abc import Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, ToolCall

from services.agent.guards.consent import Consent
from services.agent.guards.outgoing import cleaned, text_of, values_of
from services.agent.guards.tracing import trace, unknown_number
from services.agent.messages import CallVerdict, results_in, set_verdict, tools_called, verdict_on
from services.agent.settings import AgentSettings
from services.agent.task import Task
from services.agent.ticket_text import clipped
from services.agent.tools.base import QUERY_CHARACTERS, PublicService, Result, Tool
from services.agent.tools.registry import TOOLS, offered_tools
from services.control import emit
from services.desk import Desk
from services.events import Notice


class Guards(AgentMiddleware[Any, Any]):
    def __init__(self, desk: Desk, task: Task) -> None:
        self._desk = desk
        self._task = task
        self._settings = AgentSettings.read(desk.env)
        self._consent = Consent(desk.models, task)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        response = handler(request)
        results = results_in(request.messages)
        read_the_web = any(
            TOOLS[name].public for name in tools_called(request.messages) & set(TOOLS)
        )
        for message in response.result:
            if isinstance(message, AIMessage):
                for call in message.tool_calls:
                    verdict = verdict_on([message], call)
                    verdict.reason = verdict.reason or _reason(call, message)
                    self._judge(call, verdict, results, read_the_web)
                    set_verdict(message, call, verdict)
        return response

    def _judge(
        self, call: ToolCall, verdict: CallVerdict, results: list[Result], read_the_web: bool
    ) -> None:
        """May take values out of the call."""
        tool = offered_tools(self._settings).get(call["name"])
        if tool is None:
            verdict.refusal = f"There is no tool called {call['name']}."
            return
        if tool.writes:
            verdict.refusal = unknown_number(call["args"], self._task, results)
        if tool.writes and not verdict.refusal:
            self._trace(tool, call, verdict, results)
        if (tool.writes or tool.public) and not verdict.refusal and self._may_be_misled(results):
            verdict.refusal = self._consent.refusal(tool.name, call["args"])
        if tool.public and not verdict.refusal:
            self._clean(tool.public, call, verdict, results)
            # Approval in advance does not cover a query that a web page may have dictated.
            in_advance = self._settings.public_tools == "allow" and not read_the_web
            verdict.needs_approval = bool(text_of(tool.public, call["args"])) and not in_advance

    def _trace(
        self, tool: Tool[Any], call: ToolCall, verdict: CallVerdict, results: list[Result]
    ) -> None:
        values = call["args"]
        traced = trace(tool, values, self._task, results)
        # A small model would only be asked to agree with itself.
        unasked = [
            name
            for name in traced.inferred
            if self._task.route is None and not self._consent.implies(name, values[name])
        ]
        dropped = [*traced.invented, *unasked]
        kept = {name: value for name, value in values.items() if name not in dropped}
        call["args"] = kept | traced.as_typed
        verdict.suggested = [name for name in traced.inferred if name not in unasked]
        left_out = [f"{name.replace('_', ' ')} “{values[name]}”" for name in dropped]
        if left_out and not any(value for name, value in call["args"].items() if name != "number"):
            verdict.refusal = (
                f"Nobody gave the {' or the '.join(left_out)}. Ask the user, and do not guess."
            )
        elif left_out:
            emit(Notice(text=f"Left out, as nobody gave it: {', '.join(left_out)}."))

    def _may_be_misled(self, results: list[Result]) -> bool:
        """Code follows only the user. A model may follow whatever it has read."""
        task = self._task
        return task.route is None and bool(results or task.pinned or task.earlier_requests)

    def _clean(
        self, service: PublicService, call: ToolCall, verdict: CallVerdict, results: list[Result]
    ) -> None:
        text = clipped(text_of(service, call["args"]), QUERY_CHARACTERS)
        safe = cleaned(self._desk, service, text, self._task, results)
        call["args"], verdict.removed = values_of(service, safe.text), safe.removed
        if safe.removed and not safe.text:
            emit(Notice(text="Nothing was left of the query once private details were taken out."))


def _reason(call: ToolCall, message: AIMessage) -> str:
    tool = TOOLS.get(call["name"])
    said = f" It said: “{message.text.strip()}”" if message.text.strip() else ""
    return f"The model picked it by its description: {tool.purpose}{said}" if tool else ""
