"""Drives the graph, and turns what it streams into events."""

from collections.abc import Iterator, Sequence
from typing import Any

from langchain.agents.middleware.tool_call_limit import ToolCallLimitExceededError
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.types import Command, Durability, StreamMode

from services.agent.errors import AgentError
from services.agent.events import ApprovalNeeded, OutgoingQuery, ToolChosen
from services.agent.graph import Graph, build_graph
from services.agent.guards.claims import claims_an_action
from services.agent.guards.outgoing import text_of, values_of
from services.agent.literals import unused_literals, unused_numbers
from services.agent.messages import results_in, verdict_on
from services.agent.task import Task
from services.agent.tools.registry import TOOLS
from services.desk import Desk
from services.events import Event, Notice, Text
from services.text.record_numbers import record_numbers

NOTHING_WAS_DONE = "Nothing was changed or sent. Only a card that you confirm does that."

Saver = BaseCheckpointSaver[Any]
Start = dict[str, Any] | Command[Any]


def run(desk: Desk, task: Task, start: Start, saver: Saver, run_id: str) -> Iterator[Event]:
    """Go on to the end or to a pause. Only a paused run is kept."""
    graph, config, paused = build_graph(desk, task, saver), _config(run_id), False
    try:
        yield from stream(graph, task, start, config)
        state = graph.get_state(config)
        messages = state.values["messages"]
        if paused := bool(state.interrupts):
            queries = _waiting_queries(messages[-1])
            yield ApprovalNeeded(run_id=run_id, pause_id=state.interrupts[0].id, queries=queries)
        else:
            yield from _doubts(task, messages)
            if task.route is None and _claims_too_much(desk, messages):
                yield Notice(text=NOTHING_WAS_DONE)
    finally:
        if not paused:
            saver.delete_thread(run_id)


def stream(graph: Graph, task: Task, start: Start, config: RunnableConfig) -> Iterator[Event]:
    # A flow reports its own text; the tokens of the calls that it makes are not for the user.
    modes: list[StreamMode] = (
        ["updates", "custom"] if task.route else ["updates", "custom", "messages"]
    )
    durability: Durability | None = "exit" if graph.checkpointer else None
    parts: Iterator[Any] = graph.stream(start, config, stream_mode=modes, durability=durability)
    try:
        for mode, part in parts:
            if mode == "custom":
                yield part
            elif mode == "messages" and (text := _spoken(*part)):
                yield Text(text=text)
            elif mode == "updates" and "model" in part:
                yield from _chosen(part["model"]["messages"][-1])
    except ToolCallLimitExceededError as error:
        raise AgentError(
            f"The request was ended at its limit of {error.thread_limit} steps.",
            "The steps show what was found. Ask for less, or raise DESKHAND_AGENT_STEPS.",
        ) from error


def _spoken(message: BaseMessage, metadata: dict[str, Any]) -> str:
    """LangGraph also streams the model calls that a tool makes, which are not for the user."""
    is_own = metadata["langgraph_node"] == "model" and isinstance(message, AIMessageChunk)
    return message.text if is_own else ""


def paused_task(saver: Saver, approval: ApprovalNeeded) -> Task | None:
    """None once this pause has been answered, here or in another process."""
    saved = saver.get_tuple(_config(approval.run_id))
    if saved is None:
        return None
    pauses = [
        value[0].id for _, kind, value in saved.pending_writes or [] if kind == "__interrupt__"
    ]
    if approval.pause_id not in pauses:
        return None
    return Task.model_validate_json(saved.checkpoint["channel_values"]["task"])


def resumption(approval: ApprovalNeeded, texts: Sequence[str | None]) -> Command[Any]:
    decisions: list[dict[str, Any]] = []
    for query, text in zip(approval.queries, texts, strict=True):
        service = TOOLS[query.tool].public
        if not text or not service:
            decisions.append({"type": "reject"})
        elif text == query.text:
            decisions.append({"type": "approve"})
        else:
            action = {"name": query.tool, "args": values_of(service, text)}
            decisions.append({"type": "edit", "edited_action": action})
    return Command(resume={"decisions": decisions})


def _config(run_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": run_id}}


def _chosen(message: AIMessage) -> Iterator[Event]:
    if message.tool_calls and message.text and not message.text.endswith("\n"):
        yield Text(text="\n\n")
    for call in message.tool_calls:
        if not (verdict := verdict_on([message], call)).refusal:
            yield ToolChosen(tool=call["name"], input=call["args"], reason=verdict.reason)


def _waiting_queries(message: AIMessage) -> list[OutgoingQuery]:
    return [
        OutgoingQuery(
            tool=call["name"],
            service=service.name,
            text=text_of(service, call["args"]),
            removed=verdict.removed,
        )
        for call in message.tool_calls
        if (verdict := verdict_on([message], call)).needs_approval
        and (service := TOOLS[call["name"]].public)
    ]


def _doubts(task: Task, messages: Sequence[BaseMessage]) -> Iterator[Notice]:
    if task.route is None and (unfounded := _unfounded_numbers(messages)):
        yield Notice(text=f"No tool returned {', '.join(unfounded)}. Check before relying on it.")
    replies = [message for message in messages if isinstance(message, AIMessage)]
    values = [
        str(it) for each in replies for call in each.tool_calls for it in call["args"].values()
    ]
    if task.route:
        used = [*values, *(call.subject or "" for call in task.route.calls)]
        unused = unused_literals(task.request, " ".join(used))
    else:
        # A large model rewords periods and amounts, and can say itself why it left one out.
        used = [*values, *(each.text for each in replies)]
        unused = unused_numbers(task.request, " ".join(used))
    if values and unused:
        yield Notice(text=f"Not used from your message: {', '.join(unused)}.")


def _claims_too_much(desk: Desk, messages: Sequence[BaseMessage]) -> bool:
    """Asked only if nothing worked, since any tool's result is something to tell of."""
    has_worked = any(not result.failed for result in results_in(messages))
    return not has_worked and claims_an_action(desk.models, messages[-1].text)


def _unfounded_numbers(messages: Sequence[BaseMessage]) -> list[str]:
    *earlier, answer = messages
    known = record_numbers(" ".join(message.text for message in earlier))
    return [number for number in record_numbers(answer.text) if number not in known]
