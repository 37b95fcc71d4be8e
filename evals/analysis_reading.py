"""How Analyze reads a third of the writers' example questions, when fitted on the others'.

A reading is right if it gives the plan that the example's label gives. It needs no model.

python -m evals.analysis_reading
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from services.analysis.errors import Unclear
from services.analysis.parsing import slots
from services.analysis.parsing.assembly import LastResult
from services.analysis.parsing.classifier import QuestionClassifier
from services.analysis.parsing.fitting import fit
from services.analysis.parsing.grounding import Grounded
from services.analysis.parsing.labels import Example, Labeller, example_tables, read_examples
from services.analysis.parsing.reader import PlanReading, gist, reading_of, readings
from services.analysis.plan import STATISTICS, Measure, Plan
from services.analysis.questions import SURE
from services.analysis.ticket_data import TicketData
from services.servicenow.filters import During, Filter, OneOf
from services.text.periods import BadPeriod, Calendar

FOLDS, BARS = 3, sorted({0, 0.5, SURE, 0.9})
# Written with sight of the mistakes.
NOT_LEFT_OUT = {"reference", "contrasts", "combinations", "shorthand"}
ROWS: list[Filter] = [
    OneOf(field="location", values=["Pune"]),
    During(field="opened_at", periods=[Calendar(unit="month", ago=3)]),
]
MTTR = Measure(kind="mean", field="time_to_resolve")
LAST = LastResult(Plan(filters=ROWS, groups=["category"]), lambda: ROWS)


@dataclass(frozen=True)
class Outcome:
    example: Example
    wanted: PlanReading
    found: list[PlanReading]

    def verdict(self, bar: float = SURE) -> str:
        first = self.found[0] if self.found else PlanReading(None)
        given = first if first.probability >= bar else PlanReading(None)
        return "right" if gist(given) == gist(self.wanted) else "wrong" if given.plan else "asked"


def setting(example: Example) -> tuple[TicketData, LastResult | None]:
    """Only a follow-up has a result before it."""
    tables = example_tables()
    last = LAST if {"same", "those"} & set(example.label) else None
    if last and {*STATISTICS, "unit=days", "unit=hours"} & set(example.label):
        last = LastResult(last.plan.replace(measure=MTTR), last.rows)
    if example.table not in slots.TABLES:
        return TicketData(tables[example.table]), last and LastResult(Plan(), list)
    if last and example.table != "incident":
        last = LastResult(
            last.plan.replace(table=slots.TABLES[example.table], groups=[]), last.rows
        )
    by_name = {own: tables[name] for name, own in slots.TABLES.items()}
    return TicketData(tables["incident"], lambda table: by_name[table.name]), last  # type: ignore[index]


def labelled_reading(example: Example, classifier: QuestionClassifier) -> PlanReading | None:
    question = classifier.judge(example.question, example_tables()[example.table]).question
    labels = Labeller(example, question).labelled()

    def choose(slot: str, at: int | None = None, options: Collection[str] = ()) -> str:
        label = labels.get((slot, at), "")
        return label if not options or label in options else next(iter(options))

    def on(_: object) -> tuple[Grounded, slots.Choose]:
        return question, choose

    return reading_of(on, *setting(example))


def outcomes(examples: Iterable[Example], classifier: QuestionClassifier) -> Iterator[Outcome]:
    """An example whose own label makes no plan is passed over."""
    for example in examples:
        data, last = setting(example)
        try:
            if wanted := labelled_reading(example, classifier):
                yield Outcome(example, wanted, readings(example.question, data, classifier, last))
        except (Unclear, BadPeriod):
            continue


def tally(found: list[Outcome], bar: float = SURE) -> str:
    verdicts = [each.verdict(bar) for each in found]
    shares = (f"{verdicts.count(v) / len(found):.1%} {v}" for v in ("right", "wrong", "asked"))
    return f"{', '.join(shares)}, of {len(found):,}"


def main() -> None:
    examples, found = list(read_examples()), list[Outcome]()
    writers = sorted({each.writer for each in examples} - NOT_LEFT_OUT)
    for left_out in (writers[fold::FOLDS] for fold in range(FOLDS)):
        classifier = fit([each for each in examples if each.writer not in left_out])
        found += outcomes((each for each in examples if each.writer in left_out), classifier)
    for writer in writers:
        print(f"{writer:10} {tally([each for each in found if each.example.writer == writer])}")
    for bar in BARS:
        print(f"bar {bar:<6} {tally(found, bar)}")


if __name__ == "__main__":
    main()
