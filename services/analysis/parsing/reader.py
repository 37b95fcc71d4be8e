"""Reads a question into a plan, with no large model.

1. `grounding` finds the columns, values, periods and amounts that it could be naming.
2. `classifier` weighs each small choice, such as the measure or what a name is for.
3. `assembly` makes a plan of the likeliest choices, then of the next likeliest, and so on.
4. The plan that has most of the probability is the reading, if it has enough.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from math import exp

from services.analysis.errors import PlanError, Unclear
from services.analysis.measures.catalogue import table_of
from services.analysis.parsing import slots
from services.analysis.parsing.assembly import LastResult, assemble
from services.analysis.parsing.classifier import Judged, QuestionClassifier
from services.analysis.parsing.columns import Columns
from services.analysis.parsing.conditions import joined
from services.analysis.parsing.findings import Findings, Senseless
from services.analysis.parsing.grounding import Grounded
from services.analysis.parsing.slot_classifier import Probabilities, likeliest_runs
from services.analysis.plan import TABLE_NOUNS, Measure, Plan, TicketTable
from services.analysis.ticket_data import TicketData
from services.errors import DeskhandError
from services.servicenow.filters import Filter, OneOf, Range

MAX_CHARACTERS, FOLLOW_UPS = 500, 4
WORDS_COUNT = 0.5
SENSELESS_COUNTS = 0.5
"""How much it speaks against a reading that likelier choices made no sense."""
NO_EARLIER_ANSWER = "There is no earlier answer here for that to refer to."

Key = tuple[TicketTable, str, int | None]


@dataclass
class PlanReading:
    """A plan, or why there is none."""

    plan: Plan | None
    refusal: DeskhandError | None = None
    remarks: list[str] = field(default_factory=list)
    probability: float = 0


def readings(
    question: str, data: TicketData, classifier: QuestionClassifier, last: LastResult | None = None
) -> list[PlanReading]:
    """The likeliest first. Those that differ only in how they are shown count as one."""
    if len(question) > MAX_CHARACTERS:
        raise Unclear(f"That is over {MAX_CHARACTERS} characters.", "Ask one thing at a time.")
    judged: dict[TicketTable, Judged] = {"incident": classifier.judge(question, data.main)}
    named = judged["incident"].probabilities("table")
    # Another table is read from the instance, which is too slow to do for an unlikely reading.
    likely = slots.TABLES.get(max(named, key=named.__getitem__), "incident")
    for table in {likely, *([table_of(last.plan)] if last else [])} - judged.keys():
        judged[table] = classifier.judge(question, data.table(table))

    def run(decide: Callable[[Key, Probabilities], str]) -> tuple[PlanReading | None, float | None]:
        made: dict[Key, str] = {}
        chosen: set[tuple[str, str]] = set()

        def on(table: TicketTable) -> tuple[Grounded, slots.Choose]:
            if table not in judged:
                raise Unclear(f"Is that about {TABLE_NOUNS[table]}s?", "Say so.")

            def choose(slot: str, at: int | None = None, options: Collection[str] = ()) -> str:
                if (key := (table, slot, at)) not in made:
                    probabilities = judged[table].probabilities(
                        slot, at, options, frozenset(chosen)
                    )
                    if slot == "follow":
                        probabilities = _in_the_chat(probabilities, last)
                    made[key] = decide(key, probabilities)
                    if made[key] and slot in slots.CHAIN[1:]:
                        chosen.add((slot, made[key]))
                return made[key]

            return judged[table].question, choose

        reading = reading_of(on, data, last)
        if not (reading and (reading.plan or ("head", "cannot") in chosen)):
            return reading, None
        return reading, judged[likely].fit_of({key[1:]: label for key, label in made.items()})

    found: dict[str, PlanReading] = {}
    shares: dict[str, float] = defaultdict(float)
    for probability, reading in _reweighed(list(likeliest_runs(run))):
        shares[key := gist(reading) if reading else ""] += probability
        if reading:
            found.setdefault(key, reading)
    for key, reading in found.items():
        reading.probability = shares[key] / (1 - (1 - SENSELESS_COUNTS) * shares[""])
    return sorted(found.values(), key=lambda each: -each.probability)


def _reweighed(
    runs: list[tuple[float, tuple[PlanReading | None, float | None]]],
) -> list[tuple[float, PlanReading | None]]:
    """Moves probability to the readings that account best for the words. The likeliest first."""
    fitted = [(probability, fit) for probability, (_, fit) in runs if fit is not None]
    best = max((fit for _, fit in fitted), default=0)
    before = sum(probability for probability, _ in fitted)
    after = sum(probability * exp(WORDS_COUNT * (fit - best)) for probability, fit in fitted)
    found = [
        (
            probability * (1 if fit is None else exp(WORDS_COUNT * (fit - best)) * before / after),
            reading,
        )
        for probability, (reading, fit) in runs
    ]
    return sorted(found, key=lambda each: -each[0])


def _in_the_chat(probabilities: Probabilities, last: LastResult | None) -> Probabilities:
    """Few examples are follow-ups. After a result many more questions are, and before one few."""
    weight = FOLLOW_UPS if last else 1 / FOLLOW_UPS
    tipped = {label: share * (weight if label else 1) for label, share in probabilities.items()}
    return {label: share / sum(tipped.values()) for label, share in tipped.items()}


def reading_of(
    on: Callable[[TicketTable], tuple[Grounded, slots.Choose]],
    data: TicketData,
    last: LastResult | None,
) -> PlanReading | None:
    """The one that some choices come to, or None if they make no sense together."""
    try:
        choose = on("incident")[1]
        follow = choose("follow", None, ["", "those", *["same"] * bool(last)])
        is_of_tickets = data.main.noun in TABLE_NOUNS.values()
        table = slots.TABLES.get(choose("table") if is_of_tickets else "")
        start = Plan(table=table or "incident")
        if follow and not last:
            raise Unclear(NO_EARLIER_ANSWER)
        if follow == "same" and last:
            start = last.plan.replace(table=table or table_of(last.plan))
        elif follow and last:
            if table not in (None, table_of(last.plan)):
                raise Senseless
            start = Plan(table=table_of(last.plan), filters=last.rows())
        question, choose = on(start.table)
        found = Findings(question, Columns(question.vocabulary.dataset, data), choose)
        plan = assemble(found, start, follow == "same")
        if last and follow == "same" and _is_about_what_was_kept(start, plan):
            plan = plan.replace(filters=joined([*plan.filters, *last.rows()], found.columns))
    except Senseless:
        return None
    except (Unclear, PlanError) as refusal:
        return PlanReading(None, refusal)
    return PlanReading(plan, remarks=found.remarks * (follow != "same"))


def _is_about_what_was_kept(start: Plan, plan: Plan) -> bool:
    """After "the 5 oldest", "by priority" splits those five. After "top 3", so does their total."""
    has_lost_limit = (start.top or start.having) and not (plan.top or plan.having)
    is_regrouped = start.has_keys and plan.has_keys
    return bool(has_lost_limit and start.is_one_result and not is_regrouped)


def gist(reading: PlanReading) -> str:
    """The same for two readings that give the same numbers."""
    if not (plan := reading.plan):
        return "declined"
    measure = plan.measure.model_copy(update={"label": "", "shows_counts": False})
    if measure.kind == "list" and not plan.top:
        measure = Measure()  # Its sentence has the count.
    is_whole = not plan.top
    sort = "natural" if is_whole and (plan.sort == "descending" or not plan.has_keys) else plan.sort
    view = "result" if plan.view == "trend" and plan.bucket else plan.view
    same: dict[str, object] = {
        "chart": "auto",
        "sort": sort,
        "measure": measure,
        "groups": sorted(plan.groups),
    }
    same |= {"filters": [], "view": view}
    return plan.model_copy(update=same).model_dump_json() + str(sorted(map(_gist_of, plan.filters)))


def _gist_of(condition: Filter) -> str:
    if isinstance(condition, OneOf):
        condition = condition.having(sorted(condition.values))
    text = condition.model_dump_json(exclude_defaults=True)
    if isinstance(condition, Range) and not condition.field.endswith(("count", "hour")):
        return text.replace("at_least", "above").replace("at_most", "below")
    return text
