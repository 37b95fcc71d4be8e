import io
import json

import pytest

from cli import main
from demo.accounts import SENIOR
from services.changes.service import Changes
from services.store.changes import ChangeRows
from tests.support.outside_services import OutsideServices
from tests.support.scripted_model import Call, prompt_of


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def number(demo):
    return demo.insert("incident", [{"short_description": "Till is frozen", "state": "2"}])[0][
        "number"
    ]


def test_a_change_is_applied_only_with_yes(cli, demo, model, number):
    def act(*options):
        call = Call("update_record", number=number, work_notes="Called")
        model.script(call, "yes", "Check the card.")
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


def test_a_dropped_field_is_not_reported_as_applied(cli, demo, model, number):
    demo.policy.read_only_fields.add("assigned_to")
    call = Call("update_record", number=number, assigned_to="Omar Haddad", work_notes="Called")
    model.script(call, "Check the card.", "It is not his.")
    lines = f"Assign {number} to Omar Haddad and note: Called\nIs it his now?\n"
    outcome = cli("act", "--json", "--yes", "--chat", stdin=lines)
    reply = outcome.objects[0]
    [change] = reply["changes"]

    assert (outcome.code, change["status"]) == (1, "failed")
    assert change["fields"] == {"work_notes": "Called"}
    assert change["not_kept"] == {"assigned_to": SENIOR.name}
    assert "Assigned to did not stick" in change["problem"]
    for told in (reply["answer"], prompt_of(model.requests[-1])):
        assert f"Partly updated {number}\n  Work note: Called\nAssigned to did not stick" in told


@pytest.fixture
def comment_meanwhile(demo, model, number):
    def replies():
        yield Call("update_record", number=number, work_notes="Called")
        demo.update("incident", number, {"comments": "Do not call me"}, by=SENIOR)
        yield "Check the card."

    script = replies()
    model.reply = lambda request: next(script)
    return f"Comment by {SENIOR.name}: Do not call me"


def test_yes_does_not_cover_what_happened_meanwhile(cli, demo, number, comment_meanwhile):
    outcome = cli("act", "--json", "--yes", f"Note on {number}: Called")
    [reply] = outcome.objects

    assert (outcome.code, reply["changes"][0]["status"], demo.traffic.writes()) == (1, "failed", [])
    assert comment_meanwhile in reply["changes"][0]["problem"]
    assert comment_meanwhile in reply["answer"]


@pytest.mark.parametrize(("second", "writes"), [("y", 1), ("n", 0)])
def test_a_terminal_shows_what_happened_meanwhile_and_asks_again(
    env, demo, number, comment_meanwhile, monkeypatch, capsys, second, writes
):
    monkeypatch.setattr("sys.stdin", Terminal(f"y\n{second}\n"))
    assert main(["act", f"Note on {number}: Called"], env) == 0
    assert comment_meanwhile in capsys.readouterr().err.split("Apply?")[1]
    assert len(demo.traffic.writes()) == writes


def test_a_terminal_asks_what_the_card_would_ask(env, demo, model, number, monkeypatch):
    monkeypatch.setattr("sys.stdin", Terminal("Workaround provided\ny\n"))
    model.script(Call("update_record", number=number, state="Resolved", close_notes="Rebooted"), "")
    assert main(["act", f"Resolve {number}: rebooted"], env) == 0
    assert demo.get("incident", number)["close_code"] == "Workaround provided"


def test_declining_one_card_does_not_deny_that_another_was_applied(
    env, demo, model, number, monkeypatch, capsys
):
    monkeypatch.setattr("sys.stdin", Terminal("y\nn\n"))
    other = demo.insert("incident", [{"short_description": "Scale is off"}])[0]["number"]
    model.script(
        Call("update_record", number=number, work_notes="Called"),
        Call("update_record", number=other, work_notes="Mailed"),
        "yes",
        "Check the cards.",
    )
    assert main(["act", f"Note on {number}: Called. Note on {other}: Mailed"], env) == 0
    assert len(demo.traffic.writes()) == 1
    assert "The rest was not changed." in capsys.readouterr().out


def test_a_query_is_sent_only_with_yes(cli, model):
    with OutsideServices() as outside:
        model.script(Call("web_search", query="frozen till"), "It was not sent.")
        assert "Give --yes" in cli("act", "Search the web", **outside.env).out
        assert outside.requests == []
        model.script(Call("web_search", query="frozen till"), "Clear the cache.")
        assert "vendor.example/help" in cli("act", "--yes", "Search the web", **outside.env).out
        assert outside.searches == ["frozen till"]


def test_fields_have_servicenows_names_and_the_words_that_people_read(cli, demo, model):
    [problem] = demo.insert("problem", [{"short_description": "Tills freeze"}])
    call = Call("update_record", number=problem["number"], assigned_to="Omar Haddad", urgency="1")
    model.script(call, "Check the card.")
    request = f"Assign {problem['number']} to Omar Haddad, with urgency 1"
    [change] = cli("act", "--json", request).objects[0]["changes"]
    assert (change["number"], change["table"]) == (problem["number"], "problem")
    assert change["fields"].items() >= {"assigned_to": SENIOR.name, "urgency": "1 - High"}.items()


@pytest.mark.parametrize(("options", "status"), [((), "proposed"), (("--yes",), "applied")])
def test_the_cards_of_one_record_are_one_entry(cli, demo, model, number, options, status):
    other = demo.insert("incident", [{"short_description": "Scale is off"}])[0]["number"]
    model.script(
        Call("update_record", number=number, work_notes="Called"),
        Call("update_record", number=other, work_notes="Called"),
        "yes",
        Call("update_record", number=number, work_notes="Mailed"),
        "Check the cards.",
    )
    request = f"Add a work note to {number} and {other}: Called. And one to the first: Mailed"
    changes = cli("act", "--json", *options, request).objects[0]["changes"]
    assert [(each["number"], each["fields"], each["status"]) for each in changes] == [
        (number, {"work_notes": "Called\n\nMailed"}, status),
        (other, {"work_notes": "Called"}, status),
    ]


def test_a_card_is_reported_again_when_corrected_and_not_when_dropped(cli, desk, model, number):
    changes = desk.service(Changes)

    def replies():
        """The card is altered while each request runs, which is all that the command can see."""
        yield Call("update_record", number=number, work_notes="Called")
        yield "Check the card."
        yield "You are welcome."
        [stored] = map(json.loads, ChangeRows(desk.database, desk.owner).with_status("proposed"))
        changes.edit_all([changes.get(stored["id"])], {"work_notes": "Mailed"})
        yield "Corrected."
        changes.discard(stored["id"])
        yield "Dropped."

    script = replies()
    model.reply = lambda request: next(script)
    lines = f"Add a work note to {number}: Called\nThanks\nI meant Mailed\nDrop it\n"
    outcome = cli("act", "--json", "--chat", stdin=lines)
    fields = [[each["fields"] for each in reply["changes"]] for reply in outcome.objects]
    assert fields == [[{"work_notes": "Called"}], [], [{"work_notes": "Mailed"}], []]
    assert outcome.code == 0


def test_a_conversation_goes_on_after_a_query_was_answered(cli, model):
    model.script(Call("web_search", query="frozen till"), "Clear the cache.", "In Settings.")
    with OutsideServices() as outside:
        lines = "Search the web for frozen till\nWhere is that?\n"
        first, second = cli("act", "--json", "--yes", "--chat", stdin=lines, **outside.env).objects
    assert (first["answer"], second["answer"]) == ("Clear the cache.", "In Settings.")
    assert second["steps"] == second["queries"] == []
    assert "Clear the cache." in prompt_of(model.requests[-1])


def test_why_answers_each_line(cli, model):
    model.script(Call("calculator", expression="1+1"), "Hello.")
    replies = cli("why", "--json", stdin="1+1\nHello\n").objects
    assert [reply["tool"] for reply in replies] == ["calculator", None]
    assert all(reply["reason"] for reply in replies)


@pytest.mark.parametrize(
    ("options", "sent", "told"),
    [
        ((), [], "Cleaned text: Your PIN is (withheld)"),
        (("--flagged", "clean"), ["Your PIN is (withheld)"], "Taken out:"),
        (("--flagged", "keep"), ["Your PIN is 4821"], "Kept as written:"),
    ],
)
def test_yes_alone_does_not_send_a_flagged_text(cli, demo, model, number, options, sent, told):
    model.script(Call("update_record", number=number, comments="Your PIN is 4821"), "yes", "")
    outcome = cli(
        "act", "--json", "--yes", *options, f"Tell the caller of {number}: Your PIN is 4821"
    )
    [reply] = outcome.objects
    assert [entry["value"] for entry in demo.journal("incident", number)] == sent
    assert outcome.code == (0 if sent else 1)
    assert told in reply["answer"] and "A password, code or key: “4821”" in reply["answer"]
    if not sent:
        found = {"field": "comments", "kind": "secret", "text": "4821"}
        assert reply["changes"][0]["findings"] == [found]


def test_a_terminal_offers_the_cleaned_text(env, demo, model, number, monkeypatch):
    monkeypatch.setattr("sys.stdin", Terminal("clean\ny\n"))
    model.script(Call("update_record", number=number, comments="Your PIN is 4821"), "yes", "")
    assert main(["act", f"Tell the caller of {number}: Your PIN is 4821"], env) == 0
    assert demo.journal("incident", number)[0]["value"] == "Your PIN is (withheld)"
