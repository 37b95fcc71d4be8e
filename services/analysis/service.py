"""Analyze: from a question to a reply, by the checked plan or by the code agent."""

from collections.abc import Generator, Iterator, Sequence

import pandas as pd

from services.analysis import wording
from services.analysis.code_agent.notebook import Notebook
from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError, Unclear
from services.analysis.events import AnalysisReply
from services.analysis.examples import ready_made_plan
from services.analysis.follow_ups import starting_point
from services.analysis.history import History, MissingHistory
from services.analysis.insights.answering import answer_plan, tickets_behind, whole_table
from services.analysis.insights.offers import offers
from services.analysis.measures.dated import plain_plan
from services.analysis.plan import EVERYTHING, Plan, Scope
from services.analysis.questions import Unsure, read_question
from services.analysis.sandbox.service import Sandbox
from services.analysis.sandbox.session import WorkerEnded
from services.analysis.scope import (
    check_for_code,
    has_all_in_scope,
    narrowed,
    scope_filters,
    with_scope,
)
from services.analysis.sources import DataSources
from services.analysis.ticket_data import TicketData
from services.desk import Desk
from services.errors import DeskhandError
from services.events import Event, Notice, Step, Turn
from services.models.errors import ModelError
from services.text.periods import BadPeriod


class Analysis:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.sources = DataSources(desk)

    @property
    def chosen_scope(self) -> Scope:
        scope = Scope(**{name: v for name, v in self.sources.saved if name in Scope.model_fields})
        known = ["", *(upload.id for upload in self.sources.uploads.all())]
        return scope if scope.source in known else EVERYTHING

    def choose_scope(self, scope: Scope) -> None:
        self.sources.save(**dict(scope))

    @property
    def why_no_code(self) -> str:
        """Why the code agent is off here. Empty when it can run, or is still being checked."""
        return self._sandbox.why_off(wait=False)

    @property
    def _sandbox(self) -> Sandbox:
        return self._desk.installation.service(Sandbox)

    @property
    def prefers_code(self) -> bool:
        return self._desk.models.profile.writes_code and not self.why_no_code

    def answer(
        self,
        question: str,
        history: Sequence[Turn] = (),
        *,
        scope: Scope = EVERYTHING,
        use_code: bool | None = None,
    ) -> Iterator[Event]:
        """Ends in an `AnalysisReply`. Unless `use_code` says, the model's size picks the path.

        During a first sync, it waits for the incidents that the question needs, and for no others.
        """
        data = self._data(scope)
        while True:
            try:
                reply = yield from self._reply(question, history, data, scope, use_code)
            except MissingHistory as missing:
                if missing.will_come:
                    # It is read again then, as the older incidents may bring a name that it uses.
                    data = self._data(scope, missing)
                    continue
                reply = AnalysisReply(sentence=str(missing), answered=False)
            yield _placed(reply, data, scope)
            return

    def run(self, plan: Plan, scope: Scope = EVERYTHING) -> AnalysisReply:
        """A plan on fresh data, with no chat model. Only the scope's source is used."""
        data = self._data(scope)
        while True:
            try:
                return _placed(answer_plan(plan, data), data, scope)
            except MissingHistory as missing:
                if not missing.will_come:
                    return _placed(
                        AnalysisReply(sentence=str(missing), answered=False), data, scope
                    )
                data = self._data(scope, missing)

    def rerun(self, reply: AnalysisReply) -> AnalysisReply:
        """A reply's plan or code on fresh data, with no chat model.

        It raises `MissingHistory` rather than wait, so that one pin holds up no other.
        """
        data = self._data(reply.scope)
        again = answer_plan(reply.plan, data) if reply.plan else self._run_code_again(reply, data)
        return _placed(again, data, reply.scope)

    def coverage(self, reply: AnalysisReply) -> str:
        """Which data a reply rests on, and which of its rows, with the dates as they are today."""
        plan, data = reply.plan, self._data_of(reply)
        if not plan:
            rows = [_given(reply.scope, data.main)]
        elif plan.is_one_result:
            rows = wording.coverage(*self.editable(reply))
        else:  # Its sentence names the periods.
            rows = wording.coverage(Plan(filters=plan.filters), data.dataset_for(plan))
        return " ".join([f"Data: {self.sources.name_of(reply.scope.source)}.", *rows])

    def editable(self, reply: AnalysisReply) -> tuple[Plan, Dataset]:
        """The plain plan behind a reply with one result, and the table that it is about."""
        assert reply.plan
        dataset = self._data_of(reply).dataset_for(reply.plan)
        return starting_point(reply.plan, dataset), dataset

    def full_table(self, reply: AnalysisReply) -> pd.DataFrame:
        """A long table is computed again, on the data as it is now."""
        if not reply.rows_left_out:
            return pd.DataFrame(reply.table)
        if reply.plan:
            return whole_table(reply.plan, self._data_of(reply))
        again = self._run_code_again(reply, self._data_of(reply))
        if not again.answered:
            raise DeskhandError(again.sentence)
        return pd.DataFrame(again.table)

    def tickets(self, reply: AnalysisReply, labels: Sequence[str]) -> AnalysisReply:
        """The tickets behind the row of `reply` that has these labels."""
        if not reply.plan:
            raise PlanError("Only a reply with a plan can list its tickets.")
        return tickets_behind(reply.plan, labels, self._data_of(reply))

    def _data_of(self, reply: AnalysisReply) -> TicketData:
        return self.sources.data(reply.scope.source, fresh=False)

    def _data(self, scope: Scope, missing: MissingHistory | None = None) -> TicketData:
        if missing:
            self.sources.live.wait_for(missing)
        data = self.sources.data(scope.source)
        if data.main.frame.empty and not data.main.history:
            raise DeskhandError(
                "There are no incidents that this account can read.",
                "Check its roles in ServiceNow, or upload an export file.",
            )
        return data

    def _reply(
        self,
        question: str,
        history: Sequence[Turn],
        data: TicketData,
        scope: Scope,
        use_code: bool | None,
    ) -> Generator[Event, None, AnalysisReply]:
        known = ready_made_plan(question, data)
        if use_code is None and not known:
            use_code = self.prefers_code and not self._sandbox.why_off(wait=True)
        try:
            if known:
                reply = answer_plan(with_scope(known, scope, data.dataset_for(known)), data)
            elif use_code:
                reply = self._by_code(question, history, data, scope)
            elif self._desk.models.profile.calls_tools:
                reply = yield from self._by_written_plan(question, history, data, scope)
            else:
                reply = yield from self._by_read_plan(question, history, data, scope)
        except (Unclear, PlanError, BadPeriod, WorkerEnded) as problem:
            choices = problem.offers if isinstance(problem, Unsure) else []
            reply = AnalysisReply(sentence=str(problem), answered=False, offers=choices)
        if data.main.history and not reply.answered:  # What it missed may be in an older incident.
            return _with_caveat(reply, data.main.history)
        return reply

    def _by_written_plan(
        self, question: str, history: Sequence[Turn], data: TicketData, scope: Scope
    ) -> Generator[Event, None, AnalysisReply]:
        """The classifiers need no chat model, so they stand in for one that fails."""
        from services.analysis.code_agent.plan_agent import answer_by_plan  # Slow to load.

        try:
            if reply := answer_by_plan(self._desk.models, question, history, data, scope):
                return reply
            cause = "The model wrote no plan."
        except ModelError as error:
            cause = error.cause
        yield Notice(text=f"{cause} The question was read without it.")
        return (yield from self._by_read_plan(question, history, data, scope))

    def _by_read_plan(
        self, question: str, history: Sequence[Turn], data: TicketData, scope: Scope
    ) -> Generator[Event, None, AnalysisReply]:
        step = Step(title="Reading the question", input=question)
        yield step
        try:
            read = read_question(question, data, history, scope)
            dataset = data.dataset_for(read.plan)
            yield step.done("\n".join(wording.reading(plain_plan(read.plan, dataset), dataset)))
            reply = answer_plan(read.plan, data)
        except (Unclear, PlanError, BadPeriod, MissingHistory) as problem:
            yield step.done(problem.cause)
            raise
        notes = [*read.remarks, *reply.notes]
        return reply.model_copy(update={"notes": notes, "offers": read.other_readings})

    def _by_code(
        self, question: str, history: Sequence[Turn], data: TicketData, scope: Scope
    ) -> AnalysisReply:
        from services.analysis.code_agent.agent import EARLIER_REPLIES, CodeAgent  # Slow to load.

        rows = narrowed(data.main, scope)
        earlier = [turn.request for turn in history[-EARLIER_REPLIES:]]
        with self._sandbox.session(rows.frame) as session:
            notebook = Notebook(rows, session, question, earlier, data.read_table)
            reply = CodeAgent(self._desk.models, notebook, data, scope).answer(history)
        return _with_caveat(reply, rows.history) if reply.answered and notebook.runs else reply

    def _run_code_again(self, reply: AnalysisReply, data: TicketData) -> AnalysisReply:
        rows = narrowed(data.main, reply.scope)
        check_for_code(rows, reply.scope)
        with self._sandbox.session(rows.frame) as session:
            question = reply.question or reply.title
            notebook = Notebook(rows, session, question, reply.earlier_questions, data.read_table)
            return _with_caveat(notebook.replay(reply.code, reply.answer_run), rows.history)


def _with_caveat(reply: AnalysisReply, history: History | None) -> AnalysisReply:
    told = {"sentence": f"{reply.sentence}\n{history.caveat}"} if history else {}
    return reply.model_copy(update=told)


def _placed(reply: AnalysisReply, data: TicketData, scope: Scope) -> AnalysisReply:
    dataset = data.dataset_for(reply.plan) if reply.plan else data.main
    given = [_given(scope, dataset)] if reply.code and not reply.plan else []
    facts = {
        "scope": scope,
        "basis": dataset.basis,
        "rows_read": len(dataset.frame),
        "notes": list(dict.fromkeys([*reply.notes, *dataset.notes])),
        "reading": reply.reading + given,
        "offers": reply.offers + offers(reply, dataset),
        "sections": [each.model_copy(update={"scope": scope}).bounded() for each in reply.sections],
    }
    return reply.model_copy(update=facts).bounded()


def _given(scope: Scope, dataset: Dataset) -> str:
    limits = wording.conditions(scope_filters(scope, dataset), dataset)
    rows = f"the {dataset.noun}s {limits}" if limits else f"all {dataset.noun}s"
    rows += " that are copied" * (not has_all_in_scope(dataset, scope))
    return f"Rows: the code was given {rows}."
