"""The fixed starts of Ask's prompts, for a local model to read ahead of the first question."""

from langchain_core.messages import BaseMessage

from services.desk import Desk
from services.knowledge.answer import prompts


def warm_prompts(desk: Desk) -> list[list[BaseMessage]]:
    if desk.models.small:
        return [prompts.from_notes([], ""), prompts.email_opening([])]
    return [prompts.from_sources([], "", "", [])]
