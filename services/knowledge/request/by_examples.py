"""A small model reads a message by its nearest examples, and rewords it only where that helps."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from langchain_core.messages import BaseMessage, HumanMessage
from pydantic import BaseModel

from services.desk import Desk, Installation
from services.knowledge.answer.coverage import log_odds
from services.knowledge.answer.rewording import translated
from services.knowledge.codes import codes_in
from services.knowledge.events import Form, Understood
from services.knowledge.request.lookups import look_up, lookup_prompt
from services.knowledge.request.model import Change, Earlier, Request
from services.knowledge.retrieve.retriever import KnowledgeRetriever
from services.models.calling.reader import CallReader
from services.models.calling.tools import Grounding, ToolSpec
from services.search.embeddings import EmbeddingCache
from services.settings import cache_folder
from services.text.languages import ENGLISH, language_asked_for, language_of
from services.text.tokens import terms

EXAMPLES = Path(__file__).with_name("examples")
"""Model-written and model-labelled. Their arguments are forecast, so the model writes none."""
PURPOSES = {
    "question": "Look up a problem or a question",
    "revise": "Give the last answer in another form",
    "thanks": "Only thanks or a greeting",
    "incident": "Log an incident now",
}
# The bars for the forecasts were set on the examples of a writer who was left out.
IS_FACT, IS_SHORTER, HAS_FORM, MAY_BE_SEVERAL = 0.45, 0.38, 0.36, 0.25
MAY_FOLLOW, IS_FRAGMENT, FOLLOWS = 0.33, 0.4, 0.65
IS_SEVERAL, IS_EMAIL = 0.45, 0.45
MIN_TERMS, OWN_QUESTION_TERMS = 2, 4
CLEAR_MATCH = 2.5
"""In the reranker's logits."""
NUDGE = 0.2
PRIORS = {"incident": -0.3, "thanks": -0.1}
"""A terse fault is like a terse order to log one, and there are few examples of either."""
LONG_MESSAGE_WORDS = 45
SHORT_MESSAGE_WORDS = 8
WANTS_EMAIL = "Message: {}\n\nDoes the message expressly ask you to write an email or a reply? \
Yes or No."
FORMS: tuple[Form, ...] = ("email", "steps", "line")


def read(
    desk: Desk, message: str, earlier: Earlier | None, retriever: KnowledgeRetriever
) -> Request:
    before = earlier.understood if earlier else None
    kind, scores = _kind_of(desk, message, before)
    language, length = language_of(message), len(message.split())
    if kind == "thanks":
        return Request("thanks", language=language)
    if kind == "revise":
        return _revision(desk, message, scores, before)
    is_incident = kind == "incident"
    follows = bool(earlier and _follows(message, scores.get("follows", 0.5), earlier, retriever))
    if is_incident and follows:
        return Request("incident", follows=True)
    if before and follows and language == ENGLISH and length < SHORT_MESSAGE_WORDS:
        language = before.language  # A few words are too little to tell another language by.
    form, articles_language = _likeliest(scores, "form"), retriever.index.languages()[0]
    if form == "email" and scores["form=email"] < IS_EMAIL:
        is_meant = log_odds(desk.models, [HumanMessage(WANTS_EMAIL.format(message))]) > 0
        form = form if is_meant else None
    is_clear = not (follows or form or is_incident) and language == articles_language
    is_clear = is_clear and length <= LONG_MESSAGE_WORDS
    several = length > LONG_MESSAGE_WORDS or scores.get("several", 0) >= MAY_BE_SEVERAL
    questions, recipient, is_one = [message], "", True
    if several or not is_clear:
        topic = before.topic if before and follows else ""
        parts, recipient = look_up(desk.models, message, topic, form == "email")
        is_one = len(parts) == 1 or scores.get("several", 0) < IS_SEVERAL
        if topic and _can_replace(parts[-1], topic):
            parts = parts[-1:]  # The model tends to put the last question before a new one.
        new = set(terms(message)) - set(terms(topic))
        is_lost = len(new) >= OWN_QUESTION_TERMS and new.isdisjoint(terms(" ".join(parts)))
        if topic and is_lost and language == ENGLISH:
            parts = [message]
        parts = _standing_alone(desk, parts) if several and not topic else [", ".join(parts)]
        if len(parts) > 1 or not is_clear:  # Otherwise the user's own words say more.
            is_english = articles_language == ENGLISH
            questions = [
                it if is_english else translated(desk.models, it, articles_language) for it in parts
            ]
    is_plain = form not in ("email", "steps") and is_one
    return Request(
        kind="incident" if is_incident else "question",
        questions=questions,
        follows=follows,
        wants_fact=is_plain and language == ENGLISH and scores.get("fact", 0) >= IS_FACT,
        form=form,
        recipient=recipient,
        language=(form == "email" and language_asked_for(message)) or language,
    )


def _follows(message: str, score: float, earlier: Earlier, retriever: KnowledgeRetriever) -> bool:
    """In doubt, a message that plainly matches another article by itself is a new matter."""
    if not MAY_FOLLOW <= score < FOLLOWS:
        return score >= FOLLOWS
    best = retriever.find(message).hits[:1]
    return all(it.relevance < CLEAR_MATCH or it.article.number in earlier.articles for it in best)


def _can_replace(part: str, topic: str) -> bool:
    """It is a whole question, or names the same subject."""
    own = set(terms(part))
    is_whole = part.endswith("?") or len(own & set(terms(topic))) >= MIN_TERMS
    return is_whole and len(own) >= OWN_QUESTION_TERMS


def _standing_alone(desk: Desk, parts: list[str]) -> list[str]:
    """A part such as "Who approves it?" stays with the one before."""
    joined = parts[:1]
    for part in parts[1:]:
        forecasts = desk.installation.service(message_reader).forecast(_without_numbers(part))
        scores = forecasts["question"].scores
        if scores["follows"] >= IS_FRAGMENT or len(terms(part)) < MIN_TERMS:
            joined[-1] = f"{joined[-1].rstrip('.?')}. {part}"
        else:
            joined.append(part)
    return joined


def _kind_of(
    desk: Desk, message: str, before: Understood | None
) -> tuple[str, Mapping[str, float]]:
    """Of two close readings a question wins, since looking it up does no harm."""
    grounding = Grounding(
        _without_numbers(message), priors=PRIORS | ({} if before else {"revise": -NUDGE})
    )
    readings = desk.installation.service(message_reader).read(grounding)
    kinds = [each.kind for each in readings if not each.is_guess]
    kind = kinds[0] if kinds and "question" not in kinds else "question"
    if kind in ("revise", "thanks") and codes_in(message):  # Neither has any use for a code.
        kind = "question"
    return kind, readings[0].forecasts[kind].scores


def _without_numbers(message: str) -> str:
    """The classifier takes a long number for a ticket's, and these examples have next to none."""
    return re.sub(r"\d{4,}", "100", message)


def _revision(
    desk: Desk, message: str, scores: Mapping[str, float], before: Understood | None
) -> Request:
    form, language = _likeliest(scores, "how"), language_asked_for(message)
    change: Change = "" if form or language else "wording"
    if scores["how=shorter"] >= IS_SHORTER:
        change = "shorter"
    request = Request("revision", form=form, change=change)
    if before and form == "email" and not message[1:].islower():  # It may hold a name.
        _, recipient = look_up(desk.models, message, before.topic, is_email=True)
        request = replace(request, recipient=recipient)
    return replace(request, language=language or (before.language if before else ENGLISH))


def _likeliest(scores: Mapping[str, float], argument: str) -> Form | None:
    best = max(FORMS, key=lambda form: scores.get(f"{argument}={form}", 0))
    return best if scores.get(f"{argument}={best}", 0) >= HAS_FORM else None


class _NoArguments(BaseModel):
    pass


def message_reader(installation: Installation) -> CallReader:
    kinds = [
        ToolSpec(
            name=name,
            purpose=purpose,
            arguments=_NoArguments,
            examples=(EXAMPLES / f"{name}.txt").read_text(encoding="utf-8"),
        )
        for name, purpose in PURPOSES.items()
    ]
    vectors = EmbeddingCache(installation.models, cache_folder(installation.env) / "examples")
    return CallReader(installation.models, "", kinds, vectors.vectors_of)


def warm_prompts(desk: Desk) -> list[list[BaseMessage]]:
    if desk.models.profile.calls_tools:
        return []
    desk.installation.service(message_reader).prepare([])
    return [lookup_prompt(desk.models, "")]
