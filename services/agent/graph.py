"""Puts LangChain's agent together for one task."""

from typing import Any, NotRequired

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    HumanInTheLoopMiddleware,
    InterruptOnConfig,
    ToolCallLimitMiddleware,
)
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph

from services.agent.conversation_cards import ConversationCards
from services.agent.following import FollowFlow, RouteFlow
from services.agent.guards.middleware import Guards
from services.agent.messages import verdict_on
from services.agent.prompt import system_prompt
from services.agent.settings import AgentSettings
from services.agent.task import Task
from services.agent.tools.base import Result, Tool, Values
from services.agent.tools.registry import TOOLS, offered_tools
from services.agent.trail import Trail
from services.changes.service import Changes
from services.desk import Desk
from services.errors import DeskhandError
from services.servicenow.errors import SignInFailed, Unavailable

Graph = CompiledStateGraph[Any, Any, Any, Any]


class State(AgentState[Any]):
    task: NotRequired[str]
    """The `Task`, as JSON."""


def build_graph(desk: Desk, task: Task, saver: BaseCheckpointSaver[Any] | None = None) -> Graph:
    """Writes need no pause here: their tools only store a card, and the card holds the approval."""
    settings = AgentSettings.read(desk.env)
    approval = InterruptOnConfig(
        allowed_decisions=["approve", "edit", "reject"],
        when=lambda request: (
            verdict_on(request.state["messages"], request.tool_call).needs_approval
        ),
    )
    middleware: list[AgentMiddleware[Any, Any, Any]] = [
        HumanInTheLoopMiddleware({name: approval for name, tool in TOOLS.items() if tool.public}),
        ToolCallLimitMiddleware(thread_limit=settings.max_steps, exit_behavior="error"),
        Guards(desk, task),
        Trail(desk.service(Changes), settings.max_seconds),
    ]
    if task.route:
        middleware.append(FollowFlow(desk, task, RouteFlow(task.route)))
    cards = ConversationCards(desk, task.cards)
    return create_agent(
        desk.models.chat(),
        [as_langchain_tool(desk, tool, cards) for tool in offered_tools(settings).values()],
        system_prompt=None if task.route else system_prompt(desk.servicenow),
        middleware=middleware,
        state_schema=State,
        checkpointer=saver,
    )


def as_langchain_tool(desk: Desk, tool: Tool[Any], cards: ConversationCards) -> StructuredTool:
    def run(**values: Any) -> tuple[str, Values]:
        try:
            result = tool.call(desk, values, cards)
        except (SignInFailed, Unavailable):
            raise  # No other step could do better, so the turn fails with the cause.
        except DeskhandError as error:
            result = Result(text=str(error), failed=True)
        return result.text, result.model_dump()

    return StructuredTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.arguments.model_json_schema(),
        func=run,
        response_format="content_and_artifact",
    )
