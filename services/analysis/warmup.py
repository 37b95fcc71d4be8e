"""The fixed prompt prefix that a local model can read ahead of the first question."""

from langchain_core.messages import BaseMessage

from services.analysis.parsing.chooser import fixed_prompt
from services.desk import Desk


def warm_prompts(desk: Desk) -> list[list[BaseMessage]]:
    return [fixed_prompt()]
