"""How a small model reads a request of Action mode: the kinds that it knows, and their examples."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from services.agent.caller_message import with_messages
from services.agent.corrections import (
    FIND,
    UPDATE,
    as_move,
    as_switch,
    in_context,
    joined_by_ticket,
    with_assignee_taken_off,
    with_assignees_group,
    with_caller_awaited,
    with_text_as_fix,
    with_value_replaced,
    without_caller_as_assignee,
    without_name_as_text,
    without_routing_as_text,
)
from services.agent.draft_or_text import with_draft_offered, with_redraft_offered
from services.agent.grounding import ground
from services.agent.guards.audience import with_safe_audience
from services.agent.overlooked import with_described_subject, with_overlooked
from services.agent.per_ticket import split_by_ticket
from services.agent.playbooks import draft_reply
from services.agent.playbooks.registry import PLAYBOOKS
from services.agent.replies import GO_AHEAD, REPLIES
from services.agent.second_look import with_child_as_subject, without_mentions
from services.agent.settings import AgentSettings
from services.agent.task import Task
from services.agent.text_bounds import with_text_after_name, with_whole_text, without_instructions
from services.agent.tools import create_incident, take_back
from services.agent.tools.registry import TOOLS
from services.agent.tools.update_kinds import EDIT_CARD, KINDS
from services.desk import Desk, Installation
from services.models.calling.forecast import Forecast
from services.models.calling.reader import CallReader, CallReading
from services.models.calling.tools import ToolSpec
from services.search.embeddings import EmbeddingCache
from services.servicenow.tables import table_of_number
from services.settings import cache_folder

INSTRUCTION = """\
Write the call for each message of a service-desk analyst, on one line. Give only the arguments \
that the message asks for, and copy its words. `this` is the ticket at hand."""
EXAMPLES = Path(__file__).with_name("examples")
"""More examples for each kind of request, of which the model sees only the nearest."""
PRIOR = 0.2
RULED_OUT = -9.0
STARTS_WITH = {"summarise": ("get_record",), "draft_article": ("search_knowledge",)}
ABOUT_THE_DESK = ("today", "shift_handover")


def read_request(desk: Desk, task: Task) -> list[CallReading]:
    """One reading, or two if they are about as likely."""
    grounding = replace(ground(desk.servicenow, task), priors=_priors(task))
    readings = []
    reader = desk.installation.service(call_reader)
    for first in reader.read(grounding):
        read = split_by_ticket(reader, grounding, first)
        if not (task.subject or task.follows_card):
            read = with_described_subject(reader, grounding, read)
        calls = [with_text_after_name(grounding, call) for call in read.calls]
        reading = with_overlooked(reader, grounding, replace(read, calls=calls))
        forecast = reading.forecasts.get(UPDATE, Forecast())
        calls = in_context(task, joined_by_ticket(reading.calls))
        # A wrong new card can be discarded, but a wrong edit spoils the one that waits.
        if reading.is_guess and task.follows_card and any(it.name == UPDATE for it in calls):
            return [CallReading([], "The request is like none that is known.")]
        is_edit = reading.kind == EDIT_CARD.name and len(calls) == 1
        calls = [as_switch(as_move(task, calls[0]))] if is_edit else calls
        if is_edit and (corrected := with_value_replaced(desk, task, calls[0])):
            return [replace(reading, calls=[corrected])]  # Its reader and wording are settled.
        calls = [without_name_as_text(grounding, call) for call in calls]
        calls = [without_caller_as_assignee(desk, task, call) for call in calls]
        calls = [without_mentions(desk.models, task.request, call, forecast) for call in calls]
        calls = [with_child_as_subject(desk, task, call) for call in calls]
        calls = [with_assignee_taken_off(desk, task, call, forecast) for call in calls]
        calls = [with_assignees_group(desk, grounding, call) for call in calls]
        calls = [without_routing_as_text(call, forecast) for call in calls]
        calls = [with_text_as_fix(call, forecast) for call in calls]
        calls = [without_instructions(task.request, call, forecast) for call in calls]
        calls = with_safe_audience(desk, task, calls, forecast, reader)
        calls = with_whole_text(task.request, calls, forecast)
        calls = with_messages(desk, task, calls)
        calls = [with_caller_awaited(desk, task, call, forecast) for call in calls]
        readings.append(replace(reading, calls=calls))
    # A playbook starts with that look-up, so there is nothing to ask.
    is_covered = readings[-1].kind in STARTS_WITH.get(readings[0].kind, ())
    readings = with_redraft_offered(desk.models, task, readings[: 1 if is_covered else None])
    return with_draft_offered(desk.models, reader, grounding, readings)


def call_reader(installation: Installation) -> CallReader:
    settings = AgentSettings.read(installation.env)
    # A public tool that is switched off can still be picked, so that the user is told so.
    offered = [it for it in kinds() if it.name not in TOOLS or TOOLS[it.name].offered(settings)]
    vectors = EmbeddingCache(installation.models, cache_folder(installation.env) / "examples")
    return CallReader(installation.models, INSTRUCTION, offered, vectors.vectors_of)


def kinds() -> list[ToolSpec[Any]]:
    every: list[ToolSpec[Any]] = [*TOOLS.values(), *KINDS, *PLAYBOOKS.values(), *REPLIES]
    more = {file.stem: file.read_text(encoding="utf-8") for file in EXAMPLES.glob("*.txt")}
    return [replace(it, examples=it.examples + more.get(it.name, "")) for it in every]


def _priors(task: Task) -> dict[str, float]:
    priors = {EDIT_CARD.name: PRIOR * task.follows_card if task.waiting else RULED_OUT}
    if task.waiting or task.follows_card:  # Also a card that other replies have followed.
        priors[take_back.TOOL.name] = PRIOR
    if task.follows_card:
        priors[GO_AHEAD.name] = PRIOR
    if task.last_draft:
        priors[draft_reply.PLAYBOOK.name] = PRIOR
    if task.pinned or task.named:  # A fault that is described then belongs in that ticket.
        priors[create_incident.TOOL.name] = -PRIOR / 2
        priors[FIND] = -PRIOR if task.named else -PRIOR / 4
        priors |= dict.fromkeys(ABOUT_THE_DESK, -PRIOR / 2)
    if "incident" in map(table_of_number, task.named):  # A new one has no use for its number.
        priors[create_incident.TOOL.name] = -2 * PRIOR
    if not (task.subject or task.named or task.follows_card or task.last_listed):
        needy = (it for it in (*TOOLS.values(), *PLAYBOOKS.values()) if it.subject == "always")
        priors |= {each.name: -PRIOR for each in needy}
    return priors
