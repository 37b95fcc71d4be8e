"""From a model's reading of a message to what the turn works on, with the conversation's part."""

from dataclasses import replace

from services.desk import Desk
from services.knowledge.codes import codes_in, mentions
from services.knowledge.errors import KnowledgeError
from services.knowledge.events import Understood
from services.knowledge.request import by_examples, by_schema
from services.knowledge.request.model import Earlier, Request
from services.knowledge.retrieve.retriever import KnowledgeRetriever
from services.text.literals import unsupported_figures
from services.text.record_numbers import record_numbers
from services.text.tokens import words


def read_request(
    desk: Desk, message: str, earlier: Earlier | None, retriever: KnowledgeRetriever
) -> Request:
    before = earlier.understood if earlier else None
    if desk.models.profile.calls_tools:
        request = by_schema.read(desk.models, message, earlier, retriever.index.languages()[0])
    else:
        request = by_examples.read(desk, message, earlier, retriever)
    known = f"{message}\n{before.topic if before else ''}"
    if not set(words(request.recipient)) <= set(words(message)):
        request = replace(request, recipient="")
    return replace(request, questions=_traced(request.questions, message, known))


def _traced(questions: list[str], message: str, known: str) -> list[str]:
    """A reworded question may bring no number of its own, and may not lose the only code."""
    questions = list(dict.fromkeys(filter(None, map(str.strip, questions))))
    if not questions or any(unsupported_figures(each, known) for each in questions):
        return [message]
    if len(questions) > 1:
        return questions
    errors = (code for code in codes_in(message) if code.is_error)
    lost = [f"error {code.key}" for code in errors if not mentions(questions[0], code)]
    return [" ".join([*questions, *lost])]


def understood_from(request: Request, message: str, before: Understood | None) -> Understood:
    if request.kind == "revision":
        return _revised(request, message, before)
    asked = Understood(
        questions=request.questions,
        form=request.form or "plain",
        recipient=request.recipient,
        language=request.language,
        wants_fact=request.wants_fact,
        messages=[message],
    )
    if not (request.follows and before):
        return asked
    # "Who do I escalate it to?" leaves the problem as it was, and "now it is 812" does not.
    is_new = any(not mentions(before.problem, code) for code in codes_in(asked.topic))
    is_new = is_new or bool(record_numbers(message))
    thread = [*before.messages, message]
    return asked.model_copy(update={"about": "" if is_new else before.problem, "messages": thread})


def _revised(request: Request, message: str, before: Understood | None) -> Understood:
    if before is None:
        raise KnowledgeError("There is no earlier answer to rewrite.", "Ask a question first.")
    form = request.form or before.form
    changes = {
        "form": form,
        "recipient": request.recipient or before.recipient,
        "brevity": (before.brevity if form == before.form else 0) + (request.change == "shorter"),
        "revision": request.change or "form",
        "language": request.language,
        "tone": message if request.change == "wording" else before.tone,
    }
    return before.model_copy(update=changes)
