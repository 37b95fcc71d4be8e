import pytest

from demo.faults import Fault
from evals.read_faults import run_mix
from services.servicenow.errors import CutOff
from services.servicenow.query import EVERYTHING

NEWEST = EVERYTHING.order_by("number", descending=True)


def read(servicenow, size=10):
    return [record.sys_id for record in servicenow.records("incident", fields=[], size=size)]


@pytest.mark.parametrize("hidden", [(), range(35), range(12, 55), range(25, 60), range(0, 60, 3)])
def test_short_and_wholly_hidden_pages_do_not_end_a_read(servicenow, add_incidents, hidden):
    readable = add_incidents(60, hidden)
    assert read(servicenow) == readable


def test_an_empty_table_takes_one_request(instance, servicenow):
    assert read(servicenow) == []
    assert instance.traffic.total == 1


@pytest.mark.parametrize("fault", [Fault.CUT_OFF, Fault.PARTIAL_RESULT])
def test_a_page_that_is_cut_off_is_asked_for_again_at_half_size(
    instance, servicenow, add_incidents, fault
):
    readable = add_incidents(30)
    instance.faults.add(fault, times=1, after=1)
    assert read(servicenow) == readable
    limits = [seen.params["sysparm_limit"] for seen in instance.traffic.requests()]
    assert limits[:3] == ["10", "10", "5"]


def test_a_read_that_cannot_finish_is_an_error(instance, servicenow, add_incidents):
    add_incidents(30)
    instance.faults.add(Fault.PARTIAL_RESULT, after=1)
    with pytest.raises(CutOff):
        read(servicenow)


def test_rows_that_move_up_while_hidden_ones_are_stepped_over_are_still_read(
    instance, servicenow, add_incidents
):
    readable = add_incidents(40, hidden=range(25))
    hidden = [row["sys_id"] for row in instance.rows("incident") if row["sys_id"] not in readable]

    def delete_hidden_rows(request):
        if request.params["sysparm_offset"] == "16" and hidden:
            instance.delete("incident", *hidden[:15])
            hidden.clear()

    instance.faults.before_request = delete_hidden_rows
    assert read(servicenow) == readable
    assert not hidden


@pytest.mark.parametrize("seed", range(1001, 1004))
def test_a_mix_of_faults_and_writes_loses_and_doubles_nothing(instance, tmp_path, seed):
    whole = run_mix(instance, seed, tmp_path)
    assert whole["complete read"] and whole["first sync"] and whole["refresh"]


def test_pages_and_their_total_leave_out_hidden_rows(servicenow, add_incidents):
    readable = add_incidents(30, hidden=range(10, 25))[::-1]
    pages = [servicenow.page("incident", NEWEST, limit=10, offset=start) for start in (0, 10)]
    assert [record.sys_id for page in pages for record in page.records] == readable
    assert [(page.total_text, page.has_more) for page in pages] == [("15", True), ("15", False)]


def test_a_total_past_the_counting_limit_says_so(servicenow, add_incidents):
    add_incidents(30)
    page = servicenow.page("incident", NEWEST, limit=5, count_up_to=20)
    assert (len(page.records), page.total_text, page.has_more) == (5, "more than 20", True)


def test_the_first_rows_are_found_behind_many_hidden_ones_in_few_requests(
    instance, servicenow, add_incidents
):
    readable = add_incidents(200, hidden=range(3, 200))
    found = servicenow.first("incident", NEWEST, limit=2)
    assert [record.sys_id for record in found] == readable[:0:-1]
    assert instance.traffic.total <= 5


@pytest.mark.parametrize("hidden", [(), (12,), range(1, 60, 7)])
def test_an_instance_that_caps_its_pages_loses_no_row(instance, servicenow, add_incidents, hidden):
    readable = add_incidents(60, hidden)
    instance.faults.before_request = lambda request: request.params.update(sysparm_limit="10")
    assert read(servicenow, size=1000) == readable
    assert servicenow.page("incident", NEWEST, limit=1).total == len(readable)


def test_a_few_readable_rows_are_counted_in_few_requests(instance, servicenow, add_incidents):
    add_incidents(200, hidden=range(2, 200))
    assert servicenow.page("incident", NEWEST).total == 2
    assert instance.traffic.total <= 4
