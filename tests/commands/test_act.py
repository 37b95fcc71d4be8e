import io

import pytest

from tests.support.outside_services import OutsideServices
from tests.support.scripted_model import Call


@pytest.fixture
def number(demo):
    return demo.insert("incident", [{"short_description": "Till is frozen", "state": "2"}])[0][
        "number"
    ]


def test_a_change_is_applied_only_with_yes(cli, demo, model, number):
    def act(*options):
        model.script(Call("update_record", number=number, work_notes="Called"), "Check the card.")
        (reply,) = cli(
            "act", "--json", "--incident", number, *options, "Add a note: called"
        ).objects
        return reply

    reply = act()
    assert reply["steps"] == [
        {"tool": "update_record", "input": {"number": number, "work_notes": "Called"}}
    ]
    assert (reply["changes"][0]["status"], demo.traffic.writes()) == ("proposed", [])
    (change,) = act("--yes")["changes"]
    assert (change["number"], change["fields"], change["status"]) == (
        number,
        {"work_notes": "Called"},
        "applied",
    )
    assert [entry["value"] for entry in demo.journal("incident", number)] == ["Called"]


def test_yes_does_not_answer_a_cards_open_question(cli, demo, model, number):
    model.script(Call("update_record", number=number, state="Resolved"), "Check the card.")
    outcome = cli("act", "--json", "--yes", f"Resolve {number}")
    assert (outcome.code, outcome.objects[0]["changes"][0]["status"]) == (1, "failed")
    assert "required" in outcome.objects[0]["answer"]
    assert demo.traffic.writes() == []


def test_a_terminal_asks_what_the_card_would_ask(env, demo, model, number, monkeypatch):
    from cli import main

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("sys.stdin", Terminal("Workaround provided\ny\n"))
    model.script(Call("update_record", number=number, state="Resolved", close_notes="Rebooted"), "")
    assert main(["act", f"Resolve {number}: rebooted"], env) == 0
    assert demo.get("incident", number)["close_code"] == "Workaround provided"


def test_a_query_is_sent_only_with_yes(cli, model):
    with OutsideServices() as outside:
        model.script(Call("web_search", query="frozen till"), "It was not sent.")
        assert "Give --yes" in cli("act", "Search the web", **outside.env).out
        assert outside.requests == []
        model.script(Call("web_search", query="frozen till"), "Clear the cache.")
        assert "vendor.example/help" in cli("act", "--yes", "Search the web", **outside.env).out
        assert outside.searches == ["frozen till"]


def test_why_answers_each_line(cli, model):
    model.script(Call("calculator", expression="1+1"), "Hello.")
    replies = cli("why", "--json", stdin="1+1\nHello\n").objects
    assert [reply["tool"] for reply in replies] == ["calculator", None]
    assert all(reply["reason"] for reply in replies)
