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
    from services.analysis import warmup as analysis
    from services.knowledge.request import by_examples as knowledge

    return [prompt for mode in (knowledge, agent, analysis) for prompt in mode.warm_prompts(desk)]
