"""The time to a card on the local model, beside the same weights used the usual way.

    python -m evals.card_speed

The product's time runs from the request to its card, with all its look-ups. The baseline
gets the chat template's tool prompt, already in the prefix cache, and writes its JSON call freely.
Its time is the model's alone, and ends with its first call. Analyze's plans call no model, so
they are left out. All of the product's requests run first, or the baseline would push
their prompts out of the prefix cache.
"""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from commands.score import demo_desk
from services.agent.conversation_cards import ConversationCards
from services.agent.graph import as_langchain_tool
from services.agent.prompt import opening_messages, system_prompt
from services.agent.service import Agent
from services.agent.settings import AgentSettings
from services.agent.task import make_task
from services.agent.tools.registry import offered_tools
from services.changes.model import ChangeProposed
from services.control import controlled_by, current_control
from services.desk import Desk
from services.events import Event, Usage
from services.models.local.draft import Draft
from services.scoring.run import get_ready
from services.servicenow.states import open_query
from services.settings import load_environment

TARGET = 0.5
MAX_TOKENS = 300
END_OF_CALL = "</tool_call>"

ON_A_TICKET = (
    "bounce this one to network",
    "note: user is travelling until the 14th, try again after that",
    "tell him the new cable is at reception",
    "hold it, still waiting on the user",
    "done, reset her mfa. resolve",
    "give it to omar haddad",
    "this should be a p1",
    "add a note that i rebooted the switch and the link came back for ten minutes, then dropped",
)
WITH_NO_TICKET = (
    "printer on the 2nd floor keeps jamming, raise a ticket",
    "omar haddad cant open the finance drive since this morning, log it",
    "new incident: teams crashes when sharing screen",
)


@dataclass(frozen=True)
class Timing:
    seconds: float
    tokens: int
    arrived: bool


def product(events: Iterator[Event], wanted: type[Event]) -> Timing:
    usage: list[Event] = []
    started, arrived = time.monotonic(), False
    with controlled_by(replace(current_control(), on_event=usage.append)):
        for event in events:
            if not arrived:
                seconds, arrived = time.monotonic() - started, isinstance(event, wanted)
    written = sum(each.output_tokens for each in usage if isinstance(each, Usage))
    return Timing(seconds, written, arrived)


def usual_way(desk: Desk, system: str, tools: Sequence[BaseTool]) -> Callable[..., Timing]:
    model = desk.models.local_model
    assert model, "This needs a local model."
    functions = [convert_to_openai_tool(tool) for tool in tools]

    def write(draft: Draft) -> None:
        draft.write(draft.generate(None, lambda text: END_OF_CALL in text).text)

    def call(messages: list[BaseMessage], max_tokens: int = MAX_TOKENS) -> Timing:
        started = time.monotonic()
        options: dict[str, Any] = {"tools": functions, "compose": write, "max_tokens": max_tokens}
        reply = model.invoke([SystemMessage(system), *messages], **options)
        written = reply.usage_metadata["output_tokens"] if reply.usage_metadata else 0
        return Timing(time.monotonic() - started, written, END_OF_CALL in reply.text)

    call([HumanMessage("")], max_tokens=1)
    return call


Rows = Iterator[tuple[str, Timing, Timing]]


def cards(desk: Desk) -> Rows:
    """The product runs now, and the baseline as the rows are read."""
    tickets = desk.servicenow.first("incident", open_query("incident"), limit=len(ON_A_TICKET))
    requests = [*zip(ON_A_TICKET, tickets, strict=True), *((it, None) for it in WITH_NO_TICKET)]
    act = desk.service(Agent).act
    timings = [product(act(request, (), pinned), ChangeProposed) for request, pinned in requests]

    def rows() -> Rows:
        tools = offered_tools(AgentSettings.read(desk.env)).values()
        usual = [as_langchain_tool(desk, tool, ConversationCards(desk, ())) for tool in tools]
        baseline = usual_way(desk, system_prompt(desk.servicenow), usual)
        for (request, pinned), ours in zip(requests, timings, strict=True):
            task = make_task(desk, request, (), pinned, ())
            # The baseline has read the ticket already, as it would have for an earlier request.
            baseline(opening_messages(desk, task.model_copy(update={"request": ""}), ()), 1)
            yield request, ours, baseline(opening_messages(desk, task, ()))

    return rows()


def main() -> None:
    pairs = []
    with demo_desk(load_environment()) as desk:
        get_ready(desk)
        for request, ours, theirs in cards(desk):
            cells = (
                f"{it.seconds:5.1f} s {it.tokens:3} tokens{'' if it.arrived else ' (none)'}"
                for it in (ours, theirs)
            )
            print(" | ".join([*cells, request]), flush=True)
            pairs.append((ours.seconds, theirs.seconds))
        product_median, usual_median = map(statistics.median, zip(*pairs, strict=True))
        print(
            f"{desk.models.label}, {len(pairs)} requests: median {product_median:.2f} s, the usual "
            f"way {usual_median:.2f} s, ratio {product_median / usual_median:.2f} (target {TARGET})"
        )


if __name__ == "__main__":
    main()
