"""Which parts of an article go into an answer that quotes it.

Asked to point at the right part, a small model often misses. Asked of each part in turn whether it
holds the answer, it gives odds that rank them well, and far better than the reranker does.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from services.knowledge.answer.coverage import about, log_odds
from services.knowledge.answer.excerpts import Excerpt, sections_of
from services.knowledge.answer.narrowing import binding_codes
from services.knowledge.answer.roles import line_classifier
from services.knowledge.codes import mentions
from services.knowledge.reading.blocks import Block, blocks, joined, lines_of
from services.models.models import Models
from services.search.index import fuse
from services.text.tokens import without_link_targets

IN_SECTION = "Yes or No: does the answer to this very case lie in the section “{}”?"
IN_PART = "Yes or No: does the answer to this very case lie in the part that begins “{}”?"
MAX_ASKED = 7
OPENING_WORDS = 10
# In log odds: how far behind the best a part may be and still be shown.
MARGIN, BRANCH_MARGIN, NARROW_MARGIN, STEPS_BONUS = 1.9, 1.4, 1.0, 0.6
NOT_THERE = -1.5
LINE_WEIGHT = 0.25
"""Of a part's best line, by the search models. It counts double where there is no heading."""
# In the reranker's logits.
CLEAR_LINE, LINE_MARGIN = 1.5, 2.0
SHORT_INTRODUCTION, SHORT_PARAGRAPH, LONG_PROSE = 450, 350, 750
SHORT_TABLE = 8
_LABELLED = re.compile(r"[^:.]{3,80}: \S.{20}")
"""A bullet that opens with its condition."""


@dataclass(frozen=True)
class Part:
    """A section or, where an article has no headings, a paragraph with what hangs on it."""

    heading: str
    blocks: list[Block]
    is_introduction: bool = False

    @property
    def text(self) -> str:
        return " ".join(line for block in self.blocks for line in lines_of(block))

    @property
    def has_steps(self) -> bool:
        return any(block.kind == "step" for block in self.blocks)


def parts_of(excerpt: Excerpt) -> list[Part]:
    """A section that the model read only some of is whole here, so that no step is lost."""
    read, parts = {passage.heading for passage in excerpt.passages}, []
    sections = sections_of(excerpt.article.passages)
    for section in sections:
        found = [block for passage in section for block in blocks(passage.text)]
        if not any(block.kind == "step" for block in found):
            shown = (passage for passage in section if passage in excerpt.passages)
            found = [block for passage in shown for block in blocks(passage.text)]
        if not found or section[0].heading not in read:
            continue
        size = sum(len(block.text) for block in found)
        is_long_prose = size > LONG_PROSE and all(block.kind == "prose" for block in found)
        if section[0].heading and not is_long_prose:
            parts.append(Part(section[0].heading, found))
        elif len(sections) > 1 and size <= SHORT_INTRODUCTION:
            parts.append(Part("", found, is_introduction=True))
        else:
            parts += _paragraphs(found)
    return parts


def _paragraphs(found: list[Block]) -> list[Part]:
    parts: list[Part] = []
    for block in found:
        # A line that does not end a sentence is a heading, or leads up to what follows.
        if parts and (block.kind != "prose" or _leads_on(parts[-1].blocks[-1])):
            parts[-1].blocks.append(block)
        else:
            parts.append(Part("", [block]))
    return parts


def _leads_on(block: Block) -> bool:
    return (
        block.kind == "prose"
        and not block.text.endswith((".", "!", ")", '"'))
        and (block.text.endswith((":", "?")) or len(block.text.split()) <= OPENING_WORDS)
    )


def likely_parts(excerpt: Excerpt) -> list[Part]:
    """With no model: the part that matched best, and all that have steps or come before them."""
    matched = blocks(excerpt.best.passage.text)
    return [
        part
        for part in parts_of(excerpt)
        if part.has_steps or any(it in matched for it in part.blocks) or _is_prerequisite(part)
    ]


def likely_text(excerpt: Excerpt) -> str:
    parts = likely_parts(excerpt)
    texts = [[f"## {it.heading}"] * bool(it.heading) + [joined(it.blocks)] for it in parts]
    return "\n\n".join(text for each in texts for text in each)


class Selector:
    def __init__(self, models: Models, excerpt: Excerpt, question: str, wording: str) -> None:
        """`wording` is the question in the article's language."""
        self._models = models
        self._excerpt = excerpt
        self._question = question
        self._parts = parts_of(excerpt)
        self._lines = [
            (at, block, line)
            for at, part in enumerate(self._parts)
            for block in part.blocks
            for line in lines_of(block)
        ]
        texts = [
            without_link_targets(f"{self._parts[at].heading}: {line}".removeprefix(": "))
            for at, _, line in self._lines
        ]
        self._relevance = models.rerank(wording, texts)
        asked, *vectors = np.array(models.search_embeddings().embed_documents([wording, *texts]))
        cosines = {at: float(asked @ vector) for at, vector in enumerate(vectors)}
        self._scores = fuse((1, dict(enumerate(self._relevance))), (1, cosines))
        self._ranked = list(self._scores)
        self._codes = binding_codes(wording, [excerpt.best])

    def what_to_do(
        self, is_narrow: bool, is_sendable: Callable[[Part], bool] | None = None
    ) -> list[Part]:
        """Whole parts, with the prerequisites and the introduction, which often warns.

        `is_sendable` is given for an email, where a part for the desk must not crowd out the rest.
        """
        odds, is_email = self._odds(), is_sendable is not None
        best = max(odds.values(), default=0)
        if is_sendable:
            own = [it for at, it in odds.items() if is_sendable(self._parts[at])]
            best = max((it for it in own if best - it <= 2 * MARGIN), default=best)
        chosen = []
        for at, part in enumerate(self._parts):
            margin = NARROW_MARGIN if is_narrow else MARGIN
            margin += STEPS_BONUS * part.has_steps
            has_code = any(mentions(part.text, code) for code in self._codes)
            if (at in odds and best - odds[at] <= margin) or has_code:
                part = self._with_fitting_rows(part, is_narrow or is_email)
                chosen.append(self._with_fitting_branches(part) if is_email else part)
            elif _is_prerequisite(part) or (part.is_introduction and not (is_narrow and odds)):
                chosen.append(part)
        return chosen

    def facts(self) -> list[Part]:
        """The paragraphs that state it, or the likely parts if the reranker is not sure."""
        top = max(self._relevance, default=0)
        near = [at for at in self._ranked if top - self._relevance[at] < LINE_MARGIN]
        lines = list(dict.fromkeys([*self._ranked[:1], *near]))[:2]
        whole: set[int] = set()
        if top < CLEAR_LINE:
            odds = self._odds()
            whole = {at for at in odds if max(odds.values()) - odds[at] <= NARROW_MARGIN}
        chosen = []
        for at, part in enumerate(self._parts):
            own = [self._lines[each] for each in lines if self._lines[each][0] == at]
            if at in whole or (whole and part.is_introduction):
                chosen.append(part)
            elif own:
                chosen.append(replace(part, blocks=_around(part, [it[1:] for it in own])))
        return chosen

    def has_answer(self) -> bool:
        """Whether any one part may hold it. The whole can pass for being about the same product."""
        parts = (self._parts[at] for at in self._matches())
        asked = [part for part in parts if not part.is_introduction][:MAX_ASKED]
        return len(asked) < 2 or any(self._ask(it.heading, it.text) > NOT_THERE for it in asked)

    def best_line(self, parts: Sequence[Part]) -> str:
        shown = " ".join(part.text for part in parts)
        return next((line for at in self._ranked if (line := self._lines[at][2]) in shown), "")

    def _matches(self) -> dict[int, float]:
        """By the part's place, the score of its best line. The best part is first."""
        matches: dict[int, float] = {}
        for each, score in self._scores.items():
            matches.setdefault(self._lines[each][0], score)
        return matches

    def _odds(self) -> dict[int, float]:
        """By the part's place. Of very many parts, those with the best lines are asked about."""
        matches = self._matches()
        asked = [at for at in matches if not self._parts[at].is_introduction][:MAX_ASKED]
        if len(asked) == 1:
            return {asked[0]: 0}
        weight = LINE_WEIGHT * (1 if any(part.heading for part in self._parts) else 2)
        return {
            at: self._ask(self._parts[at].heading, self._parts[at].text) + weight * matches[at]
            for at in asked
        }

    def _ask(self, heading: str, text: str) -> float:
        opening = " ".join(text.split()[:OPENING_WORDS])
        asked = IN_SECTION.format(heading) if heading else IN_PART.format(opening)
        return log_odds(self._models, about(self._excerpt, self._question, asked))

    def _with_fitting_rows(self, part: Part, is_choosy: bool) -> Part:
        """An analyst can scan a short table. A user is sent only the rows for their case."""
        ranked = (self._lines[at] for at in self._ranked)
        rows = [block for _, block, _ in ranked if block in part.blocks and block.kind == "row"]
        kept = rows[:SHORT_TABLE]
        if is_choosy and len(rows) > 1:
            odds = {row: self._ask("", row.text.strip("| ")) for row in rows[:MAX_ASKED]}
            kept = [row for row in odds if max(odds.values()) - odds[row] <= NARROW_MARGIN]
        return replace(part, blocks=[it for it in part.blocks if it in kept or it not in rows])

    def _with_fitting_branches(self, part: Part) -> Part:
        """Of a list in which each bullet is a case, a user is sent those that may be theirs."""
        bullets = [block for block in part.blocks if block.kind == "bullet"]
        lines = {block: lines_of(block)[0] for block in bullets}
        if not 1 < len(bullets) <= MAX_ASKED or not all(map(_LABELLED.match, lines.values())):
            return part
        odds = {block: self._ask("", line) for block, line in lines.items()}
        unfit = [block for block in odds if max(odds.values()) - odds[block] > BRANCH_MARGIN]
        return replace(part, blocks=[block for block in part.blocks if block not in unfit])


def _is_prerequisite(part: Part) -> bool:
    return bool(part.heading) and line_classifier().is_prerequisite(part.heading, part.text)


def _around(part: Part, lines: Sequence[tuple[Block, str]]) -> list[Block]:
    """A list or a short table stays whole. Of a long paragraph, the sentences beside a line."""
    kept = []
    kinds = {block.kind for block, _ in lines} - {"prose"}
    leads_in = any(line.endswith(":") for _, line in lines)
    is_short = sum(block.kind != "prose" for block in part.blocks) <= SHORT_TABLE
    for block in part.blocks:
        own = [line for each, line in lines if each == block]
        if own and block.kind == "prose" and len(block.text) > SHORT_PARAGRAPH:
            said = lines_of(block)
            near = [it for at, it in enumerate(said) if set(said[max(at - 1, 0) : at + 2]) & {*own}]
            kept.append(replace(block, text=" ".join(near)))
        elif (
            own
            or (block.kind in kinds and is_short)
            or (leads_in and block.kind != "prose")
            or (kinds and block.text.endswith(":"))
        ):
            kept.append(block)
    return kept
