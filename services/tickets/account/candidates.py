"""For each topic, the few passages of a ticket that are likely to speak of it."""

import re
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from services.search.keywords import KeywordIndex
from services.tickets.account.model import Kind, Passage
from services.tickets.account.roles import ABOUT_THE_FAULT, Scores, role_classifier

POSSIBLE = 0.05
MAY_BE_TRIED = 0.15
LIKELY = 0.4
SURE = 0.85
NEAR_THE_BEST = 0.15
"""A passage is shown beside the best one if it has this share of its score."""
MAX_SHOWN = 3
STORY_CHARACTERS = 3600
"""A small model loses its way in more, and takes long over it."""
NEWEST_NOTES, MAX_UNTOLD = 3, 4
LONG_JOURNAL = 20
TITLE_WEIGHT, PAPERWORK_THRESHOLD = 3.0, -0.8
LENGTH_WEIGHT = 0.25
"""The longer a journal, the likelier each of its entries is to be paperwork."""
MAX_TECHNICAL = 6
FIX_IS_PLAIN, MAX_BY_PLACE, PLACE_WEIGHT = 0.5, 4, 3.0
NOTES_SINCE_A_STALE_GUESS = 3

_JOURNAL: tuple[Kind, ...] = ("note", "caller", "desk")


class Candidates:
    """Passages go by their place in `passages`, and every list is in order of time."""

    def __init__(
        self,
        passages: Sequence[Passage],
        title_similarity: Callable[[list[str]], Scores] | None = None,
        is_relayed: Callable[[str], bool] = bool,
    ) -> None:
        """`title_similarity` gives each text's cosine to the ticket's title, and `is_relayed` says
        whether a note's question is the caller's."""
        self._is_relayed = is_relayed
        self.passages = passages
        journal = self.of_kind(*_JOURNAL)
        self.scores = self._scored(journal)
        self.is_long = len(journal) > LONG_JOURNAL
        self._paperwork = np.full(len(passages), PAPERWORK_THRESHOLD - 1)
        if self.is_long and title_similarity:
            # Among a hundred lines of paperwork, some sound like a fix or like bad news.
            entries = [passages[at] for at in journal]
            alike = title_similarity([each.text for each in entries])
            self._paperwork[journal] = role_classifier().paperwork(entries) - TITLE_WEIGHT * alike
            self._paperwork[journal] += LENGTH_WEIGHT * np.log(len(journal) / LONG_JOURNAL)
            story = self._scored(
                [at for at in journal if self._paperwork[at] < PAPERWORK_THRESHOLD]
            )
            self.scores |= {role: story[role] for role in ABOUT_THE_FAULT}
        # A suspicion or a repair that was put to the test and failed is a dead end.
        self.scores["suspicion"] *= 1 - self.scores["tried"]
        for role in ("suspicion", "next_step"):
            self.scores[role][: self._last_complaint_with_work_since()] = 0
        self.scores["fix"] *= 1 - self.scores["tried"] ** 2
        self.scores["any_cause"] = np.minimum(self.scores["cause"] + self.scores["suspicion"], 1)

    def _scored(self, places: list[int]) -> dict[str, Scores]:
        scores = {}
        for role, found in role_classifier().scores([self.passages[at] for at in places]).items():
            scores[role] = np.zeros(len(self.passages))
            scores[role][places] = found
        return scores

    def _last_complaint_with_work_since(self) -> int:
        """A guess or a plan from before it has been overtaken, though no note may say so."""
        notes = self.of_kind("note")[-NOTES_SINCE_A_STALE_GUESS:]
        before = notes[0] if len(notes) == NOTES_SINCE_A_STALE_GUESS else 0
        complaints = (at for at in self.of_kind("caller") if self.scores["persists"][at] >= SURE)
        return max((at for at in complaints if at < before), default=0)

    def fixes(self) -> list[int]:
        """Where no note sounds plainly like a fix, its place counts too.

        A fix comes after the cause, often just after, and no dead end or bad news follows it.
        """
        scores, by_words = self.scores, self.best("fix")
        if self.top_score("fix") >= FIX_IS_PLAIN or not (by_words or self.best("works", LIKELY)):
            return by_words
        setbacks = np.maximum(scores["persists"], scores["tried"]) ** 4
        worst_later = np.append(np.maximum.accumulate(setbacks[::-1])[::-1][1:], 0)
        after_cause = np.maximum.accumulate(scores["cause"]) + np.append(0, scores["cause"][:-1])
        weight = np.log(scores["fix"] + 1e-4) + PLACE_WEIGHT * (after_cause - worst_later)
        weight[self.of_kind("caller")] -= PLACE_WEIGHT
        return sorted(sorted(self.of_kind(*_JOURNAL), key=lambda at: -weight[at])[:MAX_BY_PLACE])

    def technical(self) -> list[int]:
        """The notes that are least like paperwork, or likeliest to be the fix."""
        notes = [at for at in self.of_kind("note") if self._paperwork[at] < PAPERWORK_THRESHOLD]
        failed = self.scores["tried"] * (1 - self.scores["works"])
        notes = [at for at in notes if failed[at] < SURE]
        weight = 2 * self.scores["fix"] - self._paperwork
        return sorted(sorted(notes, key=lambda at: -weight[at])[:MAX_TECHNICAL])

    def of_kind(self, *kinds: Kind) -> list[int]:
        return [at for at, passage in enumerate(self.passages) if passage.kind in kinds]

    def best(self, role: str, threshold: float = POSSIBLE, limit: int = MAX_SHOWN) -> list[int]:
        scores = self.scores[role]
        threshold = max(threshold, NEAR_THE_BEST * scores.max(initial=0))
        distinct = {
            _shape(self.passages[at].text): int(at)
            for at in np.argsort(scores)
            if scores[at] >= threshold
        }
        return sorted(sorted(distinct.values(), key=lambda at: -scores[at])[:limit])

    def story(self) -> list[int]:
        """The whole ticket, or of a long one the passages that are likeliest to have a role."""
        roles = ("any_cause", "fix", "workaround", "works", "persists", "next_step")
        weight = np.max([self.scores[role] for role in roles], axis=0)
        weight[[*self.problem(), *self.question(), *self.of_kind("resolution")]] = 1
        weight[-NEWEST_NOTES:] += LIKELY
        kept: dict[str, int] = {}
        size = 0
        for at in np.argsort(-weight, kind="stable").tolist():
            text = self.passages[at].text
            if self._paperwork[at] >= PAPERWORK_THRESHOLD and weight[at] < LIKELY:
                continue
            if _shape(text) not in kept and size + len(text) <= STORY_CHARACTERS:
                kept[_shape(text)], size = at, size + len(text)
        return sorted(kept.values())

    def without_dead_ends(self, places: list[int]) -> list[int]:
        """Shown a guess that was ruled out, a small model works it into the cause."""
        tried, cause = self.scores["tried"], self.scores["any_cause"]
        return [at for at in places if tried[at] < max(MAY_BE_TRIED, cause[at])]

    def top_score(self, role: str) -> float:
        return float(self.scores[role].max(initial=0))

    def persists_at_last(self) -> bool:
        """Whether the last word after the likeliest fix is that the fault is still there."""
        return self.last_setback() > 0

    def last_setback(self) -> float:
        """How sure that is, or 0."""
        works, persists = self.scores["works"], self.scores["persists"]
        since = min(self.best("fix", limit=1), default=0)
        # Chasing sounds a little like bad news, and a long journal has much of it.
        thresholds = [LIKELY if each.kind == "caller" else SURE for each in self.passages]
        later = range(since + 1, len(works))
        news = [at for at in later if works[at] >= LIKELY or persists[at] >= thresholds[at]]
        return max((persists[at] for at in news[-1:] if persists[at] > works[at]), default=0.0)

    def problem(self) -> list[int]:
        """Of a long description, such as a pasted thread, its start and the part most like that."""
        described = self.of_kind("description")
        if len(described) < 2:
            return described
        index = KeywordIndex.of(passage.text for passage in self.passages)
        cosines = index.cosines(self.passages[0].text)
        return [described[0], max(described[1:], key=lambda at: cosines[at])]

    def tried(self) -> list[int]:
        others = np.maximum(self.scores["fix"], self.scores["workaround"])
        if not self.persists_at_last():  # What follows a fix that held is mostly its test.
            since = min(self.best("fix", LIKELY / 2, limit=1), default=len(others))
            others[since:] = np.maximum(others[since:], 0.7)
        return [
            at for at, it in enumerate(self.scores["tried"]) if it >= max(MAY_BE_TRIED, others[at])
        ]

    def next_steps(self, limit: int = MAX_SHOWN) -> list[int]:
        """What was planned before the fix is mostly done, or has become needless."""
        fixed = [] if self.persists_at_last() else self.best("fix", LIKELY, limit=1)
        return [at for at in self.best("next_step", LIKELY, limit) if at >= min(fixed, default=0)]

    def question(self) -> list[int]:
        """The caller's last message, or a later note that passes on a question of theirs."""
        own = self.of_kind("caller")
        later = [at for at in self.of_kind("note") if at > max(own, default=-1)]
        asking = (at for at in reversed(later) if self._is_question(at))
        relayed = [*islice((at for at in asking if self._is_relayed(self.passages[at].text)), 1)]
        if not (own or relayed):
            return []
        last = max(own + relayed)
        if last in relayed:
            return [last]
        start = last
        while start - 1 in own:
            start -= 1
        return sorted(
            sorted(range(start, last + 1), key=lambda at: -self.scores["question"][at])[:2]
        )

    def open_question(self) -> list[int]:
        """Nothing, if the desk has written to the caller since."""
        answered = max(self.of_kind("desk"), default=-1)
        return [at for at in self.question() if at > answered]

    def news(self) -> list[int]:
        """The newest notes since the desk last wrote to the caller."""
        told = max(self.of_kind("desk"), default=-1)
        return [at for at in self.of_kind("note", "resolution") if at > told][-NEWEST_NOTES:]

    def untold(self) -> list[int]:
        """The last notes, from the likeliest fix or cause on."""
        since = max([0, *self.best("fix", LIKELY, limit=1), *self.best("cause", LIKELY, limit=1)])
        notes = [at for at in self.of_kind("note") if at >= since]
        return [at for at in notes if self.scores["cause"][at] < SURE][-MAX_UNTOLD:]

    def _is_question(self, at: int) -> bool:
        is_last_word = at >= len(self.passages) - 2 and "?" in self.passages[at].text
        if self._paperwork[at] >= PAPERWORK_THRESHOLD and not is_last_word:
            return False
        return bool(self.scores["question"][at] >= (POSSIBLE if is_last_word else LIKELY))


def _shape(text: str) -> str:
    """Passages that differ only in their figures, such as alerts, count once."""
    return re.sub(r"\d+", "", text)
