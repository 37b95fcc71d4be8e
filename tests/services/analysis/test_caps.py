"""Tables just past each size at which Analyze works differently."""

import io

import openpyxl
import pandas as pd
import pytest

from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError, Unclear
from services.analysis.parsing.vocabulary import MAX_INDEXED_VALUES
from services.analysis.plan import Plan
from services.analysis.questions import read_question
from services.analysis.reports.downloads import as_xlsx
from services.analysis.running import run_plan
from services.analysis.ticket_data import TicketData
from services.analysis.validation import check_values
from services.servicenow.filters import OneOf


def answer(dataset, question):
    return run_plan(read_question(question, TicketData(dataset)).plan, dataset)


def names(count):
    return ["Q" + "".join("bcdfghjklm"[int(digit)] for digit in str(n)) for n in range(count)]


def test_a_caller_is_found_among_more_than_can_be_indexed():
    callers = [*names(MAX_INDEXED_VALUES), "Zoë Berry"]
    dataset = Dataset(pd.DataFrame({"caller_id": callers, "assigned_to": "Zoë Berry"}))
    for who in ("Zoe Berry", "Zoë", callers[-2]):
        assert answer(dataset, f"How many incidents did {who} raise?").rows_used == 1
    assert answer(dataset, "How many are assigned to Zoë Berry?").rows_used == len(callers)


def test_a_rare_group_among_thousands_is_counted_and_suggested():
    dataset = Dataset(pd.DataFrame({"assignment_group": names(6000) * 2 + ["Zebra Works"]}))
    assert answer(dataset, "How many are assigned to Zebra Works?").rows_used == 1

    def typed(value):
        return Plan(filters=[OneOf(field="assignment_group", values=[value])])

    assert run_plan(typed("zebra works"), dataset).rows_used == 1
    with pytest.raises(PlanError, match="nearest are: Zebra Works"):
        check_values(typed("Zebra Work"), dataset)


def test_a_column_is_judged_by_all_of_its_values_and_a_group_may_have_a_long_name():
    long = "Regional Workplace Services Second Line Support Northern Europe"
    columns = {"u_remark": [None] * 1000 + [long], "assignment_group": long}
    dataset = Dataset(pd.DataFrame(columns))
    assert dataset.field("u_remark").kind == "text"
    assert answer(dataset, f"How many are assigned to {long}?").rows_used == 1001


def test_the_time_between_any_two_of_many_dates_is_measured():
    days = ["opened_at", "resolved_at", *names(8), "approved_at", "delivered_at"]
    dataset = Dataset(
        pd.DataFrame({d: [pd.Timestamp(2026, 1, 1 + 2 * n)] for n, d in enumerate(days)})
    )
    reply = answer(dataset, "Average time from approved to delivered")
    assert reply.table == [{"Mean time from approved at to delivered at (days)": 2}]


def test_a_question_about_a_name_says_how_many_more_fit():
    dataset = Dataset(pd.DataFrame({"caller_id": [f"Kim {name}" for name in names(11)]}))
    with pytest.raises(Unclear, match="or 3 more"):
        answer(dataset, "How many did Kim raise?")


def test_a_text_that_excel_cannot_hold_says_that_it_was_cut():
    book = openpyxl.load_workbook(io.BytesIO(as_xlsx(pd.DataFrame({"Notes": ["a" * 40_000]}))))
    assert book.active["A2"].value.endswith("the CSV has it all)")
