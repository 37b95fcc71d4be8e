"""Which work notes answer the caller's last message."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from langchain_core.messages import HumanMessage

from services.control import emit
from services.events import Progress
from services.models.models import Models
from services.search.vectors import unit_vectors
from services.text.sentences import sentences
from services.tickets.account.candidates import Candidates
from services.tickets.account.story import quoted

SHORTLIST = 5
LATENESS_WEIGHT, LENGTH_WEIGHT, DEAD_END_WEIGHT = 0.35, 0.12, -0.15
"""What each adds to a note's cosine with the question."""
MAX_QUESTIONS = 3
LIKELY_TASK, PLAIN_TASK = 0.52, 0.78
PROMPT = """\
Work notes on a ticket:
{notes}

The caller writes: {message}

Quote the sentence of the notes that answers “{question}”"""
IS_RELAYED = """\
A technician's note on a user's ticket: {}

Does the note report what the user asks or wants to know? Answer Yes or No."""
IS_TASK = """\
A technician's note on a user's ticket: {}

Does the note say that the user still has to do something? Answer Yes or No."""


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


def chosen_answers(
    models: Models, message: str, notes: Mapping[int, str], tasks: Sequence[int]
) -> list[int]:
    """Of `notes`, the likeliest first. What the caller has to do is an answer, and the surest.

    Otherwise the model's choice and the likeliest are each often right where the other is not.
    """
    questions = _questions(message)[:MAX_QUESTIONS]
    if len(tasks) >= len(questions):
        return list(tasks)
    others = {at: note for at, note in notes.items() if at not in tasks}
    listed = "\n".join(f"{place}. {others[at]}" for place, at in enumerate(sorted(others), start=1))
    chosen = [*tasks, *list(others)[:1]]
    for question in questions[len(tasks) :]:
        emit(Progress(label="Reading the journal for the answer to the caller"))
        asked = PROMPT.format(notes=listed, message=message, question=question)
        chosen += quoted(models, asked, others)
    return sorted(set(chosen))


def callers_tasks(models: Models, notes: Mapping[int, str], favoured: Collection[int]) -> list[int]:
    """The notes that leave the caller something to do.

    The model takes an order to a colleague for one too, so it has to be surer of those that
    nothing else favours.
    """
    emit(Progress(label="Reading the journal for what the caller has to do"))
    shares = {at: _probability(models, IS_TASK.format(note)) for at, note in notes.items()}
    return [
        at for at, it in shares.items() if it >= (LIKELY_TASK if at in favoured else PLAIN_TASK)
    ]


def is_relayed(models: Models, note: str) -> bool:
    """The classifier takes a question between colleagues for the caller's too."""
    return _probability(models, IS_RELAYED.format(note)) >= 0.5


def _probability(models: Models, asked: str) -> float:
    return models.probability([HumanMessage(asked)], ["Yes", "No"], otherwise=0.5)


def _questions(message: str) -> list[str]:
    return [sentence for sentence in sentences(message) if "?" in sentence] or [message]
