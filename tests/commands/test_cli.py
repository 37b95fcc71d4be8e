"""What all commands share, and those that look after the installation."""

import pytest

from tests.support.app import free_port


def test_sync_reports_both_tables_and_its_progress_goes_to_standard_error(cli):
    outcome = cli("sync", "--json")
    incidents, articles = outcome.objects
    assert (outcome.code, incidents["table"], articles["table"]) == (0, "incident", "kb_knowledge")
    assert incidents["rows"] > 1900
    assert "incidents" in outcome.err
    assert cli("sync", "--json").objects[1]["embedded"] == 0


def test_a_bad_line_keeps_its_place_among_the_replies(cli):
    outcome = cli("search", "--json", stdin=f"VPN error 809\n\n{'x' * 60_000}\npaper jam\n")
    assert [list(each) for each in outcome.objects] == [["results"], ["error"], ["results"]]
    assert outcome.code == 1


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"SERVICENOW_INSTANCE_PASSWORD": "wrong"}, "SERVICENOW_INSTANCE_PASSWORD"),
        ({"SERVICENOW_INSTANCE_PASSWORD": ""}, "SERVICENOW_INSTANCE_PASSWORD is missing"),
        ({"SERVICENOW_INSTANCE_URL": f"http://127.0.0.1:{free_port()}"}, "SERVICENOW_INSTANCE_URL"),
        ({"DESKHAND_DATABASE_URL": "mysql://ann:hunter2@db/x"}, "not a PostgreSQL URL"),
    ],
    ids=["wrong password", "half filled", "unreachable", "database"],
)
def test_a_failure_names_what_to_fix(cli, settings, named):
    outcome = cli("records", **settings)
    assert (outcome.code, outcome.out) == (1, "")
    assert named in outcome.err
    assert "hunter2" not in outcome.err


def test_doctor_checks_connection_rights_model_and_sandbox(cli, demo):
    demo.policy.denied_tables.add("incident")
    outcome = cli("doctor", "--json")
    failed = [check for check in outcome.objects if check["status"] == "failed"]
    assert {"ServiceNow", "Sign-in", "Sandbox"} <= {check["name"] for check in outcome.objects}
    assert (outcome.code, len(failed)) == (1, 1)
    assert "read access to incident" in failed[0]["fix"]


def test_the_app_refuses_other_addresses_without_sign_in(cli):
    outcome = cli("--address", "0.0.0.0")
    assert outcome.code == 1
    assert "DESKHAND_SIGN_IN" in outcome.err
