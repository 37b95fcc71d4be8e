"""The form of a prompt that teaches by examples."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from services.models.models import Models


def few_shot_prompt(models: Models, task: str, parts: Sequence[str]) -> list[BaseMessage]:
    """A local model goes on with a list that it seems to have begun, and so keeps its form."""
    if models.local:
        return [HumanMessage(task), AIMessage("\n\n".join(parts))]
    return [SystemMessage(task), HumanMessage("\n\n".join(parts))]
