"""What the knowledge base lacks: declined and badly answered questions, grouped by topic."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from services.desk import Desk
from services.knowledge.errors import KnowledgeError
from services.store.feedback import Feedback, Remark

SAME_TOPIC = 0.55
MAX_REMARKS = 2000


@dataclass(frozen=True)
class Gap:
    topic: str
    """The question that is most like the others."""
    questions: list[str]
    declined: int
    unhelpful: int
    helpful: int
    last_asked: datetime


class Gaps:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._vectors: dict[str, list[float]] = {}

    def by_topic(self) -> list[Gap]:
        """The most asked first."""
        desk = self._desk
        if not desk.is_admin:
            raise KnowledgeError("Only admins can see the knowledge gaps.", "Ask an admin.")
        remarks = Feedback(desk.database, desk.servicenow.key, desk.owner).of_everyone(MAX_REMARKS)
        if all(remark.signal == "helpful" for remark in remarks):
            return []
        new = sorted({remark.question for remark in remarks} - set(self._vectors))
        self._vectors |= zip(new, desk.models.embeddings().embed_documents(new), strict=True)
        vectors = np.array([self._vectors[remark.question] for remark in remarks])
        alike = vectors @ vectors.T >= SAME_TOPIC
        is_gap = np.array([remark.signal != "helpful" for remark in remarks])
        waiting = np.ones(len(remarks), dtype=np.bool_)
        gaps = []
        for centre in np.argsort(-alike[:, is_gap].sum(axis=1), kind="stable"):
            if waiting[centre] and is_gap[centre]:
                members = np.flatnonzero(alike[centre] & waiting)
                waiting[members] = False
                gaps.append(_gap(remarks[centre].question, [remarks[at] for at in members]))
        return sorted(gaps, key=lambda gap: -(gap.declined + gap.unhelpful))


def _gap(topic: str, remarks: list[Remark]) -> Gap:
    counts = Counter(remark.signal for remark in remarks)
    questions = list(dict.fromkeys(each.question for each in remarks if each.signal != "helpful"))
    last = max(remark.at for remark in remarks)
    return Gap(topic, questions, counts["declined"], counts["unhelpful"], counts["helpful"], last)
