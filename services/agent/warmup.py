"""The fixed start of the prompt that Action mode uses most."""

from langchain_core.messages import BaseMessage

from services.agent.routing import call_reader
from services.desk import Desk


def warm_prompts(desk: Desk) -> list[list[BaseMessage]]:
    if desk.models.profile.calls_tools:
        return []
    return [desk.installation.service(call_reader).prepare()]
