"""The agent's loop: write code, see the result or the error, repair, and put it into words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from langchain.agents import create_agent
from langchain.agents.middleware import ModelRequest, ModelResponse, wrap_model_call
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.tools import StructuredTool, ToolException

from services.analysis import wording
from services.analysis.code_agent.evidence import Evidence
from services.analysis.code_agent.notebook import CodeFailed, Notebook, fenced_code
from services.analysis.code_agent.prompt import CANNOT, NO_RUNS_LEFT, TRY_AGAIN, system_prompt
from services.analysis.code_agent.results import ROWS_SHOWN_TO_MODEL, Result, answer_among
from services.analysis.code_agent.sentence import plain_text, sentence_from
from services.analysis.dataset import Dataset
from services.analysis.events import AnalysisReply
from services.analysis.plan import Scope
from services.analysis.plan_arguments import arguments_json
from services.analysis.plan_tool import plan_tool
from services.analysis.scope import check_for_code, scope_filters
from services.analysis.ticket_data import TicketData
from services.control import emit
from services.events import Step, Turn, new_id
from services.models.errors import EmptyReply, ModelError
from services.models.models import Models
from services.servicenow.filter_wording import first_few

REPL = "python_repl_ast"
EARLIER_REPLIES = 3
TRY_THE_PLAN = "Try other words, or switch the code agent off."
WORDS_LEFT_OUT = "The model's explanation is left out, because the results do not bear it out."

CallModel = Callable[[ModelRequest], ModelResponse]


@dataclass
class CodeAgent:
    """For one question. The notebook has those rows of `data.main` that are in `scope`."""

    models: Models
    notebook: Notebook
    data: TicketData
    scope: Scope
    _rejected: str = field(default="", init=False)
    """The words that were sent back to the model, which happens once."""

    def answer(self, history: Sequence[Turn]) -> AnalysisReply:
        """A reply with a plan means that the model chose the plan tool over code."""
        profile, is_brief = self.models.profile, not self.models.profile.writes_code
        repl = StructuredTool.from_function(
            self._run, name=REPL, handle_tool_error=True, response_format="content_and_artifact"
        )
        agent = create_agent(
            self.models.chat(),
            [repl, plan_tool(self.data, self.scope)] if profile.calls_tools else [repl],
            system_prompt=system_prompt(self.notebook.dataset, self._limits, brief=is_brief),
            middleware=[wrap_model_call(self._next_move)],
        )
        start = [*earlier_messages(history, self.dataset.now), HumanMessage(self.notebook.question)]
        # One worker runs the calls, so they must come in order.
        state = agent.invoke({"messages": [*start]}, {"max_concurrency": 1})
        return self._reply(state["messages"][len(start) :])

    @property
    def dataset(self) -> Dataset:
        return self.data.main

    @property
    def _limits(self) -> str:
        return wording.conditions(scope_filters(self.scope, self.dataset), self.dataset)

    def _run(self, query: str) -> tuple[str, Result | None]:
        """Run Python code on the DataFrame `df`. Variables are kept from one call to the next."""
        check_for_code(self.notebook.dataset, self.scope)
        step = Step(title="Running code", input=query)
        emit(step)
        try:
            told, result = self.notebook.run(query)
        except CodeFailed as failure:
            emit(step.failed(str(failure)))
            raise ToolException(str(failure)) from failure
        emit(step.done(told))
        return told, result

    def _next_move(self, request: ModelRequest, call_model: CallModel) -> AIMessage:
        runs = [message for message in request.messages if isinstance(message, ToolMessage)]
        results, profile = _results(runs), self.models.profile
        has_worked = bool(runs) and runs[-1].status == "success"
        may_run = len(runs) < profile.code_runs
        # A small model adds nothing to a result but the risk of misquoting it.
        is_done = not profile.writes_prose and has_worked and results and not self.notebook.flaw
        if is_done or not (may_run or (results and profile.writes_prose)):
            return AIMessage("")
        if not profile.calls_tools:
            request = request.override(tool_choice=REPL)

        def ask(*added: AnyMessage) -> AIMessage:
            messages = [*request.messages, *added, *[HumanMessage(NO_RUNS_LEFT)] * (not may_run)]
            try:
                reply = call_model(request.override(messages=messages)).result[-1]
            except ModelError as error:
                # Code can put a result into words.
                if added or not may_run or (has_worked and isinstance(error, EmptyReply)):
                    return AIMessage("")
                raise
            assert isinstance(reply, AIMessage)
            return reply if may_run or not reply.tool_calls else AIMessage("")

        reply = ask()
        if reply.tool_calls or reply.text.strip().startswith(CANNOT):
            return reply
        if may_run and not has_worked and (code := fenced_code(reply.text)):
            return AIMessage(
                "", tool_calls=[{"name": REPL, "args": {"query": code}, "id": new_id()}]
            )
        written = plain_text(reply.text)
        if results and not self._rejected and (objection := self._objection(written, results)):
            self._rejected = written
            return ask(reply, HumanMessage(f"{objection} {TRY_AGAIN}"))
        return reply

    def _objection(self, written: str, results: Sequence[Result]) -> str:
        questions = [*self.notebook.earlier_questions, self.notebook.question]
        context = "\n".join([*questions, self._limits, f"{self.dataset.now:%Y-%m-%d}"])
        return Evidence(results, context).objection(written)

    def _reply(self, messages: Sequence[AnyMessage]) -> AnalysisReply:
        written = plain_text(messages[-1].text)
        runs = [message for message in messages if isinstance(message, ToolMessage)]
        if written.startswith(CANNOT):
            return _declined(written)
        if not runs:
            # With no result behind it, a number in the model's words is a guess.
            has_number = any(map(str.isdigit, written))
            said = TRY_THE_PLAN if has_number or not written else f"It said: “{written}”"
            return _declined(f"The model wrote no code, so nothing was computed. {said}")
        if not (results := _results(runs)):
            return self._failure(runs[-1])
        answer = answer_among(results, written or self._rejected)
        kept = "" if self._objection(written, results) else written
        has_failed = runs[-1].status == "error" or (runs[-1].name == REPL and self.notebook.flaw)
        if has_failed and not (answer.citations(kept) or answer.labels_named(kept)):
            return self._failure(runs[-1])  # What worked before it was only a look at the data.
        reply = answer.reply or self.notebook.reply(answer)
        others = [
            f"Also computed: {each.reply.sentence if each.reply else sentence_from(each.table)}"
            for each in results
            if each is not answer and each.table is not None and not each.is_sample
        ]
        sentence = kept or reply.sentence
        if kept and reply.plan and not answer.citations(kept):
            sentence = f"{reply.sentence}\n{kept}"
        notes = [WORDS_LEFT_OUT] * bool((written or self._rejected) and not kept) + reply.notes
        return reply.model_copy(
            update={"sentence": sentence, "notes": notes, "reading": reply.reading + others}
        )

    def _failure(self, last: ToolMessage) -> AnalysisReply:
        if last.status == "error":
            error = last.text.strip().splitlines()[-1][:300]
            return _declined(f"The model's code did not work ({error}). {TRY_THE_PLAN}")
        why = f": {self.notebook.flaw.reason}" if self.notebook.flaw else ""
        return _declined(f"The model's code gave no result from the data{why}. {TRY_THE_PLAN}")


def _results(runs: Sequence[ToolMessage]) -> list[Result]:
    made = (run.artifact for run in runs if run.artifact)
    return [Result.of_plan(each) if isinstance(each, AnalysisReply) else each for each in made]


def _declined(sentence: str) -> AnalysisReply:
    return AnalysisReply(sentence=sentence, answered=False)


def earlier_messages(history: Sequence[Turn], now: datetime) -> list[AnyMessage]:
    """What a follow-up refers to."""
    messages: list[AnyMessage] = []
    for turn in history[-EARLIER_REPLIES:]:
        if (reply := turn.last(AnalysisReply)) and reply.answered:
            how = arguments_json(reply.plan, now) if reply.plan else reply.code
            if reply.plan and reply.plan.top and reply.table:
                kept = dict.fromkeys(str(next(iter(row.values()))) for row in reply.table)
                how += f"\nIt kept: {first_few(list(kept), ROWS_SHOWN_TO_MODEL)}"
            messages += [HumanMessage(turn.request), AIMessage(f"{reply.sentence}\nBy: {how}")]
    return messages
