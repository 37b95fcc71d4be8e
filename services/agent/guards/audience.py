"""Keeps a text internal unless the user plainly wants the caller to read it.

A small model takes the word "comment", or any sentence about the caller, for a message to them.
Asked about nothing else, it tells the two apart far better.
"""

import math
import re

from langchain_core.messages import BaseMessage

from services.agent.grounding import people
from services.agent.task import CARD, THESE, THIS, Task
from services.desk import Desk
from services.models.calling import quotes
from services.models.calling.forecast import Forecast
from services.models.calling.reader import CallReader
from services.models.calling.syntax import Call
from services.models.errors import BadReply
from services.models.few_shot import few_shot_prompt
from services.models.models import Models
from services.servicenow.instance import ServiceNow
from services.servicenow.records import Record
from services.servicenow.tables import caller_field, table_of_number
from services.text.languages import language_of
from services.text.tokens import fold_letters, terms, words

YES, NO = " yes", " no"
MIN_PROBABILITY = {0.4: 0.05, 0.2: 0.3, -0.2: 0.7}
"""By how far the worked examples favour a comment over a work note: what the model must give."""
MIN_SCORE = 0.4
"""Of a comment, unless the request calls it that. Below it, the text is just a reason given."""
MIN_PROBABILITY_IF_NAMED = 0.35
"""For a request that calls its text a comment."""
MIN_PROBABILITY_TO_SWITCH = 0.4
"""For a correction that is about nothing but who is to read the waiting card."""
MIN_LEAD_TO_SEND = 0.3
"""From here, a text that the model took for a work note may be for the caller after all."""
MIN_LEAD_OF_BARE_TEXT = 0.7
"""With no words around the quotation, it must itself say who is to read it."""
MAX_TICKETS = 5
"""Of more, the callers are not looked up."""
LANGUAGES = ("en", "de", "fr", "es", "it", "pt")
"""Those of the examples. In another, neither they nor the default model can tell."""
TASK = """\
For each message of a service-desk analyst, say whether it asks for a text to be sent to the user \
who has the fault (yes), or only to record something that this user should not see (no)."""
QUESTION = "Message: {}\nSend it to the user?"
EXAMPLES = {
    "let the user know the part is in": YES,
    "private comment: he never reads our mails": NO,
    "make it a p1, he has a demo at noon": NO,
    "check with him if it still happens": YES,
    "comment for second line: logs are attached": NO,
    "add a comment: please restart and try again": YES,
    "keep the customer posted: repair is booked": YES,
    "tell my colleague that the user was rude": NO,
    "pause it and get the asset tag from her": YES,
    "nudge everyone who still owes us an answer": YES,
    "no, she needs to be able to read that": YES,
    "hide this from the user: probably her own fault": NO,
}


def prompt_for(models: Models, request: str = "") -> list[BaseMessage]:
    examples = [QUESTION.format(message) + answer for message, answer in EXAMPLES.items()]
    asked = QUESTION.format("".join(quotes.pieces_read(request)))
    return few_shot_prompt(models, TASK, [*examples, asked])


def with_safe_audience(
    desk: Desk, task: Task, calls: list[Call], forecast: Forecast, reader: CallReader
) -> list[Call]:
    """A text goes to the caller only if both the examples and the model take it to be meant so."""
    if part := _comments_part(task.request, calls):
        task = task.model_copy(update={"request": part})
        forecast = reader.forecast(part).get(calls[0].name, Forecast())
    lead = forecast.scores.get("comments", 0) - forecast.scores.get("work_notes", 0)
    meant = [_as_comment(call) for call in calls] if lead >= MIN_LEAD_TO_SEND else calls
    public = [
        it for it in meant if "comments" in it.arguments or it.arguments.get("audience") == "caller"
    ]
    if not public:
        return calls
    is_bare = words(task.request) == words(public[0].arguments.get("comments", ""))
    needed = next(
        (probability for least, probability in MIN_PROBABILITY.items() if lead >= least), math.inf
    )
    if "comment" in terms(task.request):
        needed = min(needed, MIN_PROBABILITY_IF_NAMED) if needed < math.inf else needed
    elif forecast.scores.get("comments", 1) < MIN_SCORE:
        needed = math.inf
    if "audience" in public[0].arguments:
        needed = MIN_PROBABILITY_TO_SWITCH
    elif not forecast.scores or meant != calls or is_bare:
        needed = max(MIN_PROBABILITY.values())
    can_tell = (not is_bare or lead >= MIN_LEAD_OF_BARE_TEXT) and language_of(
        task.request
    ) in LANGUAGES
    if (
        can_tell
        and _probability(desk.models, with_roles(desk.servicenow, task, public[0])) >= needed
    ):
        return meant
    return [_as_work_note(call) for call in calls]


def _comments_part(request: str, calls: list[Call]) -> str:
    """Beside a work note, the comment's own sentences. What is said of the note would mislead."""
    texts = [str(it.arguments.get(name, "")) for it in calls for name in ("comments", "work_notes")]
    if len(texts) != 2 or not all(text and text in request for text in texts):
        return ""
    comment, note = (_sentences_around(text, request) for text in texts)
    return request[slice(*comment)] if comment[1] <= note[0] or note[1] <= comment[0] else ""


def _sentences_around(text: str, request: str) -> tuple[int, int]:
    # Hurried people start a sentence in lower case.
    cuts = [0, *(it.end() for it in re.finditer(r"[.;!?]\s+|\n", request)), len(request)]
    start = request.index(text)
    return max(it for it in cuts if it <= start), min(it for it in cuts if it >= start + len(text))


def _as_comment(call: Call) -> Call:
    if "comments" in call.arguments:
        return call
    named = {"comments" if k == "work_notes" else k: v for k, v in call.arguments.items()}
    return call.model_copy(update={"arguments": named})


def caller_words(servicenow: ServiceNow, task: Task, call: Call) -> set[str] | None:
    """Those of the callers' names, if the call is about a few known tickets."""
    names = [it.label(caller_field(it.table)) for it in tickets_meant(servicenow, task, call)]
    return set(words(" ".join(names))) if names else None


def tickets_meant(servicenow: ServiceNow, task: Task, call: Call) -> list[Record]:
    stand_ins = {THIS: [task.subject or ""], THESE: task.these(), CARD: task.waiting_numbers}
    numbers = stand_ins.get(call.subject or "", [call.subject or ""])
    known = [it for it in numbers if table_of_number(it)] if len(numbers) <= MAX_TICKETS else []
    return [ticket for number in known if (ticket := servicenow.get_by_number(number))]


def with_roles(servicenow: ServiceNow, task: Task, call: Call) -> str:
    """The model cannot know whether a name is the caller's or a colleague's. The ticket does."""
    names, request = people(servicenow, task.request), task.request
    if not names or (caller := caller_words(servicenow, task, call)) is None:
        return request
    for name in names:
        role = "the user" if set(words(name)) <= caller else "my colleague"
        spellings = "|".join(map(re.escape, (name, fold_letters(name))))
        request = re.sub(rf"(?i)\b(?:{spellings})\b", role, request)
    return request


def _probability(models: Models, request: str) -> float:
    try:
        return models.weigh(prompt_for(models, request), [YES, NO])[YES]
    except BadReply:
        return 0


def _as_work_note(call: Call) -> Call:
    arguments = dict(call.arguments)
    if arguments.pop("audience", ""):
        arguments["audience"] = "internal"
    texts = [arguments.pop(name, "") for name in ("work_notes", "comments")]
    note = "\n".join(dict.fromkeys(filter(None, texts)))
    return call.model_copy(update={"arguments": arguments | ({"work_notes": note} if note else {})})
