import csv
import io
from datetime import UTC, datetime

import pandas as pd
from bs4 import BeautifulSoup
from openpyxl import load_workbook

from demo.accounts import SENIOR
from services.analysis.dataset import Dataset
from services.analysis.plan import Bucket, Measure, Plan, Scope
from services.analysis.reports.downloads import as_csv, as_html, as_xlsx
from services.analysis.reports.overview import overview
from services.analysis.reports.service import Reports
from services.analysis.service import Analysis
from services.servicenow.filters import OneOf
from services.text.periods import Calendar

NOW = datetime(2026, 3, 11, tzinfo=UTC)
FILE = b"""number,opened_at,assignment_group
INC1,2026-03-03 08:30:00,Network
INC2,2026-03-20 09:00:00,Hardware
"""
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
    analysis.sources.remove(files[1])

    page = BeautifulSoup(as_html(reports.run()), "html.parser")

    assert page.td.text == markup
    assert not page.select("[src], [href]")
    assert "That file has been removed." in page("section")[1].text


def upload(desk, content=FILE, name="march.csv"):
    return desk.service(Analysis).sources.upload(name, io.BytesIO(content))


def test_the_html_file_writes_on_slices_in_black(desk):
    analysis, reports = desk.service(Analysis), desk.service(Reports)
    pie = Plan(groups=["assignment_group"], chart="pie")
    reports.pin("pin", analysis.run(pie, Scope(source=upload(desk).id)), "")
    page = BeautifulSoup(as_html(reports.run()), "html.parser")
    assert '"insidetextfont": {"color": "black"}' in page.section.script.string


def test_each_pin_says_its_own_data_and_rows_whatever_is_chosen_now(desk):
    analysis, reports = desk.service(Analysis), desk.service(Reports)
    network = Plan(filters=[OneOf(field="assignment_group", values=["Network"])])
    reports.pin("pin", analysis.run(network, Scope(source=upload(desk).id)), "")
    analysis.choose_scope(Scope(source=upload(desk, name="april.csv").id, groups=["Hardware"]))

    page = BeautifulSoup(as_html(reports.run()), "html.parser")

    assert "Data: march.csv. Rows: incidents with assignment group Network." in page.section.text
    assert page.h1.find_next_sibling().text == "Overview"
    assert page.p.text == "From 2 incidents in april.csv. Groups: Hardware."


def test_uploading_a_removed_file_again_mends_its_pins(desk):
    analysis, reports, file = desk.service(Analysis), desk.service(Reports), upload(desk)
    reports.pin("pin", analysis.run(Plan(), Scope(source=file.id)), "")
    analysis.sources.remove(file)

    def pinned():
        report = reports.run()
        return report.replies["pin"].sentence, report.scopes.get("pin", "").partition(" Rows")[0]

    longer = FILE + b"INC3,2026-03-31 10:00:00,Network\n"
    analysis.choose_scope(Scope(source=upload(desk, longer, "other.csv").id))
    assert pinned() == ("That file has been removed. Upload march.csv again.", "")
    upload(desk, longer)
    assert pinned() == (
        "There are 3 incidents.",
        "Data: march.csv, a later upload with other content.",
    )
    upload(desk, name="march (1).csv")
    assert pinned() == ("There are 2 incidents.", "Data: march (1).csv.")


def test_dates_are_dates_in_a_spreadsheet_and_readable_in_the_report(desk):
    analysis, reports, scope = (
        desk.service(Analysis),
        desk.service(Reports),
        Scope(source=upload(desk).id),
    )
    analysis.choose_scope(scope)
    plans = [Plan(measure=Measure(kind="list"), sort="ascending")]
    plans += [Plan(bucket=Bucket(field="opened_at", unit=unit)) for unit in ("week", "month")]
    dates = []
    for place, plan in enumerate(plans):
        reply = analysis.run(plan, scope)
        reports.pin(str(place), reply, "")
        sheet = load_workbook(io.BytesIO(as_xlsx(analysis.full_table(reply)))).active
        dates += [(cell.value, cell.number_format) for cell in sheet[2] if cell.is_date]

    assert dates == [
        (datetime(2026, 3, 3, 8, 30), "d mmm yyyy hh:mm"),
        (datetime(2026, 3, 2), "d mmm yyyy"),
        (datetime(2026, 3, 1), "mmm yyyy"),
    ]
    cells = {cell.text for cell in BeautifulSoup(as_html(reports.run()), "html.parser")("td")}
    assert cells >= {"3 Mar 2026 08:30", "2 Mar 2026", "Mar 2026"}
    assert not any("2026-" in cell for cell in cells)


def test_times_keep_their_wall_clock_and_other_text_is_no_date():
    times = ["2026-03-28T23:30:00+01:00", None, "2026-03-30T09:00:00+02:00"]
    table = pd.DataFrame({"Opened": times, "Year": ["2011-12", "2012-13", "2013-14"]})
    sheet = load_workbook(io.BytesIO(as_xlsx(table))).active
    assert list(sheet.values)[1:] == [
        (datetime(2026, 3, 28, 23, 30), "2011-12"),
        (None, "2012-13"),
        (datetime(2026, 3, 30, 9), "2013-14"),
    ]
