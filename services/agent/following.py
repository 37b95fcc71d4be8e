"""Makes a route's calls, one after another. Results are shown as the tools wrote them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, ToolCall

from services.agent import replies
from services.agent.errors import AgentError
from services.agent.events import Option, OptionsOffered
from services.agent.flow import Flow, Move, PlannedCall, say
from services.agent.messages import CallVerdict, results_in, set_verdict
from services.agent.playbooks.registry import PLAYBOOKS
from services.agent.settings import AgentSettings
from services.agent.task import EACH, FOUND, THESE, THIS, Route, Task
from services.agent.ticket_text import Ticket, read_ticket
from services.agent.tools.base import Result, Tool, Values
from services.agent.tools.registry import TOOLS, offered_tools
from services.changes.model import MAX_BATCH
from services.desk import Desk
from services.events import Text
from services.models.calling.syntax import Call
from services.servicenow.tables import table_of_number

# The card says the rest, and stays true after Confirm.
CHECK_THE_CARD = "Here is the change to check."


class FollowFlow(AgentMiddleware[Any, Any]):
    """Answers in the model's place, with the flow's next move."""

    def __init__(self, desk: Desk, task: Task, flow: Flow) -> None:
        self._desk = desk
        self._task = task
        self._flow = flow

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        move = self._flow(self._desk, self._task, results_in(request.messages))
        message = AIMessage("")
        for event in move.events:
            request.runtime.stream_writer(event)
            if isinstance(event, Text):
                message.content = message.text + event.text
        for planned in move.calls:
            call = ToolCall(
                name=planned.tool, args=planned.values, id=uuid4().hex, type="tool_call"
            )
            message.tool_calls.append(call)
            set_verdict(message, call, CallVerdict(reason=planned.reason))
        return ModelResponse([message])


@dataclass(frozen=True)
class RouteFlow:
    """A `Flow`: it finds its place in the route from the results so far."""

    route: Route

    def __call__(self, desk: Desk, task: Task, results: list[Result]) -> Move:
        if self.route.options:
            asked = "That can be read in two ways. Which do you mean?"
            return _asking(task, asked, self.route.options)
        shown: list[str] = []
        found = Result(text="")
        for call in self.route.calls:
            if call.name not in TOOLS:
                return _after(shown, self._without_tool(desk, task, call, found, results))
            if call.name not in offered_tools(AgentSettings.read(desk.env)):
                return say(*shown, _turned_off(call.name))
            if call.subject == FOUND and (question := _which(task, call, found)):
                return _after(shown[:-1], question)
            if call.subject == EACH and (refusal := _not_for_each(self.route.calls[0], found)):
                return say(refusal)
            planned = self._planned(desk, task, call, found.tickets)
            done, results = results[: len(planned)], results[len(planned) :]
            if not done:
                # A pause for approval may follow, and the list is what the queries are about.
                listing = call.subject == FOUND and not TOOLS[call.name].writes
                return Move([Text(text=f"{found.text}\n\n")] * listing, list(planned.values()))
            if call.subject == EACH:
                shown[-1] = found.text.partition("\n")[0]  # The card lists them.
            elif call.subject == FOUND:
                shown.pop()
            else:
                found = done[-1]
            for heading, result in zip(planned, done, strict=False):
                shown.append(CHECK_THE_CARD if result.change_ids else heading + result.text)
        return say(*dict.fromkeys(shown or [replies.NOT_UNDERSTOOD]))

    def _planned(
        self, desk: Desk, task: Task, call: Call, found: list[Ticket]
    ) -> dict[str, PlannedCall]:
        """Each under the heading for its result."""
        tool, reason = TOOLS[call.name], self.route.reason
        arguments = _with_numbers(task, call, tool)
        if call.subject is None:
            return {"": PlannedCall(tool.name, arguments, reason)}
        if call.subject == THESE and not tool.writes:
            return {
                f"### {number}\n": PlannedCall(
                    tool.name, _about(desk, task, tool, number) | arguments, reason
                )
                for number in task.these()
            }
        if call.subject != FOUND:
            several = {
                # One that is named beside a description is named as the exception.
                EACH: [ticket.number for ticket in found if ticket.number not in task.named],
                THESE: task.these(other_than=[*map(str, arguments.values())]),
            }
            number = ",".join(several.get(call.subject, ())) or _number(task, call, tool.title)
            return {
                "": PlannedCall(tool.name, _about(desk, task, tool, number) | arguments, reason)
            }
        # Incidents of one outage often read the same, and one search serves them all.
        alike: dict[str, tuple[Values, list[str]]] = {}
        for ticket in found:
            values = tool.about(ticket) if tool.about else {"number": ticket.number}
            alike.setdefault(repr(values), (values, []))[1].append(ticket.number)
        return {
            f"### {', '.join(numbers)}\n": PlannedCall(tool.name, values | arguments, reason)
            for values, numbers in alike.values()
        }

    def _without_tool(
        self, desk: Desk, task: Task, call: Call, found: Result, results: list[Result]
    ) -> Move:
        if not (playbook := PLAYBOOKS.get(call.name)):
            return Move(replies.answer(desk, task, call))
        if call.subject == FOUND and (question := _which(task, call, found)):
            return question
        if playbook.needs_ticket and call.subject:
            number = found.tickets[0].number if call.subject == FOUND else None
            task = task.model_copy(update={"picked": number or _number(task, call, playbook.title)})
        task = task.model_copy(update={"wish": call.arguments.get("wish", "")})
        return playbook.steps(desk, task, results)


def first_call(desk: Desk, task: Task, route: Route) -> tuple[str | None, Values]:
    """The tool that a route starts with, and its arguments. Nothing is run."""
    for call in route.calls[:1]:
        if call.name in PLAYBOOKS:
            (first, *_) = RouteFlow(Route(calls=[call], reason=""))(desk, task, []).calls
            return first.tool, first.values
        if call.name in offered_tools(AgentSettings.read(desk.env)):
            number = task.subject if call.subject == THIS else call.subject
            return call.name, call.arguments | ({"number": number} if number else {})
    return None, {}


def _number(task: Task, call: Call, title: str) -> str:
    if number := task.subject if call.subject in (THIS, THESE) else call.subject:
        return number
    raise AgentError(f"“{title}” needs a ticket.", "Select one, or give its number.")


def _with_numbers(task: Task, call: Call, tool: Tool[Any]) -> Values:
    """The arguments, with numbers for the words that stand for records."""
    arguments = dict(call.arguments)
    for name, value in call.arguments.items():
        source = tool.parameters[name].source
        if source and value in (THIS, THESE) and value in source.also:
            at_hand = Call(name=call.name, subject=THIS)
            named = task.these() if value == THESE or not task.subject else []
            arguments[name] = ",".join(named) or _number(task, at_hand, tool.title)
    return arguments


def _not_for_each(search: Call, found: Result) -> str:
    """Why the change cannot be proposed for all that the search found, if so."""
    heading = found.text.partition("\n")[0]
    if found.failed or not found.tickets:
        return f"{found.text}\n\nNo card was made."
    if search.arguments.keys() <= {"state", "limit"}:
        return "I could not tell which tickets you mean. Tick them, or say whose they are."
    if found.has_more:
        return f"{heading}\n\nOne card takes at most {MAX_BATCH} tickets. Narrow it down."
    return ""


def _about(desk: Desk, task: Task, tool: Tool[Any], number: str) -> Values:
    if tool.about is None:
        return {"number": number}
    if task.pinned and task.pinned.number == number:
        return tool.about(task.pinned)
    return tool.about(read_ticket(desk.servicenow, table_of_number(number) or "incident", number))


def _which(task: Task, call: Call, found: Result) -> Move | None:
    """A change or a playbook is for one record, so the user picks if the search found several."""
    if not found.tickets:
        return say(found.text, "Nothing more was done. Give the record's number, or select it.")
    if len(found.tickets) == 1 or (call.name in TOOLS and not TOOLS[call.name].writes):
        return None
    options = [
        Option(label=ticket.number, calls=[call.model_copy(update={"subject": ticket.number})])
        for ticket in found.tickets
    ]
    if call.name in TOOLS and not found.has_more:
        every = ",".join(ticket.number for ticket in found.tickets)
        options.append(
            Option(label="All of them", calls=[call.model_copy(update={"subject": every})])
        )
    return _asking(task, f"{found.text}\n\nWhich one do you mean?", options)


def _asking(task: Task, question: str, options: list[Option]) -> Move:
    return Move([Text(text=question), OptionsOffered(request=task.request, options=options)])


def _after(shown: list[str], move: Move) -> Move:
    """The earlier calls' results go before the words that end the run."""
    if move.calls or not shown:
        return move
    return Move([Text(text="\n\n".join([*dict.fromkeys(shown), ""])), *move.events])


def _turned_off(name: str) -> str:
    setting = "DESKHAND_PUBLIC_TOOLS" if TOOLS[name].public else "its settings"
    return f"That needs the {name} tool, which is not turned on. An admin can, in {setting}."
