"""The fixed starts of the prompts that Action mode uses most."""

from langchain_core.messages import BaseMessage

from services.agent import caller_message, second_look
from services.agent.guards import audience
from services.agent.reading import call_reader
from services.desk import Desk

MAIN_TOOLS = ("update_record", "create_incident", "find_records")
"""With more, the prefix cache would have no room left for the conversation."""


def warm_prompts(desk: Desk) -> list[list[BaseMessage]]:
    if desk.models.profile.calls_tools:
        return []
    return [
        *desk.installation.service(call_reader).prepare(MAIN_TOOLS),
        audience.prompt_for(desk.models),
        caller_message.prompt_for(desk.models),
        second_look.prompt_for(desk.models),
    ]
