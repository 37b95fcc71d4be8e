"""Model-labelled questions that fit two readings, so that the model has to choose."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from services.analysis.dataset import Dataset
from services.analysis.parsing.chooser import choose
from services.analysis.parsing.mentions import Choose
from services.analysis.parsing.reader import read_question
from services.models.catalog import Models

ORDERS = {
    "revenue": [120.0, 80.0],
    "quantity": [3, 1],
    "refunds": [0.0, 9.0],
    "temperature": [4.0, 7.5],
    "satisfaction": [4, 5],
    "unit_price": [40.0, 80.0],
    "region": ["North", "South"],
    "origin": ["Paris", "Rome"],
    "destination": ["Rome", "Paris"],
}
# Each question, and the statistic or column that its plan must have.
CHOICES = {
    "Revenue by region": "sum",
    "Quantity by region": "sum",
    "Refunds per region": "sum",
    "Temperature by region": "mean",
    "Satisfaction by region": "mean",
    "Unit price by region": "mean",
    "How many orders went to Rome?": "destination",
    "How many orders came from Rome?": "origin",
    "How many orders were sent to Paris?": "destination",
    "How many orders originated in Paris?": "origin",
}


def score_choices(models: Models) -> None:
    dataset = Dataset(pd.DataFrame(ORDERS), name="orders.csv")

    def first_option(question: str, ask: str, options: Sequence[str]) -> str:
        return options[0]

    def is_right(question: str, chooser: Choose) -> bool:
        plan = read_question(question, dataset, chooser).plan
        return CHOICES[question] in (plan.measure.kind, *(f.field for f in plan.filters))

    ways: dict[str, Choose] = {
        "The first option": first_option,
        models.label: partial(choose, models),
    }
    for name, chooser in ways.items():
        missed = [question for question in CHOICES if not is_right(question, chooser)]
        print(f"{name}: {len(CHOICES) - len(missed)} of {len(CHOICES)} choices. Missed: {missed}")
