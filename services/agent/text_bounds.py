"""Where a quoted text starts and ends. A small model stops after a clause, or never stops."""

import re

from services.agent.corrections import TEXTS, is_a_name
from services.changes.fields import JOURNALS
from services.models.calling.forecast import Forecast
from services.models.calling.syntax import Call
from services.models.calling.tools import Grounding
from services.text.record_numbers import record_numbers
from services.text.tokens import terms

MIN_CLAUSE_TERMS = 2

_FOLLOWING = re.compile(r"(?:,| and ).*?(?=[.!?](?:\s|$)|$)")
_AFTER_A_NAME = re.compile(r" (?!and )(\w.*?)(?=[.!?](?:\s|$)|$)")
_SINCE_A_COLON = re.compile(r": ([^:.!?\n]+)$")
_SENTENCE_END = re.compile(r"(?<=\w\w\w[.!?])\s+")


def with_text_after_name(grounding: Grounding, call: Call) -> Call:
    """A model may quote only the name of whoever is to be told. What to tell them follows it."""
    name = call.arguments.get("comments", "")
    rest = _AFTER_A_NAME.match(grounding.message.partition(name)[2]) if name else None
    if not rest or not is_a_name(grounding, name) or len(terms(rest[1])) <= MIN_CLAUSE_TERMS:
        return call
    if any(str(it).casefold() in rest[1].casefold() for it in call.arguments.values()):
        return call
    return call.model_copy(update={"arguments": call.arguments | {"comments": rest[1]}})


def without_instructions(request: str, call: Call, forecast: Forecast) -> Call:
    """Unless it was dictated, a text ends before a sentence that asks for one of the changes."""
    given = call.arguments
    asking = [it for name, it in forecast.in_a_clause.items() if name in given.keys() - TEXTS]
    arguments = dict(given)
    for name in (it for it in (*JOURNALS, "close_notes", "short_description") if it in given):
        if request.partition(given[name])[0].rstrip().endswith((":", '"', "“")):
            continue
        is_told_in_full = name == "short_description" and given.get("description") == request
        for end in _SENTENCE_END.finditer(given[name]):
            following = _SENTENCE_END.split(given[name][end.end() :])[0]
            if is_told_in_full or any(it.strip() in following for it in asking):
                arguments[name] = given[name][: end.start()].removesuffix(".")
                break
    return call.model_copy(update={"arguments": arguments})


def with_whole_text(request: str, calls: list[Call], forecast: Forecast) -> list[Call]:
    """It grows within its sentence, and only over words that ask for nothing else."""
    texts = [name for call in calls for name in JOURNALS if name in call.arguments]
    if len(calls) != 1 or not texts:
        return calls
    others = dict(calls[0].arguments)
    name = "work_notes" if "work_notes" in texts else "comments"
    before, text, after = request.partition(others.pop(name))
    if not text:
        return calls
    used = {*terms(" ".join(map(str, others.values()))), *terms(" ".join(others)), "note"}
    asking = [it for asked, it in forecast.in_a_clause.items() if asked != name]

    def is_more(words: str) -> bool:
        is_taken = record_numbers(words) or used & set(terms(words))
        is_asking = any(it in words or words.strip(" ,") in it for it in asking)
        return len(terms(words)) >= MIN_CLAUSE_TERMS and not (is_taken or is_asking)

    if name == "work_notes" and (start := _SINCE_A_COLON.search(before)) and is_more(start[1]):
        text = start[1] + text
    if (rest := _FOLLOWING.match(after)) and is_more(rest[0]):
        # What follows a comment may be an aside that the caller must not read.
        is_joined = re.match(",? and ", rest[0]) and "," not in rest[0][1:]
        text += rest[0] if name == "work_notes" or is_joined else ""
    return [calls[0].model_copy(update={"arguments": calls[0].arguments | {name: text}})]
