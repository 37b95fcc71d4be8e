"""A small model often quotes only one clause of a note or a comment. This gives it the rest."""

import re

from services.changes.fields import JOURNALS
from services.models.calling.forecast import Forecast
from services.models.calling.syntax import Call
from services.text.record_numbers import record_numbers
from services.text.tokens import terms

MIN_CLAUSE_TERMS = 2

_FOLLOWING = re.compile(r"(?:,| and ).*?(?=[.!?](?:\s|$)|$)")
_SINCE_A_COLON = re.compile(r": ([^:.!?\n]+)$")


def with_whole_text(request: str, calls: list[Call], forecast: Forecast) -> list[Call]:
    """It grows within its sentence, and only over words that ask for nothing else."""
    texts = [name for call in calls for name in JOURNALS if name in call.arguments]
    if len(calls) != 1 or len(texts) != 1:
        return calls
    others = dict(calls[0].arguments)
    before, text, after = request.partition(others.pop(name := texts[0]))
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
