"""Where the examples or the tickets speak against a call, the model is asked about that alone."""

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from services.agent.corrections import UPDATE
from services.agent.guards.audience import NO, YES
from services.agent.task import CARD, Task
from services.desk import Desk
from services.models.calling import quotes
from services.models.calling.forecast import Forecast
from services.models.calling.syntax import Call
from services.models.few_shot import few_shot_prompt
from services.models.models import Models

DOUBTED_BELOW = {"state": 0.65, "assigned_to": 0.35}
"""The examples' score. The model leans towards yes for a state, and towards no for a name."""
MIN_PROBABILITY = 0.3
_WORDING = {"state": "state {}", "assigned_to": "assign to {}"}
_GO_WITH = {"state": ("hold_reason", "close_code", "close_notes")}

TASK = """\
For each message of a service-desk analyst, say whether it asks for the change to be made to the \
ticket now."""
QUESTION = "Message: {}\nChange: {}\nIs that asked for?"
EXAMPLES = (
    ("sorted, new cable, close it off", "state Resolved", YES),
    ("leave it open, note the patch went in", "state Resolved", NO),
    ("fyi for Priya: he is away until monday", "assign to Priya", NO),
    ("note spare ordered, then Tom can take it", "assign to Tom", YES),
    ("no need to park it, just ask for his desk number", "state On Hold", NO),
    ("dont wait for him, p2 and resolve", "state Resolved", YES),
    ("wn: Lena looked at it earlier", "assign to Lena", NO),
    ("log the call back and pend for vendor", "state On Hold", YES),
)
WHICH_IS_CHILD = "Message about two tickets: {}\n\nWhich ticket is to be the child (the duplicate)?"


def prompt_for(models: Models, request: str = "", change: str = "") -> list[BaseMessage]:
    examples = [QUESTION.format(message, it) + answer for message, it, answer in EXAMPLES]
    asked = QUESTION.format("".join(quotes.pieces_read(request)), change)
    return few_shot_prompt(models, TASK, [*examples, asked])


def without_mentions(models: Models, request: str, call: Call, forecast: Forecast) -> Call:
    """Beside a text, a state that is ruled out or a colleague who is told passes for a change."""
    has_text = "work_notes" in call.arguments or "comments" in call.arguments
    if call.name != UPDATE or call.subject == CARD or not has_text:
        return call
    arguments = dict(call.arguments)
    for name, score in DOUBTED_BELOW.items():
        if name in arguments and forecast.scores.get(name, 1) < score:
            prompt = prompt_for(models, request, _WORDING[name].format(arguments[name]))
            if models.probability(prompt, [YES, NO], otherwise=1) < MIN_PROBABILITY:
                unasked = (name, *_GO_WITH.get(name, ()))
                arguments = {k: v for k, v in arguments.items() if k not in unasked}
    return call.model_copy(update={"arguments": arguments})


def with_child_as_subject(desk: Desk, task: Task, call: Call) -> Call:
    """The model mixes up two long numbers. A parent newer than its child is a sign of that."""
    child, parent = call.subject or "", str(call.arguments.get("parent"))
    if (
        call.name != UPDATE
        or child == parent
        or not all(it in task.request for it in (child, parent))
    ):
        return call
    tickets = [desk.servicenow.get_by_number(it) for it in (child, parent) if it in task.named]
    opened = [it.value("opened_at") for it in tickets if it]
    if len(opened) != 2 or opened[0] > opened[1]:
        return call
    first, second = sorted((child, parent), key=task.request.index)
    lettered = task.request.replace(first, "ticket A").replace(second, "ticket B")
    asked = WHICH_IS_CHILD.format("".join(quotes.pieces_read(lettered)))
    letters = (" A", " B") if child == first else (" B", " A")
    prompt = [HumanMessage(asked), AIMessage("Ticket")]
    if desk.models.probability(prompt, letters, otherwise=1) >= 0.5:
        return call
    return Call(name=UPDATE, subject=parent, arguments=call.arguments | {"parent": child})
