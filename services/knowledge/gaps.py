"""What the knowledge base lacks: declined and badly answered questions, grouped by topic."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from services.desk import Desk
from services.knowledge.errors import KnowledgeError
from services.knowledge.shareable import keywords, shareable_words
from services.store.feedback import KEPT_DAYS, Feedback, FeedbackEntry

SAME_TOPIC = 0.55
MAX_ENTRIES = 2000
TOPIC_WORDS = 6
NO_COMMON_WORDS = "(no word in common use)"


@dataclass(frozen=True)
class Gap:
    topic: str
    questions: list[str]
    """The viewer's own. Nobody else's are given."""
    keywords: list[str]
    """Of other people's questions, the most used first."""
    declined: int
    unhelpful: int
    helpful: int
    last_asked: datetime


class Gaps:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._feedback = Feedback(desk.database, desk.servicenow.key, desk.owner)
        self._vectors: dict[str, list[float]] = {}

    def basis(self) -> str:
        total = self._feedback.count()
        cut = f" Only the newest {MAX_ENTRIES:,} of {total:,} are counted." * (total > MAX_ENTRIES)
        return f"Declined questions and thumbs of the last {KEPT_DAYS} days, by topic.{cut}"

    def by_topic(self) -> list[Gap]:
        """The most asked first."""
        desk = self._desk
        if not desk.is_admin:
            raise KnowledgeError("Only admins can see the knowledge gaps.", "Ask an admin.")
        entries = self._feedback.of_everyone(MAX_ENTRIES)
        if all(entry.signal == "helpful" for entry in entries):
            return []
        new = sorted({entry.question for entry in entries} - set(self._vectors))
        self._vectors |= zip(new, desk.models.embeddings().embed_documents(new), strict=True)
        vectors = np.array([self._vectors[entry.question] for entry in entries])
        alike = vectors @ vectors.T >= SAME_TOPIC
        is_gap = np.array([entry.signal != "helpful" for entry in entries])
        waiting = np.ones(len(entries), dtype=np.bool_)
        has_others = any(entry.owner != desk.owner for entry in entries)
        shareable = shareable_words(desk.servicenow, entries) if has_others else set()
        gaps = []
        for centre in np.argsort(-alike[:, is_gap].sum(axis=1), kind="stable"):
            if waiting[centre] and is_gap[centre]:
                members = np.flatnonzero(alike[centre] & waiting)
                waiting[members] = False
                gaps.append(self._gap([entries[at] for at in members], shareable))
        return sorted(gaps, key=lambda gap: -(gap.declined + gap.unhelpful))

    def _gap(self, entries: list[FeedbackEntry], shareable: set[str]) -> Gap:
        missed = [each for each in entries if each.signal != "helpful"]
        own = dict.fromkeys(each.question for each in missed if each.owner == self._desk.owner)
        others = (each.question for each in missed if each.owner != self._desk.owner)
        uses = Counter(word for question in others for word in keywords(question) & shareable)
        # Equals go by the alphabet, so that no sentence can be read from the order.
        commonest = sorted(uses, key=lambda word: (-uses[word], word))
        topic = next(iter(own), "") or ", ".join(commonest[:TOPIC_WORDS]) or NO_COMMON_WORDS
        counts = Counter(entry.signal for entry in entries)
        return Gap(
            topic=topic,
            questions=list(own),
            keywords=commonest,
            declined=counts["declined"],
            unhelpful=counts["unhelpful"],
            helpful=counts["helpful"],
            last_asked=max(entry.at for entry in entries),
        )
