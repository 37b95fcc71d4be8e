"""A small model often stops after one or two changes. What it passed over is read by itself."""

import re
from dataclasses import replace

from services.agent.corrections import TEXTS, UPDATE
from services.agent.task import CARD, THIS
from services.agent.tools import create_incident
from services.agent.tools.registry import TOOLS
from services.models.calling.forecast import CLAUSE_IS_CLEAR, LIKELY, Forecast, value_label
from services.models.calling.reader import CallReader, CallReading
from services.models.calling.syntax import Call
from services.models.calling.tools import Grounding
from services.text.tokens import terms

MAX_CLAUSES = 2
MIN_SCORE = 0.12
"""For the whole message. Below it, the clause only sounds like a change when it stands alone."""
MIN_NOTE_SCORE = 0.35
_CHANGES = ("state", "assigned_to", "assignment_group", "priority", "impact", "urgency", "category")
_LEVELS = {"priority", "impact", "urgency"}
_GO_WITH = {"state": ("hold_reason", "close_code")}


def with_overlooked(reader: CallReader, grounding: Grounding, reading: CallReading) -> CallReading:
    """Something is added only if both the examples and the model find it there."""
    calls = [it for it in reading.calls if it.name in (UPDATE, create_incident.TOOL.name)]
    if len(calls) != 1 or calls[0].subject == CARD:
        return reading
    whole = _with_changes(reader, grounding, reading, calls[0])
    whole = _with_note(reader, grounding, reading.forecasts.get(UPDATE, Forecast()), whole)
    return replace(reading, calls=[whole if it is calls[0] else it for it in reading.calls])


def with_described_subject(
    reader: CallReader, grounding: Grounding, reading: CallReading
) -> CallReading:
    """With no ticket at hand, `this` can stand for a fault that the message describes."""
    if [it.subject for it in reading.calls] != [THIS]:
        return reading
    if (kind := reader.tools[reading.kind]).subject != "or arguments":
        return reading
    again = reader.read_as(kind.name, replace(grounding, subjects=[]))
    pointing = (it for it in kind.parsed_examples if it.calls and it.calls[0].subject)
    quoted = " ".join(str(value) for it in again.calls for value in it.arguments.values())
    is_described = set(terms(quoted)) - set(terms(" ".join(it.message for it in pointing)))
    return again if is_described else reading


def _with_changes(
    reader: CallReader, grounding: Grounding, reading: CallReading, call: Call
) -> Call:
    clear = reading.forecasts.get(UPDATE, Forecast()).in_a_clause
    scores = reading.forecasts.get(call.name, Forecast()).scores
    # A second level that is only mentioned, as the one that is wrong, would contradict the first.
    settled = {*call.arguments, *(() if _LEVELS.isdisjoint(call.arguments) else _LEVELS)}
    lacking = [
        name
        for name in _CHANGES
        if name in clear.keys() & TOOLS[call.name].parameters.keys() - settled
        and scores.get(name, 0) >= (LIKELY if name == "assigned_to" else MIN_SCORE)
    ]
    quoted = set(terms(" ".join(_texts(call))))
    clauses = dict.fromkeys(clear[it] for it in lacking if quoted.isdisjoint(terms(clear[it])))
    arguments = dict(call.arguments)
    for clause in list(clauses)[:MAX_CLAUSES]:
        found, forecast = read_alone(reader, grounding, clause)
        for name in (it for it in lacking if clear[it] == clause and it in found):
            # A clause that says to leave a field alone is read as a change too, to any value.
            is_meant = not set(terms(found[name])).isdisjoint(terms(clause)) or (
                forecast.scores.get(value_label(name, found[name]), 0) >= LIKELY
            )
            is_meant = is_meant or (found[name].isdecimal() and found[name] in clause)
            is_repeat = found[name] in call.arguments.values() and (
                grounding.message.casefold().count(found[name].casefold()) < 2
            )
            if is_meant and not is_repeat:
                names = (name, *_GO_WITH.get(name, ()))
                arguments |= {it: found[it] for it in names if it in found}
    return call.model_copy(update={"arguments": arguments})


def _with_note(reader: CallReader, grounding: Grounding, forecast: Forecast, call: Call) -> Call:
    """From a sentence of its own, as a note has many clauses."""
    clause = forecast.in_a_clause.get("work_notes")
    is_wanted = forecast.scores.get("work_notes", 0) >= MIN_NOTE_SCORE
    if call.name != UPDATE or "work_notes" in call.arguments or not (clause and is_wanted):
        return call
    sentences = re.split(r"(?<=[.!?])\s+", grounding.message)
    sentence = next((it for it in sentences if clause.strip() in it), grounding.message)
    if len(sentences) == 1 or any(it in sentence or sentence in it for it in _texts(call)):
        return call
    found, alone = read_alone(reader, grounding, sentence)
    if "work_notes" not in found or alone.scores.get("work_notes", 0) < CLAUSE_IS_CLEAR:
        return call
    note = {"work_notes": found["work_notes"]}
    return call.model_copy(update={"arguments": call.arguments | note})


def read_alone(
    reader: CallReader, grounding: Grounding, part: str
) -> tuple[dict[str, str], Forecast]:
    reading = reader.read_as(UPDATE, Grounding(part, [THIS], candidates=grounding.candidates))
    found = next((it.arguments for it in reading.calls), {})
    return found, reading.forecasts.get(UPDATE, Forecast())


def _texts(call: Call) -> list[str]:
    return [text for name, text in call.arguments.items() if name in set(TEXTS) - {"description"}]
