"""`deskhand analyze`: a question about the incidents, or about the rows of an export file."""

import argparse
from pathlib import Path

import pandas as pd

from commands.replies import Reply, add_text_argument, reply_to_each, run_turn
from services.analysis.events import AnalysisReply
from services.analysis.frames import table_rows
from services.analysis.plan import Scope
from services.analysis.service import Analysis
from services.desk import Desk
from services.errors import DeskhandError
from services.exports.errors import DATE_ORDERS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--file", type=Path, help="a CSV, XLSX, JSON or XML export to read instead")
    parser.add_argument(
        "--date-order", choices=DATE_ORDERS, help="how to read a file's dates, such as 03/04/2026"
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
    add_text_argument(parser)


def run(args: argparse.Namespace, desk: Desk) -> int:
    if args.date_order and not args.file:
        raise DeskhandError("--date-order is for files.", "Give --file too, or leave it out.")
    analysis = desk.service(Analysis)
    source = analysis.sources.open_file(args.file, args.date_order) if args.file else ""
    if not args.file:
        desk.snapshot.sync()  # A command has no Refresh button, and may follow a change at once.

    def answer(question: str) -> Reply:
        events = analysis.answer(question, scope=Scope(source=source), use_code=args.code)
        reply = run_turn(question, events).last(AnalysisReply)
        assert reply
        table = analysis.full_table(reply)
        data = {
            "answer": reply.sentence,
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
        }
        return Reply("" if args.json else _as_text(reply, table), data)

    return reply_to_each(args, answer)


def _as_text(reply: AnalysisReply, table: pd.DataFrame) -> str:
    if not reply.answered:
        return reply.sentence
    rows = table.to_string(index=False, na_rep="-", float_format="{:,.2f}".format)
    facts = [*reply.reading, *reply.notes, f"Used {reply.rows_used:,} of {reply.basis}."]
    return "\n\n".join([reply.sentence, *[rows] * (table.size > 1), "\n".join(facts)])
