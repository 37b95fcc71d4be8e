"""An answer laid out from the articles' own lines, as a small model drops and invents steps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from services.control import emit
from services.events import Notice
from services.knowledge.answer import rewording
from services.knowledge.answer.excerpts import Excerpt
from services.knowledge.answer.for_users import for_users
from services.knowledge.answer.selection import Part, parts_of
from services.knowledge.events import Understood
from services.knowledge.reading.blocks import Block, lines_of, row_as_sentence
from services.knowledge.verify.citations import with_citations
from services.models.models import Models
from services.text.languages import ENGLISH, language_of
from services.text.sentences import LIST_MARK, sentences

TRANSLATED = "The model translated the article. A citation opens its own words."
THANKS = "Thank you for getting in touch."
OFFER = "If you need any more help, just reply to this email."
_MUST_STAY = re.compile(r"\b(?:not|never|must|only|warning|before|first)\b|n't|[`\\\d]", re.I)


@dataclass(frozen=True)
class Quotation:
    excerpt: Excerpt
    parts: list[Part]
    position: int
    """Of its source, from 1."""
    line: str = ""
    """The answer in one line, if a fact was asked for."""


class Quoter:
    def __init__(self, models: Models, asked: Understood, sender: str) -> None:
        self._models = models
        self._asked = asked
        self._sender = sender
        self._untranslated = 0

    def write(self, quotations: Sequence[Quotation]) -> Iterator[str]:
        if self._asked.form == "line":
            yield " ".join(map(self._one_line, quotations))
        elif self._asked.form == "email":
            yield from self._email(quotations)
        else:
            yield from self._plain(quotations)
        if any(language_of(each.excerpt.text) != self._asked.language for each in quotations):
            emit(Notice(text=TRANSLATED))
        if count := self._untranslated:
            lines = "1 line is" if count == 1 else f"{count} lines are"
            emit(Notice(text=f"{lines} left untranslated, as the translation failed its check."))

    def in_their_language(self, text: str, language: str = ENGLISH) -> str:
        if language == self._asked.language:
            return text
        return rewording.translated(self._models, text, self._asked.language)

    def _plain(self, quotations: Sequence[Quotation]) -> Iterator[str]:
        for at, each in enumerate(quotations):
            yield "\n\n" * bool(at)
            yield from self._body(each, set(), is_titled=len(quotations) > 1)

    def _email(self, quotations: Sequence[Quotation]) -> Iterator[str]:
        asked, sendable = self._asked, []
        for each in quotations:
            parts, to_reword = for_users(each.parts, parts_of(each.excerpt))
            if any(not it.is_introduction for it in parts) or (parts and not each.parts[1:]):
                sendable.append((replace(each, parts=parts), to_reword))
        if not sendable:
            emit(Notice(text="All of this is for the service desk, so it was not made an email."))
            yield from self._plain(quotations)
            return
        if _size(it for it, _ in sendable) < _size(quotations):
            emit(Notice(text="Lines that seem meant for the service desk were left out."))
        first = sendable[0][0].excerpt
        title = self.in_their_language(first.article.title, language_of(first.text))
        yield f"Subject: {title}\n\n"
        name = asked.recipient or "customer" * bool(asked.tone)
        yield self._frame(f"Dear {name}," if name else "Hello,") + "\n\n"
        if not asked.brevity:
            yield f"{self._frame(THANKS, asked.tone)}\n\n"
        for each, to_reword in sendable:
            yield from self._body(each, to_reword, is_titled=len(sendable) > 1)
            yield "\n\n"
        if not asked.brevity:
            yield f"{self._frame(OFFER, asked.tone)}\n\n"
        yield f"{self._frame('Kind regards,')}\n{self._sender}"

    def _frame(self, text: str, tone: str = "") -> str:
        return self.in_their_language(
            (tone and rewording.reworded(self._models, text, tone)) or text
        )

    def _body(self, quotation: Quotation, to_reword: set[str], is_titled: bool) -> Iterator[str]:
        language, before, number = language_of(quotation.excerpt.text), "", 0
        for block in self._blocks(quotation, is_titled):
            mark = LIST_MARK.match(block.text) if block.kind in ("step", "bullet") else None
            lead, text = (mark[0], block.text[mark.end() :]) if mark else ("", block.text)
            if block.kind == "step" and self._asked.form == "email" and mark and mark[1]:
                number = 1 if mark[1] == "1" else number + 1  # Steps may have been left out.
                lead = f"{number}. "
            number *= block.kind != "heading"
            if block.kind != "code":
                wish = rewording.TO_THE_USER if block.text in to_reword else ""
                text = self._worded(text, language, wish or self._tone_for(block))
            if block.kind == "heading":
                text = f"**{text.rstrip(':')}**"
            elif block.kind != "code":
                text = with_citations(text, [quotation.position])
            is_run = block.kind == before and block.kind in ("step", "bullet")
            yield ("\n" if is_run else "\n\n" if before else "") + lead + text
            before = block.kind

    def _blocks(self, quotation: Quotation, is_titled: bool) -> list[Block]:
        asked, parts = self._asked, quotation.parts
        if asked.brevity and len(parts) > 1:
            parts = [part for part in parts if not part.is_introduction]
        found = [Block("heading", quotation.excerpt.article.title)] * is_titled
        for part in parts:
            own = [
                Block("bullet", f"- {row_as_sentence(it)}") if it.kind == "row" else it
                for it in part.blocks
            ]
            if asked.form == "steps" and not any(each.has_steps for each in parts):
                lines = [line for block in part.blocks for line in lines_of(block)]
                own = [Block("step", f"{at}. {line}") for at, line in enumerate(lines, 1)]
            is_bare_fact = asked.wants_fact and len(parts) == 1 and own[0].kind == "prose"
            if part.heading and not is_bare_fact:
                found.append(Block("heading", part.heading.replace(" > ", ": ")))
            is_english = language_of(quotation.excerpt.text) == ENGLISH
            found += _essentials(own) if asked.brevity and is_english else own
        return found

    def _tone_for(self, block: Block) -> str:
        """Steps keep the article's words."""
        return self._asked.tone if block.kind == "prose" else ""

    def _worded(self, text: str, language: str, wish: str) -> str:
        head, fence, code = text.partition("```")
        if wish and "\n" not in head.strip():
            head = rewording.reworded(self._models, head, wish) or head
        if language != self._asked.language:
            lines = head.split("\n")
            said = [it.strip() and self.in_their_language(it.strip(), language) for it in lines]
            pairs = list(zip(lines, said, strict=True))
            self._untranslated += sum(
                it.strip() == new and len(it.split()) > 3 for it, new in pairs
            )
            head = "\n".join(it.replace(it.strip(), new, 1) for it, new in pairs)
        return head + fence + code

    def _one_line(self, quotation: Quotation) -> str:
        article = quotation.excerpt.article
        text = " ".join(part.text for part in quotation.parts)
        line = quotation.line or rewording.reworded(
            self._models, text, rewording.ONE_LINE, may_shorten=True
        )
        line = line or f"See {article.number}: {article.title.rstrip('.')}."
        said = self.in_their_language(line, language_of(quotation.excerpt.text))
        return with_citations(said, [quotation.position])


def _size(quotations: "Iterator[Quotation] | Sequence[Quotation]") -> int:
    blocks = (block for each in quotations for part in each.parts for block in part.blocks)
    return sum(len(lines_of(block)) for block in blocks)


def _essentials(blocks: Sequence[Block]) -> list[Block]:
    """Every step, but of each block only its first sentence and those that warn or give a value.

    Warnings are only known in English, so other articles are not cut.
    """
    kept = []
    for block in blocks:
        if block.kind in ("step", "prose") and "\n" not in block.text:
            first, *rest = sentences(block.text)
            rest = [it for it in rest if _MUST_STAY.search(it) or it.endswith(":")]
            block = replace(block, text=" ".join([first, *rest]))
        kept.append(block)
    return kept
