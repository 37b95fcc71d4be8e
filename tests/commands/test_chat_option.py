"""`--chat`: lines of standard input as conversations."""

import pytest

from tests.support.scripted_model import Refusal, prompt_of

LINES = "Remember the heron\nAnd the otter\n\n \nNow the badger\n"


def animals_in(request):
    return [name for name in ("heron", "otter", "badger") if name in prompt_of(request)]


@pytest.mark.parametrize(
    ("options", "seen"),
    [
        (["--chat"], [["heron"], ["heron", "otter"], ["badger"]]),
        ([], [["heron"], ["otter"], ["badger"]]),
    ],
)
def test_a_request_sees_only_its_own_conversation(cli, model, options, seen):
    outcome = cli("act", "--json", *options, stdin=LINES)
    assert (outcome.code, len(outcome.objects)) == (0, 3)
    assert list(map(animals_in, model.requests)) == seen


def test_a_failed_request_keeps_its_place_and_its_conversation(cli, model):
    model.script(Refusal(401, "Bad key"), "Noted.", "Noted.")
    outcome = cli("act", "--json", "--chat", stdin=LINES)
    assert ["error" in reply for reply in outcome.objects] == [True, False, False]
    assert (outcome.code, animals_in(model.requests[1])) == (1, ["heron", "otter"])


def test_ask_rewrites_the_last_answer_of_its_conversation(cli, model):
    model.reply = lambda request: "SmartView pictures are kept for 30 days."
    model.ask.readings["Make it shorter"] = {"kind": "revision", "change": "shorter"}
    lines = "How long are SmartView pictures kept?\nMake it shorter\n\nMake it shorter\n"
    first, shorter, alone = cli("ask", "--json", "--chat", stdin=lines).objects
    assert shorter["sources"][0]["number"] == first["sources"][0]["number"]
    assert "no earlier answer" in alone["error"]


def test_analyze_refines_the_last_result_of_its_conversation(cli, tmp_path):
    file = tmp_path / "export.csv"
    file.write_text("number,priority,category\nINC1,High,Mail\nINC2,Low,Mail\nINC3,Low,Print\n")
    lines = "Incidents by priority\nonly Mail\n\nIncidents by priority\n"
    replies = cli("analyze", "--json", "--plan", "--chat", "--file", file, stdin=lines).objects
    counts = [{row["Priority"]: row["Incidents"] for row in reply["table"]} for reply in replies]
    assert counts == [{"High": 1, "Low": 2}, {"High": 1, "Low": 1}, {"High": 1, "Low": 2}]


def test_chat_with_a_text_is_refused(cli, model):
    outcome = cli("act", "--chat", "Hello")
    assert (outcome.code, outcome.out, model.requests) == (1, "", [])
    assert "--chat reads standard input" in outcome.err
