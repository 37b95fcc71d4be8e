"""An article without the parts that are about other codes than the one asked for."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from services.knowledge.codes import Code, codes_in, is_about_another, mentions
from services.knowledge.reading.blocks import Block, blocks, cells, joined
from services.knowledge.retrieve.retriever import Article, Hit
from services.store.passages import Passage
from services.text.sentences import sentences

TELLING_HITS = 4


def binding_codes(question: str, hits: Sequence[Hit]) -> list[Code]:
    """Error codes, and other codes of a kind that the best passages tell apart.

    That leaves out what is only mentioned in passing, such as the caller's asset tag.
    """
    best = "\n".join(hit.passage.wording for hit in hits[:TELLING_HITS])
    named = codes_in(best)
    return [
        code
        for code in codes_in(question)
        if code.is_error or mentions(best, code) or any(map(code.resembles, named))
    ]


def narrowed(article: Article, asked: list[Code]) -> list[Passage]:
    """Nothing, if the article does not name a code of each kind that was asked for."""
    if not asked:
        return list(article.passages)
    whole = "\n".join(passage.wording for passage in article.passages)
    labels = "\n".join([article.title, *(passage.heading for passage in article.passages)])
    keys = {code.key for code in codes_in(whole)}
    # A port or a count can have the same digits as an error, so those must read as a code.
    named = [
        code
        for code in asked
        if code.key in keys
        or mentions(labels if code.is_error and code.key.isdecimal() else whole, code)
    ]
    if not all(any(map(code.resembles, named)) for code in asked):
        return []
    # The model's name in "P400 shows E418" must not pass for the error, if the article has others.
    series = {(code.key[0], code.shape) for code in codes_in(whole)}
    series -= {(code.key[0], code.shape) for code in named}
    if any(code.key[0].isalpha() and (code.key[0], code.shape) in series for code in asked):
        return []
    has_others = any(_is_rival(other, asked) for other in codes_in(whole))
    is_divided = any(_is_rival(other, asked) for other in codes_in(labels))
    kept = []
    for heading, group in groupby(article.passages, lambda passage: passage.heading):
        section = list(group)
        # Where the codes are only rows or lines, a section that names none holds for them all.
        is_general = not (is_divided or any(_names_any(it.text, asked) for it in section))
        label = next(
            (
                each
                for each in (*reversed(heading.split(" > ")), article.title)
                if _names_any(each, asked)
            ),
            "",
        )
        is_owned = bool(label) and not is_about_another(label, asked)
        is_sole = is_owned and not any(_is_rival(other, asked) for other in codes_in(label))
        tracker = _TopicTracker(
            asked, on_topic=is_owned or is_general or not has_others, stays=is_sole
        )
        for passage in section:
            if text := joined(
                [part for block in blocks(passage.text) if (part := tracker.keep(block))]
            ):
                kept.append(replace(passage, text=text))
    return kept


class _TopicTracker:
    """Text belongs to the code named last, unless a heading has given the section to ours."""

    def __init__(self, asked: list[Code], *, on_topic: bool, stays: bool) -> None:
        self._asked = asked
        self._on_topic = on_topic
        self._stays = stays

    def keep(self, block: Block) -> Block | None:
        if block.kind == "step" and self._stays and self._on_topic:
            return block
        parts = sentences(block.text) if block.kind == "prose" else [block.text]
        kept = [part for part in parts if self._belongs(part)]
        if self._stays and block.kind != "step" and not block.text.endswith(":"):
            self._on_topic = True
        if len(kept) == len(parts):
            return block
        return replace(block, text=" ".join(kept)) if kept else None

    def _belongs(self, text: str) -> bool:
        if _names_any(text, self._asked):
            self._on_topic = not is_about_another(text, self._asked) and not self._leads_with_rival(
                text
            )
        return self._on_topic

    def _leads_with_rival(self, text: str) -> bool:
        """As in "E22 | Fan stuck (not to be confused with E21) | Replace the fan"."""
        return text.startswith("|") and is_about_another(cells(text)[0], self._asked)


def _names_any(text: str, asked: list[Code]) -> bool:
    return is_about_another(text, asked) or any(mentions(text, code) for code in asked)


def _is_rival(other: Code, asked: list[Code]) -> bool:
    return any(map(other.resembles, asked)) and all(other.key != code.key for code in asked)


def narrowed_hits(question: str, hits: list[Hit]) -> list[Hit]:
    """The hits, with their articles cut down to the codes that the question names."""
    asked = binding_codes(question, hits)
    articles = {hit.article.number: hit.article for hit in hits}
    cut = {n: replace(each, passages=tuple(narrowed(each, asked))) for n, each in articles.items()}
    return [
        Hit(cut[hit.article.number], passage, hit.relevance)
        for hit in hits
        for passage in cut[hit.article.number].passages
        if passage.position == hit.passage.position
    ]
