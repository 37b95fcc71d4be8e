"""Triage for one person."""

from services.agent.triage.results import Guess, SimilarIncident, Suggestion
from services.control import BackgroundJob
from services.desk import Desk
from services.errors import DeskhandError
from services.events import Progress
from services.knowledge.search.keywords import KeywordIndex


class Triage:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._job = BackgroundJob("triage", self._learn)
        self._index: tuple[list[str], KeywordIndex] | None = None

    def start(self) -> None:
        """Begin learning in the background, if it is due. Returns at once."""
        if not self.ready:
            self._job.start()

    @property
    def ready(self) -> bool:
        """Once true, `similar` and `suggest` never wait for a sync or for indexing."""
        return self._index is not None

    @property
    def progress(self) -> Progress | None:
        return self._job.progress

    @property
    def error(self) -> DeskhandError | None:
        return self._job.error

    def similar(self, text: str, k: int = 5, exclude: str | None = None) -> list[SimilarIncident]:
        """Best first. `exclude` is the number or sys_id of the incident being compared."""
        self.start()
        self._job.wait()
        assert self._index is not None
        ids, keywords = self._index
        scores = {ids[row]: score for row, score in keywords.search(text, k + 5).items()}
        servicenow = self._desk.servicenow
        return [
            SimilarIncident(
                number=each.number,
                title=each.title,
                url=servicenow.link("incident", each.sys_id),
                sys_id=each.sys_id,
                state=each.label("state"),
                active=each.flag("active"),
                group=each.label("assignment_group"),
                category=each.label("category"),
                resolution=each.value("close_notes"),
                score=scores[each.sys_id] / max(scores.values()),
                likely_duplicate=False,
            )
            for each in servicenow.get_many("incident", scores)
            if exclude not in (each.number, each.sys_id)
        ][:k]

    def suggest(self, text: str, exclude: str | None = None) -> Suggestion:
        """A group and a category for an incident with this text."""
        found = tuple(self.similar(text, 1, exclude))
        if not found:
            return Suggestion(None, None, "No incident resembles this one.")
        guesses = (Guess(value, None, found) for value in (found[0].group, found[0].category))
        return Suggestion(next(guesses), next(guesses), "From the most similar incident.")

    def _learn(self) -> None:
        frame = self._desk.snapshot.frame()
        texts = frame["short_description"].fillna("") + "\n" + frame["description"].fillna("")
        self._index = list(frame["sys_id"]), KeywordIndex.of(texts)
