"""Which work notes answer the caller's last message."""

from collections.abc import Sequence

import numpy as np
from langchain_core.messages import AIMessage, HumanMessage

from services.control import emit
from services.events import Progress
from services.models.errors import BadReply
from services.models.models import Models
from services.search.vectors import unit_vectors
from services.text.sentences import sentences
from services.tickets.account.candidates import Candidates

SHORTLIST = 5
LATENESS_WEIGHT, LENGTH_WEIGHT, DEAD_END_WEIGHT = 0.35, 0.12, -0.15
"""What each adds to a note's cosine with the question."""
MAX_QUESTIONS = 3
QUOTED_WORDS = 4
PROMPT = """\
Work notes on a ticket:
{notes}

The caller writes: {message}

Quote the sentence of the notes that answers “{question}”"""


def likely_answers(models: Models, found: Candidates, asked: Sequence[int]) -> list[int]:
    """The likeliest first. The reranker is no help, as a note seldom has the question's words."""
    notes = [at for at in found.of_kind("note", "resolution") if at not in asked]
    if not notes:
        return []
    message = " ".join(found.passages[at].text for at in asked)
    texts = [found.passages[at].text for at in notes]
    vectors = unit_vectors(
        models.embeddings().embed_documents([message, *_questions(message), *texts])
    )
    cosines = vectors[: -len(notes)] @ vectors[-len(notes) :].T
    scores = (
        (cosines - cosines.max(axis=1, keepdims=True)).max(axis=0)
        + LATENESS_WEIGHT * np.linspace(0, 1, len(notes))
        + LENGTH_WEIGHT * np.log([len(text) for text in texts])
        + DEAD_END_WEIGHT * found.scores["tried"][notes]
    )
    return [notes[at] for at in np.argsort(-scores)[:SHORTLIST]]


def chosen_answers(models: Models, message: str, notes: Sequence[str]) -> set[str]:
    """One for each question. The model starts to quote it, which it does better than counting."""
    starts = {
        " ".join(sentence.split()[:QUOTED_WORDS]): note
        for note in notes
        for sentence in note.split(". ")
        if len(sentence.split()) >= QUOTED_WORDS - 1
    }
    listed = "\n".join(f"{place}. {note}" for place, note in enumerate(notes, start=1))
    chosen = set()
    for question in _questions(message)[:MAX_QUESTIONS] if starts else ():
        emit(Progress(label="Reading the journal for the answer to the caller"))
        prompt = PROMPT.format(notes=listed, message=message, question=question)
        try:
            chosen.add(starts[models.choose([HumanMessage(prompt), AIMessage('"')], [*starts])])
        except BadReply:  # A server may not hold its model to the options.
            continue
    return chosen


def _questions(message: str) -> list[str]:
    return [sentence for sentence in sentences(message) if "?" in sentence] or [message]
