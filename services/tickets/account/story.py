"""Questions to a small model about a ticket's story, which it answers by pointing or by Yes or No.

It cannot retell a whole journal, but it can find a note in one, whatever its words. Every prompt
starts with the same lines, so a local model reads them once.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

from langchain_core.messages import AIMessage, HumanMessage

from services.control import emit
from services.events import Progress
from services.models.errors import BadReply
from services.models.models import Models
from services.tickets.account.model import KIND_LABELS, Passage

QUOTED_WORDS = 4
PROMPT = """\
These lines are from a service-desk ticket, oldest first.

Title: {title}
{lines}

{question}"""


class Story:
    """Some of a ticket's passages, without their remarks. Each goes by its place in the ticket."""

    def __init__(
        self,
        models: Models,
        title: str,
        passages: Sequence[Passage],
        places: Iterable[int],
        without_remarks: Callable[[str], str],
    ) -> None:
        self._models = models
        self._title = title
        self._kinds = [passage.kind for passage in passages]
        cleaned = {at: without_remarks(passages[at].text) for at in places}
        self.texts = {at: text for at, text in cleaned.items() if text}

    def prompt(self, question: str) -> str:
        lines = (f"{KIND_LABELS[self._kinds[at]]}: {text}" for at, text in self.texts.items())
        return PROMPT.format(title=self._title, lines="\n".join(lines), question=question)

    def probability(self, question: str, answers: Sequence[str] = ("Yes", "No")) -> float:
        """Of the first answer."""
        emit(Progress(label="Reading the journal"))
        prompt = [HumanMessage(self.prompt(question))]
        return self._models.probability(prompt, answers, otherwise=0.5)

    def point(self, question: str, among: Iterable[int]) -> list[int]:
        emit(Progress(label="Reading the journal"))
        notes = {at: self.texts[at] for at in among if at in self.texts}
        return quoted(self._models, self.prompt(question), notes, f"{KIND_LABELS['note']}: ")


def quoted(models: Models, asked: str, notes: Mapping[int, str], opening: str = "") -> list[int]:
    """The note, if any, that the model starts to quote. It does that better than counting."""
    starts = {
        " ".join(sentence.split()[:QUOTED_WORDS]): at
        for at, note in notes.items()
        for sentence in note.split(". ")
        if len(sentence.split()) >= QUOTED_WORDS - 1
    }
    prompt = [HumanMessage(asked), AIMessage(f'{opening}"')]
    try:
        return [starts[models.choose(prompt, [*starts])]] if starts else []
    except BadReply:  # A server may not hold its model to the options.
        return []
