"""A small model often stops after one or two changes. What it passed over is read by itself."""

from dataclasses import replace

from services.agent.corrections import TEXTS, UPDATE
from services.agent.task import CARD, THIS
from services.agent.tools import create_incident
from services.agent.tools.registry import TOOLS
from services.models.calling.forecast import Forecast
from services.models.calling.reader import CallReader, CallReading
from services.models.calling.tools import Grounding
from services.text.tokens import terms

MAX_CLAUSES = 2
MIN_SCORE = 0.12
"""For the whole message. Below it, the clause only sounds like a change when it stands alone."""
_CHANGES = ("state", "assigned_to", "assignment_group", "priority", "impact", "urgency", "category")
_GO_WITH = {"state": ("hold_reason", "close_code")}


def with_overlooked(reader: CallReader, grounding: Grounding, reading: CallReading) -> CallReading:
    """A change is added only if both the examples and the model find it in the clause."""
    calls = [it for it in reading.calls if it.name in (UPDATE, create_incident.TOOL.name)]
    if len(calls) != 1 or calls[0].subject == CARD:
        return reading
    call, clear = calls[0], reading.forecasts.get(UPDATE, Forecast()).in_a_clause
    lacking = [it for it in _CHANGES if it in clear and it in TOOLS[call.name].parameters]
    scores = reading.forecasts.get(call.name, Forecast()).scores
    lacking = [it for it in lacking if it not in call.arguments and scores.get(it, 0) >= MIN_SCORE]
    texts = (v for k, v in call.arguments.items() if k in TEXTS and k != "description")
    quoted = set(terms(" ".join(texts)))
    clauses = dict.fromkeys(clear[it] for it in lacking if quoted.isdisjoint(terms(clear[it])))
    arguments = dict(call.arguments)
    for clause in list(clauses)[:MAX_CLAUSES]:
        alone = Grounding(clause, [THIS], candidates=grounding.candidates)
        found = next((it.arguments for it in reader.read_as(UPDATE, alone).calls), {})
        found = {k: v for k, v in found.items() if v not in call.arguments.values()}
        for name in (it for it in lacking if clear[it] == clause and it in found):
            arguments |= {it: found[it] for it in (name, *_GO_WITH.get(name, ())) if it in found}
    whole = call.model_copy(update={"arguments": arguments})
    return replace(reading, calls=[whole if it is call else it for it in reading.calls])
