"""Gets the models ready in the background, with each mode's fixed prompts already read."""

from typing import TYPE_CHECKING

from services.desk import Desk

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage


def prepare_models(desk: Desk) -> None:
    desk.models.prepare(lambda: _fixed_prompts(desk))


def _fixed_prompts(desk: Desk) -> "list[list[BaseMessage]]":
    # Imported on the background thread, so that the first page does not wait for LangChain.
    from services.agent import warmup as agent
    from services.analysis.parsing.classifier import question_classifier
    from services.knowledge.request import by_examples as knowledge

    prompts = [*knowledge.warm_prompts(desk), *agent.warm_prompts(desk)]
    if not desk.models.profile.calls_tools:
        question_classifier()  # Analyze has this to load, and no prompt.
    return prompts
