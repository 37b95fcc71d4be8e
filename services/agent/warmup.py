"""The fixed starts of the prompts that Action mode uses most."""

from langchain_core.messages import BaseMessage

from services.agent.guided.extraction import TOPIC
from services.agent.guided.routing import choice_prefix, likeness
from services.agent.tools.create_incident import TITLE
from services.desk import Desk


def warm_prompts(desk: Desk) -> list[list[BaseMessage]]:
    if not desk.models.small:
        return []
    likeness(desk)
    return [choice_prefix(), TOPIC.prefix, TITLE.prefix]
