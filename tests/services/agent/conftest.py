import pytest

from commands.replies import run_turn
from demo.accounts import ANALYST
from services.agent import reading
from services.agent.service import Agent
from services.models.calling import reader
from services.models.calling.examples import ExampleIndex, RankedTool
from tests.support.agent import changes_of
from tests.support.outside_services import OutsideServices

INDEXES = {}


@pytest.fixture(autouse=True)
def one_example_index(monkeypatch):
    """Fitting it takes seconds, and gives the same each time."""

    def fitted(examples, *rest):
        key = tuple((tool, example.message) for tool, example in examples)
        return INDEXES.get(key) or INDEXES.setdefault(key, ExampleIndex(examples, *rest))

    monkeypatch.setattr(reader, "ExampleIndex", fitted)


@pytest.fixture
def outside():
    with OutsideServices() as services:
        yield services


@pytest.fixture
def env(env, outside):
    """No test can reach a real public service, whatever its model asks for."""
    return env | outside.env


@pytest.fixture
def add_incident(demo):
    def add(title, **fields):
        row = {"short_description": title, "state": "2", "assigned_to": ANALYST.sys_id} | fields
        return demo.insert("incident", [row])[0]["number"]

    return add


@pytest.fixture
def chat(desk, model, monkeypatch):
    """Says a request, which is taken to be of the given kind and gets the given replies."""
    history, kinds = [], {each.name: each for each in reading.kinds()}

    def say(request, kind, *replies, pinned=None, ticked=(), resembles=True, forecast=None):
        forecasts = {"update_record": forecast} if forecast else {}
        likely = [RankedTool(kind, 1, kinds[kind].parsed_examples, forecasts, resembles)]
        monkeypatch.setattr(ExampleIndex, "rank", lambda *_: likely)
        model.script(*replies)
        record = pinned and desk.servicenow.get_by_number(pinned)
        history.append(run_turn(request, desk.service(Agent).act(request, history, record, ticked)))
        return history[-1]

    def waiting():
        cards = {card.id: card for turn in history for card in changes_of(desk, turn)}
        return [(card.number, card.values) for card in cards.values() if card.is_open]

    say.waiting = waiting
    return say
