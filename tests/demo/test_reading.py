import pytest
import requests

from demo.accounts import ADMIN, ANALYST, CALLER, NO_BASIC_AUTH, SENIOR
from tests.support.demo_api import Api, add


def test_each_display_mode_has_its_own_shape(instance, api):
    row = add(
        instance,
        caller_id=CALLER.sys_id,
        state="20",
        opened_at="2024-02-29 23:59:59",
        calendar_stc="102197",
        calendar_duration="1970-01-02 04:23:17",
    )
    link = f"{instance.url}/api/now/table/sys_user/{CALLER.sys_id}"
    expected = {
        "state": ("20", "Awaiting Parts"),
        "opened_at": ("2024-02-29 23:59:59", "2024-03-01 00:59:59"),
        "calendar_stc": ("102197", "102,197"),
        "calendar_duration": ("1970-01-02 04:23:17", "1 Day 4 Hours 23 Minutes"),
        "assigned_to": ("", ""),
        "close_code": ("", None),
        "sla_due": ("", "UNKNOWN"),
    }
    raw, shown, both = (
        api.result(f"table/incident/{row['sys_id']}", display_value=mode)
        for mode in ("false", "true", "all")
    )
    for name, (value, label) in expected.items():
        assert (raw[name], shown[name]) == (value, label)
        assert both[name] == {"value": value, "display_value": label}
    assert raw["caller_id"] == {"link": link, "value": CALLER.sys_id}
    assert shown["caller_id"] == {"link": link, "display_value": "Elena Rossi"}
    assert both["caller_id"] == raw["caller_id"] | shown["caller_id"]


def test_dot_walked_fields_come_back_flat_and_bad_names_are_ignored(instance, api):
    incident = add(instance, state="3", caller_id=CALLER.sys_id)
    add(instance, "task_sla", task=incident["sys_id"])
    fields = "task.state,task.ref_incident.caller_id.email,task.caller_id,nonsense"
    assert api.result("table/task_sla", fields=fields, display_value="true") == [
        {"task.state": "On Hold", "task.ref_incident.caller_id.email": "elena.rossi@example.com"}
    ]


def test_the_limit_applies_before_rows_are_hidden(instance, api):
    rows = instance.insert("incident", [{"short_description": name} for name in "abcde"])
    instance.hide("incident", *(row["number"] for row in rows[:3]))
    pages = [api.titles("ORDERBYnumber", limit=2, offset=offset) for offset in (0, 2, 4)]
    assert pages == [[], ["d"], ["e"]]
    assert api.get("table/incident").headers["X-Total-Count"] == "5"
    assert api.get(f"table/incident/{rows[0]['sys_id']}").status_code == 404
    assert len(Api(instance, SENIOR).titles()) == 5


def test_link_header_is_there_only_for_several_pages(instance, api):
    instance.insert("incident", [{}] * 5)
    links = api.get("table/incident", limit=2, offset=2).links
    offsets = {name: link["url"].rpartition("=")[2] for name, link in links.items()}
    assert offsets == {"first": "0", "prev": "0", "next": "4", "last": "4"}
    assert "Link" not in api.get("table/incident").headers


def test_long_queries_fail_as_on_a_real_instance(instance, api):
    instance.insert("incident", [{}] * 3)
    query = f"short_descriptionISEMPTY^ORnumber={'x' * 4000}"
    refused = api.get("table/incident", query=query, limit=1)
    assert (refused.status_code, refused.json()["error"]["message"]) == (
        400,
        "Pagination not supported",
    )
    assert len(api.titles(query, limit=1, suppress_pagination_header="true")) == 1
    too_long = api.get("table/incident", query=query * 3)
    assert too_long.status_code == 414
    assert too_long.text.startswith("<html>")


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("table/nothing", 400, "Invalid table nothing"),
        ("table/sys_choice", 403, "Insufficient rights to query records"),
        ("table/sys_dictionary", 403, "Insufficient rights to query records"),
        ("v1/table/incident", 404, "No Record found"),
        ("table/incident?sysparm_limit=many", 400, "Invalid value for sysparm_limit"),
    ],
)
def test_errors_come_in_the_envelope(api, path, status, message):
    response = api.get(path)
    assert (response.status_code, response.json()["error"]["message"]) == (status, message)
    assert response.json()["status"] == "failure"


def test_the_admin_reads_the_custom_choices(instance):
    query = "name=incident^element=close_code^value=hardware_replaced"
    found = Api(instance, ADMIN).result("table/sys_choice", query=query, fields="label")
    assert found == [{"label": "Hardware replaced"}]


def test_basic_auth_needs_its_role_but_an_api_key_does_not(instance):
    assert Api(instance, NO_BASIC_AUTH).get("table/incident").status_code == 401
    address = f"{instance.url}/api/now/table/incident"
    assert requests.get(address, headers={"x-sn-apikey": NO_BASIC_AUTH.api_key}).ok
    assert requests.get(address, headers={"x-sn-apikey": "wrong"}).status_code == 401
    assert requests.get(address, auth=(ANALYST.user_name, "wrong")).status_code == 401


def test_a_caller_sees_her_own_incidents_without_work_notes(instance):
    add(instance, short_description="hers", caller_id=CALLER.sys_id, work_notes="internal")
    add(instance, short_description="not hers")
    [row] = Api(instance, CALLER).result("table/incident", display_value="true")
    assert row["short_description"] == "hers"
    assert "internal" not in str(row)
    assert Api(instance, CALLER).get("table/incident", query="work_notesLIKEi").status_code == 403


def test_what_belongs_to_a_hidden_record_is_hidden_too(instance, api):
    secret = add(instance, short_description="secret", _restricted="true")
    add(instance, "task_sla", task=secret["sys_id"])
    add(instance, parent_incident=secret["sys_id"])
    base = add(instance, "kb_knowledge_base", _restricted="true")
    article = add(instance, "kb_template_faq", kb_knowledge_base=base["sys_id"])
    add(instance, "sys_attachment", table_sys_id=article["sys_id"], _content="")
    for path in ("table/task_sla", "table/kb_knowledge", "attachment"):
        assert api.result(path) == []
        assert len(Api(instance, SENIOR).result(path)) == 1
    walked = "parent_incident.short_description"
    assert api.result("table/incident", fields=walked) == [{walked: ""}]


def test_template_fields_are_read_from_the_child_table_only(instance, api):
    add(instance, "kb_template_faq", kb_answer="<p>Yes</p>")
    add(instance, "kb_knowledge_block")
    fields = "sys_class_name,kb_answer"
    assert api.result("table/kb_knowledge", fields=fields, query="ORDERBYnumber") == [
        {"sys_class_name": "kb_template_faq"},
        {"sys_class_name": "kb_knowledge_block"},
    ]
    assert api.result("table/kb_template_faq", fields="kb_answer") == [{"kb_answer": "<p>Yes</p>"}]


def test_stats_are_an_object_or_a_list_and_count_hidden_rows(instance, api):
    add(instance, u_site="berlin", calendar_stc="9")
    add(instance, u_site="berlin", calendar_stc="20", _restricted="true")
    add(instance)
    measures = {"avg_fields": "calendar_stc", "max_fields": "calendar_stc"}
    assert api.result("stats/incident", count="true", **measures) == {
        "stats": {"count": "3", "avg": {"calendar_stc": "14.5000"}, "max": {"calendar_stc": "20"}}
    }
    grouped = {"count": "true", "group_by": "u_site", "display_value": "true"}
    berlin, nowhere = api.result("stats/incident", order_by="COUNT^DESC", **grouped)
    assert berlin == {
        "stats": {"count": "2"},
        "groupby_fields": [{"field": "u_site", "value": "Berlin"}],
    }
    assert nowhere["groupby_fields"] == [{"field": "u_site", "value": ""}]
    assert api.result("stats/incident", having="count^u_site^>^1", **grouped) == [berlin]
