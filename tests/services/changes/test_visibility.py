"""The change log gives a viewer no value that ServiceNow would not."""

import pytest
from streamlit.testing.v1 import AppTest

from demo.accounts import ANALYST, CALLER, SENIOR
from demo.faults import Fault
from services.changes.visibility import FIELD_HIDDEN, NEVER_MADE, RECORD_HIDDEN, visible_log
from services.errors import DeskhandError

NOTE = "Dismissal is planned"


@pytest.fixture
def log_of(make_desk):
    def read(user):
        desk = make_desk(user)
        desk.is_admin = True
        return visible_log(desk, everyone=True, limit=10)

    return read


@pytest.fixture
def noted(make_changes, number):
    changes = make_changes(SENIOR)
    card = changes.propose_update(number, {"work_notes": NOTE, "description": "Tray two"})
    changes.confirm_all([card], wait=True)
    return number


def page(desk):
    from components.shared.change_log import draw_change_log

    draw_change_log(desk)


def test_values_show_only_while_the_viewer_can_read_the_record(demo, noted, log_of):
    assert NOTE in log_of(ANALYST)[0].change
    demo.hide("incident", noted)
    [entry] = log_of(ANALYST)
    assert (entry.by, entry.change, entry.link) == (SENIOR.user_name, RECORD_HIDDEN, None)
    assert NOTE in log_of(SENIOR)[0].change
    demo.policy.denied_tables.add("incident")
    assert log_of(SENIOR)[0].change == RECORD_HIDDEN


def test_a_field_that_the_viewer_cannot_read_is_held_back(demo, noted, log_of):
    demo.update("incident", noted, {"caller_id": CALLER.sys_id})
    assert log_of(CALLER)[0].change == f"Description: Tray two; Work note: {FIELD_HIDDEN}"


def test_what_never_became_a_record_is_its_authors_alone(demo, make_changes, log_of):
    changes = make_changes(SENIOR)
    [card] = changes.overrule([changes.propose_create("incident", {"short_description": NOTE})])
    demo.policy.denied_tables.add("incident")
    assert changes.confirm_all([card], wait=True)[0].status == "failed"
    assert [(each.change, each.result) for each in log_of(ANALYST)] == [(NEVER_MADE, "Failed")]
    assert NOTE in log_of(SENIOR)[0].change


def test_nothing_is_shown_when_the_instance_cannot_be_asked(demo, noted, log_of):
    demo.faults.add(Fault.HIBERNATION)
    with pytest.raises(DeskhandError, match="hibernating"):
        log_of(ANALYST)


def test_the_table_and_so_its_download_hold_no_hidden_value(demo, noted, make_desk):
    demo.hide("incident", noted)
    desk = make_desk(ANALYST)
    desk.is_admin = True
    desk.installation.settings = desk.installation.settings.model_copy(
        update={"sign_in": "servicenow"}
    )
    table = AppTest.from_function(page, args=(desk,), default_timeout=30).run().dataframe[0].value
    assert list(table["Change"]) == [RECORD_HIDDEN]
    assert NOTE not in table.to_csv()
