"""Whether a passage answers a question or is merely on its subject.

The reranker cannot tell the two apart, and a small chat model answers whatever it is given. The
weights and limits here were set on the tuning questions that docs/evaluation.md names.
"""

import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from services.knowledge.retrieve.retriever import Article, Hit
from services.models.catalog import Models
from services.text.record_numbers import RECORD_NUMBER
from services.text.tokens import terms, without_link_targets

# In logits of the reranker and of the reader.
UNRELATED = -7.0
CLEAR_BY_RANK = 4.0
CLEAR_FACT = 3.0
MAX_LEAD = 8.0
MISSING_NAME = 8.0
# As a cosine, to which each logit of the reranker adds a little.
CLEAR_TASK = 0.43
COSINE_PER_LOGIT = 0.015

_ASKS_WHAT_TO_DO = re.compile(
    r"\bhow (?:to|do|can|could|should|would) (?!many|much)|\bhow does (?:one|\w+ (?:user|caller))"
    r"|\bwhat (?:to|if|(?:should|can|do|must|could) (?:\w+ ){1,3}(?:do|try|tell|check))\b"
    r"|\b(?:steps|fix|troubleshoot|procedure|instructions|why|wrong|ideas|advice|a way to)\b"
    r"|\b(?:means?|help)\W*$|\bmean (?:when|if)\b",
    re.I,
)
_ASKS_A_FACT = re.compile(
    r"\?|^(?:what|which|who|where|when (?:is|are|do|does)|how|name|identify|state|specify)\b", re.I
)
_ABOUT_THE_ARTICLE = frozenset(terms("say summarise summarize show open read explain article"))
_ASKS_FOR_A_LIST = re.compile(r"(?:what|which) are\b", re.I)
_ASKS_YES_OR_NO = re.compile(r"(?:is|are|was|does|do|can|may|will|should|must|has|have)\b", re.I)
_NAME = re.compile(r"(?<=[\w,] )[A-Z][A-Za-z]+\b")


class Answerability(IntEnum):
    NONE = 0
    POSSIBLE = 1
    CLEAR = 2


@dataclass(frozen=True)
class Candidate:
    hit: Hit
    line: str
    line_relevance: float
    lead: float
    """How far it scores above the best of any other article."""


def is_factual(question: str) -> bool:
    """Otherwise it asks what to do, or only describes a fault, which comes to the same."""
    return bool(_ASKS_A_FACT.search(question)) and not _ASKS_WHAT_TO_DO.search(question)


def asks_for_a_list(question: str) -> bool:
    return bool(_ASKS_FOR_A_LIST.match(question))


def asks_yes_or_no(question: str) -> bool:
    return bool(_ASKS_YES_OR_NO.match(question))


def asks_only_for_the_record(question: str) -> bool:
    return set(terms(RECORD_NUMBER.sub("", question))) <= _ABOUT_THE_ARTICLE


def missing_names(question: str, article: Article) -> list[str]:
    """Such as "Linux", asked of an article about Windows."""
    known = {term for passage in article.passages for term in terms(passage.wording)}
    names = [] if question.istitle() or question.isupper() else _NAME.findall(question)
    return [name for name in dict.fromkeys(names) if not known.issuperset(terms(name))]


def judge(question: str, best: Candidate, models: Models) -> Answerability:
    if is_factual(question):
        is_clear = _states_the_fact(question, best, models)
    else:
        is_clear = _covers_the_task(question, best.hit, models)
    if is_clear:
        return Answerability.CLEAR
    is_related = max(best.hit.relevance, best.line_relevance) > UNRELATED
    return Answerability.POSSIBLE if is_related else Answerability.NONE


def _states_the_fact(question: str, best: Candidate, models: Models) -> bool:
    rank = (best.hit.relevance + best.line_relevance) / 2
    if models.profile.judges_coverage:  # So the reader model is not downloaded.
        return rank >= CLEAR_BY_RANK
    texts = [without_link_targets(text) for text in (best.hit.passage.wording, best.line)]
    in_passage, in_line = models.answer_margins(question, texts)
    score = rank + 0.7 * in_passage + 0.3 * in_line + min(best.lead, MAX_LEAD)
    return score - MISSING_NAME * bool(missing_names(question, best.hit.article)) >= CLEAR_FACT


def _covers_the_task(question: str, hit: Hit, models: Models) -> bool:
    """Callers rarely use an article's words, which vectors forgive better than the reranker."""
    if hit.relevance >= -UNRELATED:
        return True
    texts = [question, hit.article.title, without_link_targets(hit.passage.wording)]
    asked, *about = np.array(models.embeddings().embed_documents(list(filter(None, texts))))
    similarity = float(np.mean([asked @ each for each in about]))
    return similarity + COSINE_PER_LOGIT * hit.relevance >= CLEAR_TASK
