from types import SimpleNamespace

import pytest

from services.agent.tools.registry import TOOLS
from services.models.calling.decoding import write_calls
from services.models.calling.tools import Grounding
from services.models.local.draft import Draft, OutOfTokens

SEARCH = TOOLS["search_knowledge"]
ALIAS = SEARCH.shown_parameters[0].alias


def written(said):
    """By a model that says this and is cut off."""
    cut_off = SimpleNamespace(text=said, tokens=40, cut_off=True)
    engine = SimpleNamespace(encode=list, complete=lambda *_: cut_off)
    draft = Draft(engine, "", 128, lambda: False)
    write_calls(draft, SEARCH, {SEARCH.name: SEARCH}, Grounding("look up x=1, x=2"))
    return draft.text


def test_a_call_that_runs_on_by_repeating_an_argument_is_closed_before_that():
    argument = f'{ALIAS}="x=1, x=2"'
    assert written(f'({argument}, {argument}, {ALIAS}="x') == f"search_knowledge({argument})"


def test_any_other_call_that_is_cut_off_is_not_guessed_at():
    with pytest.raises(OutOfTokens):
        written(f'({ALIAS}="x=1, x=')
