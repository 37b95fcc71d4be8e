"""Whether a passage answers a question or is merely on its subject."""

import re
from enum import IntEnum

from services.knowledge.search.retriever import Hit, KnowledgeRetriever

_ASKS_WHAT_TO_DO = re.compile(
    r"\bhow (?:to|do|can|could|should|would|does (?:a|the|one|my)? ?(?:one|user|caller|customer))\b"
    r"|\bwhat (?:to|(?:should|can|do|must|could) (?:\w+ ){1,3}(?:do|try|tell|check))\b"
    r"|\b(?:steps|fix|troubleshoot|procedure|instructions|mean|means)\b|\bwhy\b|\bwhat if\b",
    re.I,
)
_ASKS_A_FACT = re.compile(
    r"\?|\b(?:what|which|who|whom|where|how (?:many|much|long|often))\b"
    r"|^(?:the|name|identify|state|specify|give|provide|when)\b",
    re.I,
)


class Answerability(IntEnum):
    NONE = 0
    POSSIBLE = 1
    CLEAR = 2


def is_factual(question: str) -> bool:
    """Otherwise it asks what to do, or only describes a fault, which comes to the same."""
    return bool(_ASKS_A_FACT.search(question)) and not _ASKS_WHAT_TO_DO.search(question)


def judge(
    question: str, hit: Hit, line: str, line_relevance: float, retriever: KnowledgeRetriever
) -> Answerability:
    score = (hit.relevance + line_relevance) / 2 - 2 if is_factual(question) else hit.relevance
    return Answerability((score > -5) + (score > 0))
