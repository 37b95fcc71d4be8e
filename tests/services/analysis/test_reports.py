import csv
import io
from datetime import UTC, datetime

import pandas as pd
from bs4 import BeautifulSoup
from openpyxl import load_workbook

from demo.accounts import SENIOR
from services.analysis.dataset import Dataset
from services.analysis.plan import Plan, Scope
from services.analysis.reports.downloads import as_csv, as_html, as_xlsx
from services.analysis.reports.overview import overview
from services.analysis.reports.service import Reports
from services.analysis.service import Analysis
from services.servicenow.filters import OneOf
from services.text.periods import Calendar

NOW = datetime(2026, 3, 11, tzinfo=UTC)
TICKETS = [
    ("2026-01-20", None, "New", None, "Network"),
    ("2026-02-02", "2026-02-03", "Closed", "Met", "Network"),
    ("2026-02-05", "2026-03-02", "Closed", "Breached", "Network"),
    ("2026-02-20", "2026-02-21", "Closed", "Met", "Network"),
    ("2026-03-03", "2026-03-04", "Resolved", "Met", "Network"),
    ("2026-03-09", None, "New", "Running", "Hardware"),
]


def tickets():
    names = ["opened_at", "resolved_at", "state", "sla_status", "assignment_group"]
    frame = pd.DataFrame(TICKETS, columns=names)
    for name in names[:2]:
        frame[name] = pd.to_datetime(frame[name], utc=True)
    return frame


def figures(found):
    return {each.name: (each.value, each.previous) for each in found.headlines}


def test_a_running_month_is_compared_with_as_much_of_the_last():
    dataset = Dataset(tickets(), as_of=NOW, clock=lambda: NOW)
    found = overview(dataset, Scope(period=Calendar(unit="month")))

    assert found.caption == "1 Mar to 10 Mar 2026, against 1 Feb to 10 Feb 2026"
    assert figures(found) == {
        "Opened": (2, 2),
        "Backlog": (2, 2),
        "Backlog age": ((50 + 2) / 2, (22 + 6) / 2),
        "Time to resolve": ((25 * 24 + 24) / 2, 24),
        "SLA met": (50, 100),
    }
    hardware = figures(overview(dataset, Scope(period=Calendar(unit="month"), groups=["Hardware"])))
    assert (hardware["Backlog"], hardware["SLA met"]) == ((1, 0), (None, None))


def test_an_old_file_is_summed_up_at_its_end_and_not_compared_with_what_it_lacks():
    found = overview(Dataset(tickets()), Scope())
    assert found.caption.startswith("8 Feb to 9 Mar 2026. The data does not cover")
    assert figures(found)["Opened"] == (3, None)


def test_text_stays_text_in_a_spreadsheet():
    table = pd.DataFrame({"=Name": ["=1+1", "@ann", "Zoë\x07", None], "Change": [-5, 2.5, None, 0]})

    rows = list(csv.reader(io.StringIO(as_csv(table).decode("utf-8-sig"))))
    assert [row[0] for row in rows] == ["'=Name", "'=1+1", "'@ann", "Zoë\x07", ""]
    assert float(rows[1][1]) == -5

    sheet = load_workbook(io.BytesIO(as_xlsx(table))).active
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [("=1+1", "s"), (-5, "n")]
    assert (sheet["A1"].data_type, sheet["A4"].value) == ("s", "Zoë")


def test_a_pinned_reply_is_private_and_runs_again_on_fresh_data(
    make_desk, either_store, demo, model
):
    desk = make_desk(**either_store)
    plan = Plan(filters=[OneOf(field="priority", values=["1 - Critical"])], groups=["state"])
    reply = desk.service(Analysis).run(plan)
    for _ in range(2):
        desk.service(Reports).pin("turn", reply, "P1s by state")
    demo.insert(
        "incident", [{"short_description": "Down", "impact": "1", "urgency": "1", "priority": "1"}]
    )

    later = make_desk(**either_store)
    later.snapshot.sync()
    report = later.service(Reports).run()

    assert [each.rows_used for each in report.replies.values()] == [reply.rows_used + 1]
    assert not model.requests
    assert make_desk(SENIOR, **either_store).service(Reports).pinned == []


def test_the_html_file_holds_ticket_text_as_text_and_says_what_cannot_run(desk):
    analysis, reports = desk.service(Analysis), desk.service(Reports)
    markup = "</script><img src=//e.example>"
    files = [
        analysis.sources.upload("a.csv", io.BytesIO(f"number,category\nINC1,{markup}\n".encode()))
        for _ in range(2)
    ]
    for file in files:
        reports.pin(file.id, analysis.run(Plan(groups=["category"]), Scope(source=file.id)), "")
    analysis.sources.uploads.delete(files[1].id)

    page = BeautifulSoup(as_html(reports.run()), "html.parser")

    assert page.td.text == markup
    assert not page.select("[src], [href]")
    assert "That file has been removed." in page("section")[1].text
