from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.exports.errors import AmbiguousDates, ExportError
from tests.support.export_files import one_column, read, records, values


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("5/19/2025 12:07 AM", "2025-05-19T00:07:00"),
        ("5/19/2025, 12:07:09\u202fp.m.", "2025-05-19T12:07:09"),
        ("19.05.25 16.45", "2025-05-19T16:45:00"),
        ("04-May-2025 4:45PM", "2025-05-04T16:45:00"),
        ("Sunday, May 4th, 2025", "2025-05-04T00:00:00"),
        ("2025/05/04 16:45 CEST", "2025-05-04T16:45:00"),
        ("2025-05-04T16:45:00.000-05:30", "2025-05-04T22:15:00+00:00"),
        ("2025-05-04T16:45:00Z", "2025-05-04T16:45:00+00:00"),
        ("45781,5", "2025-05-04T12:00:00"),
        ("05/05/2025", "2025-05-05T00:00:00"),
    ],
)
def test_a_time_is_read_in_any_usual_form(written, meant):
    assert values(one_column("Opened", written, "?", "N/A"), "opened_at") == [meant, None, None]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=4),
    st.sampled_from([("%d/%m/%Y", "day-first"), ("%m-%d-%y", "month-first"), ("%Y.%m.%d", None)]),
    st.sampled_from(["%H:%M:%S", "%I:%M:%S %p"]),
)
def test_times_are_read_right_or_asked_about(moments, form, clock):
    content = one_column("opened_at", *(m.strftime(f"{form[0]} {clock}") for m in moments))
    try:
        found = values(content, "opened_at")
    except AmbiguousDates:
        assert all(moment.day <= 12 for moment in moments)
        found = values(content, "opened_at", date_order=form[1])
    assert found == [moment.isoformat(timespec="seconds") for moment in moments]


@pytest.mark.parametrize("header", ["Opened", "u_promised"])
def test_ambiguous_dates_are_asked_about(header):
    with pytest.raises(AmbiguousDates, match="--date-order day-first") as raised:
        read(one_column(header, "04.05.2025"))
    assert raised.value.readings == {"day-first": "4 May 2025", "month-first": "5 April 2025"}


def test_one_clear_date_settles_the_other_columns():
    (row,) = records("Number,Opened,Closed\nINC0020001,04/05/2025,19/05/2025\n")
    assert row["opened_at"] == "2025-05-04T00:00:00"


def test_an_order_that_the_file_contradicts_is_refused():
    with pytest.raises(ExportError, match="not month-first: the file has 19/05/2025"):
        read(one_column("Opened", "19/05/2025"), date_order="month-first")


def test_both_orders_in_one_column_are_refused():
    with pytest.raises(ExportError, match=r"19/05/2025.*05/20/2025"):
        read(one_column("Opened", "19/05/2025", "05/20/2025"))


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("Opened", "2025-02-28", "2025-02-29"),
        ("Opened", "2025-02-28", "2025-02-28 25:00"),
        ("Opened", "2025-02-28", "########"),
        ("Reopen count", "1", "twice"),
        ("Active", "true", "perhaps"),
    ],
)
def test_a_bad_value_in_a_standard_field_is_named_with_its_line(header, good, bad):
    with pytest.raises(ExportError, match=f"“{bad}” in “{header}”, line 4"):
        read(one_column(header, good, good, bad))


def test_a_zone_does_not_move_times_that_name_none():
    content = one_column("Opened", "2025-05-04 23:30:00")
    assert values(content, "opened_at", zone=ZoneInfo("Asia/Tokyo")) == ["2025-05-04T23:30:00"]


@pytest.mark.parametrize(
    ("header", "written", "meant"),
    [
        ("calendar_stc", ["102,197", "5", ""], [102197, 5, None]),
        ("calendar_stc", ["1.200", "5"], [1200, 5]),
        ("u_cost", ["1.234,5", "0,25", "#DIV/0!"], [1234.5, 0.25, None]),
        ("u_cost", ["$1,200.50", "($3.00)", "−2"], [1200.5, -3, -2]),
        ("u_cost", ["$5", "€5"], ["$5", "€5"]),
        ("u_asset", ["00123", '="0456"', "789"], ["00123", "0456", "789"]),
        ("u_card", ["12345678901234567"], ["12345678901234567"]),
        ("u_mobile", ["+13125550100"], ["+13125550100"]),
        ("u_version", ["1.10", "1.1"], ["1.10", "1.1"]),
        ("Number of calls", ["12", "3"], [12, 3]),
        ("u_build", ["1.2.10", "1.2.11"], ["1.2.10", "1.2.11"]),
        ("u_vip", ["TRUE", "FALSCH", ""], [True, False, None]),
        ("active", ["1", "No"], [True, False]),
        ("u_team", ["N/A", "None", "?"], ["N/A", "None", None]),
        ("calendar_duration", ["1 Day 2 Minutes", "1970-01-01 01:00:00"], ["PT86520S", "PT3600S"]),
        ("resolved_at", ["", ""], [None, None]),
    ],
)
def test_values_get_their_type_and_identifiers_stay_text(header, written, meant):
    assert values(one_column(header, *written), header) == meant


def test_a_number_that_could_mean_two_things_stays_text_with_a_note():
    export = read(one_column("u_cost", "1.234", "7", delimiter=";"))
    assert export.frame["u_cost"].tolist() == ["1.234", "7"]
    assert "thousands or decimals" in export.notes[0]


def test_a_stray_word_among_numbers_is_named():
    export = read(one_column("u_cost", "1", "2", "about 3"))
    assert export.frame["u_cost"].tolist() == ["1", "2", "about 3"]
    assert "“about 3” in “u_cost”, line 4" in export.notes[0]
