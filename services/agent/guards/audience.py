"""Keeps a text internal unless the user plainly wants the caller to read it.

A small model takes the word "comment", or any sentence about the caller, for a message to them.
Asked about nothing else, it tells the two apart far better.
"""

from langchain_core.messages import BaseMessage

from services.models.calling import quotes
from services.models.calling.reader import few_shot_prompt
from services.models.calling.syntax import Call
from services.models.catalog import Models
from services.models.errors import BadReply

YES, NO = " yes", " no"
MIN_ODDS = 0.7
TASK = """\
For each message of a service-desk analyst, say whether it asks for a text to be sent to the user \
who has the fault (yes), or only to record something that this user should not see (no)."""
QUESTION = "Message: {}\nSend it to the user?"
EXAMPLES = {
    "let jo know the part is in": YES,
    "private comment: he never reads our mails": NO,
    "make it a p1, he has a demo at noon": NO,
    "check with him if it still happens": YES,
    "comment for second line: logs are attached": NO,
    "add a comment: please restart and try again": YES,
    "hide this from the user: probably her own fault": NO,
}


def prompt_for(models: Models, request: str = "") -> list[BaseMessage]:
    examples = [QUESTION.format(message) + answer for message, answer in EXAMPLES.items()]
    asked = QUESTION.format("".join(quotes.pieces_read(request)))
    return few_shot_prompt(models, TASK, [*examples, asked])


def with_safe_audience(models: Models, request: str, calls: list[Call]) -> list[Call]:
    """A comment that may not be meant for the caller becomes a work note."""
    if not any("comments" in call.arguments for call in calls) or _is_for_caller(models, request):
        return calls
    return [_as_work_note(call) if "comments" in call.arguments else call for call in calls]


def _is_for_caller(models: Models, request: str) -> bool:
    try:
        return models.weigh(prompt_for(models, request), [YES, NO])[YES] >= MIN_ODDS
    except BadReply:
        return False


def _as_work_note(call: Call) -> Call:
    arguments = dict(call.arguments)
    texts = [arguments.pop(name, "") for name in ("work_notes", "comments")]
    note = "\n".join(dict.fromkeys(filter(None, texts)))
    return call.model_copy(update={"arguments": arguments | {"work_notes": note}})
