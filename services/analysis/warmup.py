"""Gets ready for the first question. Analyze has no fixed prompt for a local model to read."""

from langchain_core.messages import BaseMessage

from services.analysis.parsing.classifier import question_classifier
from services.desk import Desk


def warm_prompts(desk: Desk) -> list[list[BaseMessage]]:
    if not desk.models.profile.calls_tools:
        question_classifier()
    return []
