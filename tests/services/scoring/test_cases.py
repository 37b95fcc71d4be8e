import pandas as pd
import pytest

from services.models.errors import ModelError
from services.scoring.cases import table_holds
from services.scoring.run import scores
from services.scoring.suite import SUITE
from tests.support.scripted_model import Refusal

COUNTS = pd.Series({"Network": 1000, "Hardware": 3})


@pytest.mark.parametrize(
    ("table", "expected", "right"),
    [
        ([{"hours": 12.52}], 12.5, True),
        ([{"hours": 12.7}], 12.5, False),
        ([{"count": 1001}], 1000, False),
        ([{"count": 7}, {"count": 8}], 7, False),
        ([{"group": "Hardware", "n": 3}, {"group": "Network", "n": 1000}], COUNTS, True),
        ([{"group": "Hardware", "n": 1000}, {"group": "Network", "n": 3}], COUNTS, False),
        ([{"group": "Network", "n": 1000}], COUNTS, False),
    ],
)
def test_a_table_is_right_only_with_every_expected_number(table, expected, right):
    assert table_holds(table, expected) == right


def test_the_demo_data_can_answer_every_case(desk, demo):
    rows = [*demo.rows("kb_knowledge", ""), *demo.rows("kb_template_how_to", "")]
    rows += demo.rows("kb_template_faq", "")
    bodies = ("text", "kb_introduction", "kb_answer")
    articles = {row["number"]: " ".join(row.get(it) or "" for it in bodies) for row in rows}
    for case in SUITE["Ask"]:
        if case.article:
            assert pd.Series([articles[case.article]]).str.count(case.fact).all(), case.request
    for case in SUITE["Analyze"]:
        if case.expected:
            assert pd.Series(case.expected(desk.snapshot.frame())).sum() > 0, case.request


def test_a_refused_key_is_an_error_and_not_a_score_of_zero(desk, model):
    model.reply = lambda request: Refusal(401, "No.")
    with pytest.raises(ModelError, match="OPENAI_API_KEY"):
        next(scores(desk))
