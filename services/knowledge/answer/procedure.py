"""Which part of an article tells what to do. The best match is often the symptom, not the fix."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

from services.knowledge.reading.blocks import blocks
from services.store.passages import Passage
from services.text.tokens import terms

# In the reranker's logits: how much better another section must match to win over the steps.
STEPS_ADVANTAGE = 2.0
LONGEST_PROCEDURE = 2500

_REMEDY = re.compile(
    r"\b(?:fix|resolution|solution|workaround|answer|instructions|procedure|steps)\b", re.I
)
_LEAD_UP = re.compile(
    r"(?:symptoms?|cause|issue|problem|question|environment|overview|summary|introduction"
    r"|description|steps to reproduce)?:?",
    re.I,
)
_BEFOREHAND = re.compile(r"before you|prerequisite|requirements|warning|you (?:will )?need", re.I)
_ASKS_WHY = re.compile(r"\b(?:why|means?|causes?)\b", re.I)
_ONE_OF_SEVERAL = re.compile(r"(?:step|part) \d|\d+[.)] ", re.I)
_ASKING = frozenset(
    terms("use fix get need want help caller user customer set up steps solve try say")
)

Section = list[Passage]


def sections_of(passages: Sequence[Passage]) -> list[Section]:
    return [list(section) for _, section in groupby(passages, lambda each: each.heading)]


def own_heading(section: Section) -> str:
    return section[0].heading.rpartition(" > ")[2]


def says_something(heading: str, title: str) -> bool:
    """A heading such as "macOS" tells which steps follow, where "Fix" does not."""
    return bool(set(terms(heading)) - set(terms(title))) and not _REMEDY.fullmatch(heading)


def is_remedy(section: Section) -> bool:
    heading = own_heading(section)
    if heading and _LEAD_UP.fullmatch(heading):
        return False
    has_steps = any(block.kind == "step" for each in section for block in blocks(each.text))
    return has_steps or bool(_REMEDY.search(heading) or _ONE_OF_SEVERAL.match(heading))


def what_to_do(
    question: str, passages: Sequence[Passage], scores: Mapping[Passage, float]
) -> list[Section]:
    """`scores` has the relevance of some of the `passages`, which are those of one article."""
    sections = sections_of(passages)

    def relevance(section: Section) -> float:
        return max(scores.get(each, -float("inf")) for each in section)

    best = max(sections, key=relevance)
    remedies = [section for section in sections if is_remedy(section)]
    if not remedies:
        return [best]
    remedy = max(remedies, key=relevance)
    asked = set(terms(question)) - _ASKING
    particular = asked - set(terms(passages[0].title))
    # Words that only one section has point to that section rather than to the whole article.
    elsewhere = particular & _terms(best) - _terms(remedy)
    is_lead_up = _LEAD_UP.fullmatch(own_heading(best))
    is_close = relevance(best) - relevance(remedy) < STEPS_ADVANTAGE and len(elsewhere) < 2
    if best not in remedies and elsewhere and not is_lead_up and not is_close:
        return [best]
    if _ONE_OF_SEVERAL.match(own_heading(remedy)):
        chosen = [each for each in remedies if _ONE_OF_SEVERAL.match(own_heading(each))]
    elif particular & _terms(remedy) or sum(map(_size, remedies)) > LONGEST_PROCEDURE:
        chosen = [remedy]
    else:
        chosen = remedies
    if _ASKS_WHY.search(question):
        chosen += [each for each in sections if "cause" in own_heading(each).lower()]
    return [each for each in sections if each in chosen or _BEFOREHAND.search(own_heading(each))]


def _terms(section: Section) -> set[str]:
    return {term for each in section for term in terms(f"{each.heading} {each.text}")}


def _size(section: Section) -> int:
    return sum(len(each.text) for each in section)
