"""What follows from a route. Results are shown as the tools wrote them."""

from collections.abc import Iterator
from dataclasses import dataclass

from langchain_core.messages import HumanMessage, SystemMessage

from services.agent.events import TicketsSeen
from services.agent.flow import Call, Flow, Move, call, say
from services.agent.guided.routing import split_for_each
from services.agent.language.edits import read_edit
from services.agent.playbooks.registry import PLAYBOOKS
from services.agent.settings import AgentSettings
from services.agent.task import Route, Task
from services.agent.ticket_text import Ticket, clipped
from services.agent.tools.base import Result
from services.agent.tools.find_records import filters_in
from services.agent.tools.registry import TOOLS, offered_tools
from services.agent.tools.web_search import query_for
from services.desk import Desk
from services.events import Event, Text
from services.text.record_numbers import record_numbers
from services.text.tokens import terms

CHAT_PROMPT = "You are Deskhand, an assistant at an IT service desk. Reply briefly."
CHAT_TOKENS = 160
SEARCH_FIRST = "The request gives no record number, so the record is searched for first."


@dataclass(frozen=True)
class Plan:
    """`first_tool` and `reason` are known without running anything."""

    first_tool: str | None
    reason: str
    flow: Flow


def plan_for(desk: Desk, task: Task, route: Route) -> Plan:
    if route.name is None:
        return Plan(None, route.reason, _chat)
    if playbook := PLAYBOOKS.get(route.name):
        first = playbook.steps(desk, task, []).calls[0]
        return Plan(first.tool, f"{route.reason} {first.reason}", playbook.steps)
    offered = offered_tools(AgentSettings.read(desk.env))
    if off := next(
        (name for name in (route.name, route.then) if name and name not in offered), None
    ):
        setting = "DESKHAND_PUBLIC_TOOLS" if TOOLS[off].public else "its settings"
        text = f"That needs the {off} tool, which is not turned on. An admin can, in {setting}."
        return Plan(None, f"{route.reason} {text}", lambda *_: say(text))
    if route.then:
        return Plan(route.name, route.reason, _ForEach(route.then, route.reason))
    if route.name == "update_record" and _record_is_unknown(task):
        return Plan("find_records", f"{route.reason} {SEARCH_FIRST}", _find_then_update)
    return Plan(route.name, route.reason, _OneTool(route.name, route.reason))


@dataclass(frozen=True)
class _OneTool:
    name: str
    reason: str

    def __call__(self, desk: Desk, task: Task, results: list[Result]) -> Move:
        if results:
            return say(*map(_shown, results))
        values = TOOLS[self.name].fill(desk, task)
        if "number" not in values:
            return Move(calls=[Call(self.name, values, self.reason)])
        numbers = _numbers_to_change(task) if TOOLS[self.name].writes else _numbers_to_read(task)
        return Move(calls=[Call(self.name, values | {"number": n}, self.reason) for n in numbers])


@dataclass(frozen=True)
class _ForEach:
    search: str
    reason: str

    def __call__(self, desk: Desk, task: Task, results: list[Result]) -> Move:
        if not results:
            most = {"limit": max(AgentSettings.read(desk.env).max_steps - 1, 1)}
            filters = filters_in(desk, split_for_each(task.request)[0])
            return call("find_records", self.reason, **(most | filters))
        listing, *found = results
        # Incidents of one outage often read the same, and one search serves them all.
        alike: dict[str, list[Ticket]] = {}
        for ticket in listing.tickets:
            alike.setdefault(query_for(ticket), []).append(ticket)
        numbers = [", ".join(ticket.number for ticket in group) for group in alike.values()]
        if found:
            return say(*(f"### {n}\n{each.text}" for n, each in zip(numbers, found, strict=False)))
        calls = [
            Call(
                self.search, {"query": query}, f"One search for each record: this is for {number}."
            )
            for query, number in zip(alike, numbers, strict=True)
        ]
        return Move([Text(text=f"{listing.text}\n\n")], calls)


def _find_then_update(desk: Desk, task: Task, results: list[Result]) -> Move:
    if not results:
        described = read_edit(task.request).described or "my tickets"
        return call(
            "find_records", SEARCH_FIRST, **({"state": "open"} | filters_in(desk, described))
        )
    listing, *changed = results
    if changed:
        return say(_shown(changed[0]))
    if not listing.tickets:
        return say(listing.text, "Nothing was proposed. Give the record's number, or select it.")
    if len(listing.tickets) == 1 and read_edit(task.request).described:
        number = listing.tickets[0].number
        values = TOOLS["update_record"].fill(desk, task) | {"number": number}
        return call("update_record", f"The search found just one record, {number}.", **values)
    question = TicketsSeen(tickets=listing.tickets, question_for=task.request)
    return Move([Text(text=f"{listing.text}\n\nWhich one do you mean?"), question])


def _record_is_unknown(task: Task) -> bool:
    edit = read_edit(task.request)
    if task.picked or edit.numbers:
        return False
    if not edit.described or not task.pinned:
        return bool(edit.described) or not _numbers_to_change(task)
    # "My printer ticket" is the pinned one only if that is about a printer.
    said = set(terms(edit.described)) - set(terms("ticket incident record pinned selected current"))
    return not said <= set(terms(" ".join([task.pinned.title, *task.pinned.people])))


def _numbers_to_change(task: Task) -> list[str]:
    """Not those that a note merely mentions, as in "Add a note: same as INC0010001"."""
    if task.picked:
        return [task.picked]
    implied = task.pinned.number if task.pinned else task.last_shown
    return read_edit(task.request).numbers or ([implied] if implied else [])


def _numbers_to_read(task: Task) -> list[str]:
    return record_numbers(task.request) or [task.subject or ""]


def _shown(result: Result) -> str:
    # The card says the rest, and stays true after Confirm.
    return "Here is the change to check." if result.change_id else result.text


def _chat(desk: Desk, task: Task, results: list[Result]) -> Move:
    def reply() -> Iterator[Event]:
        earlier = (
            f"\nYour last reply was: {clipped(task.last_reply, 600)}" if task.last_reply else ""
        )
        prompt = [SystemMessage(CHAT_PROMPT + earlier), HumanMessage(task.request)]
        for piece in desk.models.chat(CHAT_TOKENS).stream(prompt):
            yield Text(text=piece.text)

    return Move(reply())
