"""One person's saved report: pinned replies, computed again on fresh data."""

from dataclasses import dataclass

from services.analysis.events import AnalysisReply
from services.analysis.reports.overview import Overview, overview
from services.analysis.service import Analysis
from services.control import BackgroundJob, check_stop, emit
from services.desk import Desk
from services.errors import DeskhandError
from services.events import Progress
from services.store.report_pins import ReportPins


@dataclass(frozen=True)
class Report:
    overview: Overview | None
    overview_scope: str
    """The data and groups that are chosen now. A pin keeps those that it was asked of."""
    replies: dict[str, AnalysisReply]
    """By pin. One that can no longer be computed is not `answered`, and says why."""
    scopes: dict[str, str]
    """By pin, for those whose data is still there."""
    title: str = "Service desk report"

    @classmethod
    def of_one(cls, reply: AnalysisReply) -> "Report":
        """A reply with its sections, as it is shown."""
        return cls(None, "", {"": reply}, {}, reply.title)


class Reports:
    def __init__(self, desk: Desk) -> None:
        self._analysis = desk.service(Analysis)
        self._pins = ReportPins(desk.database, desk.owner)
        self.latest: Report | None = None
        self.job = BackgroundJob("report", self.run)

    @property
    def pinned(self) -> list[str]:
        return list(self._pins.recipes())

    def pin(self, pin_id: str, reply: AnalysisReply, question: str) -> None:
        """Only how to compute it is kept, so an old number can never be shown as a fresh one."""
        recipe = AnalysisReply(
            sentence="",
            title=reply.title or question,
            code="" if reply.plan else reply.code,
            answer_run=reply.answer_run,
            earlier_questions=reply.earlier_questions,
            plan=reply.plan,
            scope=reply.scope,
        )
        self._pins.add(pin_id, recipe.model_dump_json())

    def unpin(self, pin_id: str) -> None:
        self._pins.remove(pin_id)

    def run(self) -> Report:
        self.latest = None
        scope, recipes = self._analysis.chosen_scope, self._pins.recipes()
        recipe_of = {key: AnalysisReply.model_validate_json(text) for key, text in recipes.items()}
        if not all(each.source for each in (scope, *(r.scope for r in recipe_of.values()))):
            self._analysis.sources.live.expire()
        dataset = self._analysis.sources.dataset(scope.source)
        replies, scopes = {}, {}
        for done, (pin_id, recipe) in enumerate(recipe_of.items()):
            check_stop()
            emit(Progress(label=recipe.title, done=done, total=len(recipes)))
            try:
                reply = self._analysis.rerun(recipe)
                scopes[pin_id] = self._analysis.coverage(reply if reply.plan else recipe)
            except DeskhandError as error:
                reply = AnalysisReply(sentence=str(error), answered=False)
            replies[pin_id] = reply.model_copy(update={"title": reply.title or recipe.title})
        groups = f"Groups: {', '.join(scope.groups)}." if scope.groups else "All groups."
        chosen = f"From {dataset.basis}. {groups}"
        self.latest = Report(overview(dataset, scope), chosen, replies, scopes)
        return self.latest
