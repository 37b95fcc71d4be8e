"""Shorthand for the agent's tests."""

from commands.replies import run_turn
from services.agent.events import ToolChosen
from services.agent.service import Agent
from services.changes.model import ChangeProposed
from services.changes.service import Changes
from services.models.calling.reader import CHOICE
from tests.support.scripted_model import prompt_of


def act(desk, request, pinned=None, history=()):
    record = desk.servicenow.get_by_number(pinned) if pinned else None
    return run_turn(request, desk.service(Agent).act(request, history, record))


def resume(desk, approval, texts):
    return run_turn("", desk.service(Agent).resume(approval, texts))


def tools_of(turn):
    return [chosen.tool for chosen in turn.find(ToolChosen)]


def changes_of(desk, turn):
    return [desk.service(Changes).get(each.change_id) for each in turn.find(ChangeProposed)]


def naming_the_tool(model):
    """Lets a script hold only the calls: asked which tool, the model has no opinion."""
    script = model.script

    def of_calls(*replies):
        script(*replies)
        reply = model.reply
        model.reply = lambda request: "?" if CHOICE in prompt_of(request) else reply(request)

    model.script = of_calls
    return model
