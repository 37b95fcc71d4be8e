"""The one thing asked of the model on the plan path: to pick among readings that code found."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from services.control import emit
from services.events import Step
from services.models.catalog import Models

INSTRUCTIONS = "You help to read questions about a table. Reply with one of the options, exactly."
EXAMPLES = (
    (
        "How many Billing tickets are waiting for that team?",
        "Which column does “Billing” refer to?",
        ("Category", "Assignment group"),
        "Assignment group",
    ),
    (
        "Count the Storage faults this year",
        "Which column does “Storage” refer to?",
        ("Category", "Assignment group"),
        "Category",
    ),
    ("Rating by shop", "What is wanted of “Rating”?", ("the total", "the average"), "the average"),
    ("Sales by shop", "What is wanted of “Sales”?", ("the total", "the average"), "the total"),
)


def fixed_prompt() -> list[BaseMessage]:
    messages: list[BaseMessage] = [SystemMessage(INSTRUCTIONS)]
    for question, ask, options, answer in EXAMPLES:
        messages += [_request(question, ask, options), AIMessage(answer)]
    return messages


def choose(models: Models, question: str, ask: str, options: Sequence[str]) -> str:
    step = Step(title="Choosing between readings", input=f"{ask} {'; '.join(options)}")
    emit(step)
    picked = models.choose([*fixed_prompt(), _request(question, ask, options)], options)
    emit(step.done(picked))
    return picked


def _request(question: str, ask: str, options: Sequence[str]) -> HumanMessage:
    return HumanMessage(f"Question: {question}\n{ask}\nOptions: {'; '.join(options)}")
