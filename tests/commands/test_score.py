import pytest

from services.scoring.cases import AnalyzeCase, AskCase, ToolCase
from services.scoring.suite import SUITE
from tests.support.scripted_model import Call


@pytest.fixture(autouse=True)
def short_suite(monkeypatch):
    monkeypatch.setitem(SUITE, "Ask", [AskCase("How do I feed a giraffe?")])
    tools = [ToolCase("Sum it", "calculator"), ToolCase("Is it raining?", "weather")]
    monkeypatch.setitem(SUITE, "Tool choice", tools)
    monkeypatch.setitem(SUITE, "Analyze", [AnalyzeCase("Count the incidents", lambda df: -1)])


def test_it_marks_each_part_without_touching_the_users_instance(cli, model, demo):
    model.reply = lambda request: (
        Call("calculator", expression="1+1") if "calculator" in str(request.get("tools")) else "No."
    )

    outcome = cli("score", "--json")

    ask, tools, analyze = outcome.objects
    assert (outcome.code, ask["part"], analyze["right"]) == (0, "Ask", 0)
    assert (tools["right"], tools["cases"], tools["input_tokens"]) == (1, 2, 200)
    assert tools["misses"] == [{"request": "Is it raining?", "got": "calculator"}]
    assert demo.traffic.total == 0
