"""`deskhand analyze`: a question about the incidents, or about the rows of an export file."""

import argparse
from functools import partial

import pandas as pd

from commands.options import (
    add_file_arguments,
    add_request_arguments,
    check_file_arguments,
)
from commands.replies import Reply, TerminalChat, reply_to_each
from commands.terminal import say
from services.analysis.choices import ANSWERS
from services.analysis.events import AnalysisReply
from services.analysis.frames import table_rows
from services.analysis.plan import Scope
from services.analysis.service import Analysis
from services.desk import Desk
from services.errors import DeskhandError
from services.servicenow.filter_wording import listed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument(
        "--state",
        action="append",
        default=[],
        type=_state_meaning,
        metavar="LABEL=MEANING",
        help=f"what a state in the file means: {listed(ANSWERS, 'or')}; repeatable, and remembered",
    )
    path = parser.add_mutually_exclusive_group()
    path.add_argument(
        "--code", action="store_const", const=True, help="go straight to the code agent"
    )
    path.add_argument(
        "--plan",
        action="store_const",
        const=False,
        dest="code",
        help="use the checked plan, whatever the model",
    )
    add_request_arguments(parser, chat=True)


def run(args: argparse.Namespace, desk: Desk) -> int:
    check_file_arguments(args)
    analysis = desk.service(Analysis)
    source = analysis.sources.open_file(args.file, args.date_order) if args.file else ""
    if args.state and not args.file:
        raise DeskhandError("--state is for files.", "Give --file too, or leave it out.")
    if args.state:
        analysis.sources.explain_states(analysis.sources.dataset(source), dict(args.state))
    work = partial(analysis.answer, scope=Scope(source=source), use_code=args.code)

    def answer(question: str, chat: TerminalChat) -> Reply:
        reply = chat.send(question, work).last(AnalysisReply)
        assert reply
        table = analysis.full_table(reply)
        data = {
            "answer": reply.sentence if reply.answered else _as_text(reply, table),
            "answered": reply.answered,
            "rows_read": reply.rows_read,
            "rows_used": reply.rows_used,
            "table": table_rows(table) if reply.rows_left_out else reply.table,
            "figure": next(iter(reply.figures), None),
            "more_figures": reply.figures[1:],
            "code": reply.code,
            "reading": reply.reading,
            "notes": reply.notes,
            "basis": reply.basis,
            "plan": reply.plan.model_dump(mode="json") if reply.plan else None,
            "sections": [as_data(each) for each in reply.sections],
        }
        texts = [f"{s.title}\n{_as_text(s, analysis.full_table(s))}" for s in reply.sections]
        return Reply("" if args.json else "\n\n".join([_as_text(reply, table), *texts]), data)

    def as_data(section: AnalysisReply) -> dict[str, object]:
        table = table_rows(analysis.full_table(section))
        facts = section.model_dump(include={"title", "reading", "notes"})
        return {"answer": section.sentence, "table": table, **facts}

    if args.file:
        return reply_to_each(args, answer)
    with analysis.sources.live.syncing():
        status = reply_to_each(args, answer)
    if (extent := desk.snapshot.extent) and not extent.is_final:
        say("Older incidents are still to be copied. `deskhand sync` goes on from here.")
    return status


def _state_meaning(text: str) -> tuple[str, str]:
    label, _, means = (part.strip() for part in text.rpartition("="))
    means = means.lower().replace("canceled", "cancelled")
    if not label or means not in ANSWERS:
        raise argparse.ArgumentTypeError(f"write a state, then =, then {listed(ANSWERS, 'or')}")
    return label, means


def _as_text(reply: AnalysisReply, table: pd.DataFrame) -> str:
    if not reply.answered:
        return "\n".join([reply.sentence, *(f"- {offer.label}" for offer in reply.offers)])
    rows = table.to_string(index=False, na_rep="-", float_format=_figure)
    facts = [*reply.reading, *reply.notes, f"Used {reply.rows_used:,} of {reply.basis}."]
    return "\n\n".join([reply.sentence, *[rows] * (table.size > 1), "\n".join(facts)])


def _figure(value: float) -> str:
    return f"{value:z,.2f}".removesuffix(".00")
