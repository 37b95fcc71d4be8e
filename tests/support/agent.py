"""Shorthand for the agent's tests."""

from commands.replies import run_turn
from services.agent.events import ToolChosen
from services.agent.service import Agent
from services.changes.model import ChangeProposed
from services.changes.service import Changes


def act(desk, request, pinned=None, history=()):
    record = desk.servicenow.get_by_number(pinned) if pinned else None
    return run_turn(request, desk.service(Agent).act(request, history, record))


def resume(desk, approval, texts):
    return run_turn("", desk.service(Agent).resume(approval, texts))


def tools_of(turn):
    return [chosen.tool for chosen in turn.find(ToolChosen)]


def changes_of(desk, turn):
    return [desk.service(Changes).get(each.change_id) for each in turn.find(ChangeProposed)]
