"""A large model writes the whole answer, and gets one more try at what fails the check."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, HumanMessage

from services.control import emit
from services.events import Notice, Source
from services.knowledge.answer import prompts
from services.knowledge.events import Understood
from services.knowledge.verify.checker import CheckedText, Checker
from services.models.models import Models
from services.text.languages import english_name

SHORTER_SHARE = 0.6
TRY_AGAIN = """\
These sentences say more than the sources, or change a figure, command or name. Write it all \
again, with them put right:
{}"""

_FORM_WISHES = {
    "plain": "Be brief.",
    "email": "Write an email.",
    "steps": "Write numbered steps.",
    "line": "Write one sentence.",
}


def written_answer(
    models: Models,
    request: str,
    asked: Understood,
    sources: Sequence[Source],
    earlier: str,
    sender: str,
) -> str:
    """Empty if nothing is backed, or a step is not: a list with a hole in it would mislead."""
    wishes = [f"Answer only this: {asked.topic}", _FORM_WISHES[asked.form]]
    wishes.append(f"Write in {english_name(asked.language)}.")
    if asked.form == "email":
        wishes.append(f"It is to {asked.recipient or 'the user'}. Sign it as {sender}.")
    if asked.revision == "shorter":
        wishes.append(f"Use at most {int(SHORTER_SHARE * len(earlier.split())) + 1} words.")
    messages = prompts.from_sources(sources, request, earlier, wishes)
    said = "\n".join(dict.fromkeys([*asked.messages, request, asked.topic, f"From: {sender}"]))
    said += f"\nTo: {asked.recipient}" * bool(asked.recipient)
    checker, chat = Checker(models, sources, said, asked.language), models.chat()
    draft = chat.invoke(messages).text
    checked = checker.check(draft)
    if checked.unbacked:
        again = TRY_AGAIN.format("\n".join(checked.unbacked))
        checked = checker.check(
            chat.invoke([*messages, AIMessage(draft), HumanMessage(again)]).text
        )
    return _fit_to_show(checked)


def _fit_to_show(checked: CheckedText) -> str:
    if checked.has_hole or not checked.backed:
        return ""
    if count := len(checked.unbacked):
        sentences = "1 sentence was" if count == 1 else f"{count} sentences were"
        emit(Notice(text=f"{sentences} not backed by the sources, and left out."))
    return checked.text
