"""From what was asked to an answer: search for each question, then answer or decline."""

import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

from services.events import Event, Notice, Source, Sources, Step, Text, Turn
from services.knowledge.answer.coverage import Coverage
from services.knowledge.answer.excerpts import Excerpt, text_of
from services.knowledge.answer.finding import NEAREST, Finder
from services.knowledge.answer.for_users import for_users
from services.knowledge.answer.quoting import Quotation, Quoter
from services.knowledge.answer.rewording import translated
from services.knowledge.answer.selection import Part, Selector, likely_parts, parts_of
from services.knowledge.answer.writer import written_answer
from services.knowledge.events import Declined, Unanswered, Understood
from services.knowledge.retrieve.retriever import Article, KnowledgeRetriever
from services.knowledge.verify.citations import cited_sources, without_citations
from services.models.models import Models
from services.text.languages import ENGLISH, language_of
from services.text.tokens import terms

MAX_QUESTIONS = 4
MAX_SOURCES = 9
SHORT_QUESTION_WORDS = 20
DECLINED = "The knowledge base has no answer to this."
UNANSWERED = "The knowledge base has no answer to “{}”."
QUOTED_INSTEAD = "The model's answer was not backed by the sources, so they are quoted instead."
_NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]+\b")


def answer(
    request: str, asked: Understood, last: Turn | None, retriever: KnowledgeRetriever, sender: str
) -> Iterator[Event]:
    """`last` is the turn that this one follows on from or revises."""
    if left := asked.questions[MAX_QUESTIONS:]:
        asked = asked.model_copy(update={"questions": asked.questions[:MAX_QUESTIONS]})
        yield Notice(
            text=f"{MAX_QUESTIONS} questions are taken at a time. Ask again: {' '.join(left)}"
        )
    yield asked
    revised = last if asked.revision else None
    followed = [each.number for each in cited_sources(last).values()] if last else []
    known_gaps = [
        it for each in (revised.find(Unanswered) if revised else []) for it in each.questions
    ]
    finder, results = Finder(retriever, asked, followed), []
    for question in asked.questions:
        is_gap = question in known_gaps
        results.append(Coverage(question) if is_gap else (yield from finder.find(question)))

    models, quoter = retriever.models, Quoter(retriever.models, asked, sender)
    if not (covered := [each for each in results if each.excerpts]):
        yield Declined(nearest=list(finder.nearest.values())[:NEAREST])
        missing = [each.missing for each in results if each.missing]
        yield Text(text=" ".join([quoter.in_their_language(DECLINED), *missing]))
        return
    earlier = without_citations(last.text) if last else ""
    text = yield from _write(models, request, asked, covered, earlier, sender)
    if asked.revision == "shorter" and len(without_citations(text)) >= len(earlier):
        yield Notice(text="This could not be made any shorter.")
    if unanswered := [each.question for each in results if not each.excerpts]:
        yield Unanswered(questions=unanswered)
    for each in results:
        if lack := each.missing or _lack(each, models, asked):
            # What is missing is for the analyst to see, and no part of an email.
            said = lack if each.missing else quoter.in_their_language(lack)
            yield Notice(text=said) if asked.form == "email" else Text(text=f"\n\n{said}")


def _lack(coverage: Coverage, models: Models, asked: Understood) -> str:
    if not coverage.excerpts:
        return UNANSWERED.format(coverage.question.rstrip("."))
    question, article = coverage.question, coverage.excerpts[0].article
    # A longer message has people's names in it too.
    is_plain = question in asked.messages and len(question.split()) <= SHORT_QUESTION_WORDS
    if models.profile.reads_articles or not is_plain or question.istitle():
        return ""
    # Such as "Linux", asked of an article about Windows.
    known = {term for passage in article.passages for term in terms(passage.wording)}
    known.update(terms(asked.recipient))
    first = re.split(r"(?<=\?)\s", question)[0]
    names = [it for it in dict.fromkeys(_NAME.findall(first)) if not known.issuperset(terms(it))]
    if not names or {language_of(question), language_of(coverage.excerpts[0].text)} != {ENGLISH}:
        return ""
    return f"{article.number} does not mention {' or '.join(names)}."


def _write(
    models: Models,
    request: str,
    asked: Understood,
    covered: Sequence[Coverage],
    earlier: str,
    sender: str,
) -> Generator[Event, None, str]:
    sources = _sources(covered)
    yield Sources(sources=sources)
    if models.profile.writes_prose:
        step = Step(title="Write the answer and check each sentence")
        yield step
        answered = asked.model_copy(update={"questions": [each.question for each in covered]})
        text = written_answer(models, request, answered, sources, earlier, sender)
        yield step.done("Each cited sentence matches its source." if text else QUOTED_INSTEAD)
        if text:
            yield Text(text=text)
            return text
        yield Notice(text=QUOTED_INSTEAD)
    step = Step(title="Choose the parts that fit")
    yield step
    quotations = _quotations(models, asked, covered, [each.number for each in sources])
    headings = [part.heading for each in quotations for part in each.parts if part.heading]
    yield step.done("\n".join(headings) or "The article's own lines are quoted.")
    text = ""
    for piece in filter(None, Quoter(models, asked, sender).write(quotations)):
        text += piece
        yield Text(text=piece)
    return text


def _sources(covered: Sequence[Coverage]) -> list[Source]:
    """One for each article: first those that answer a question, then those that add to it."""
    leading = [each.excerpts[0] for each in covered]
    every = [*leading, *(excerpt for each in covered for excerpt in each.excerpts[1:])]
    sources = []
    for number in list(dict.fromkeys(each.article.number for each in every))[:MAX_SOURCES]:
        own = [each for each in every if each.article.number == number]
        passages = dict.fromkeys(passage for each in own for passage in each.passages)
        sources.append(own[0].article.source(text_of(sorted(passages, key=lambda it: it.position))))
    return sources


def _quotations(
    models: Models, asked: Understood, covered: Sequence[Coverage], numbers: list[str]
) -> list[Quotation]:
    """One for each article. Parts of a message that share one are put to the model together."""
    alike: dict[Article, list[Coverage]] = {}  # One that was cut down to other codes differs.
    for each in covered:
        alike.setdefault(each.excerpts[0].article, []).append(each)
    quotations = []
    for article, own in alike.items():
        passages = {passage for each in own for passage in each.excerpts[0].passages}
        excerpt = replace(own[0].excerpts[0], passages=sorted(passages, key=lambda it: it.position))
        joined = replace(own[0], question=". ".join(each.question for each in own))
        wish = asked.model_copy(update={"wants_fact": asked.wants_fact and len(own) == 1})
        if len(own) == len(asked.questions):
            wish = wish.model_copy(update={"questions": [joined.question]})
        position = numbers.index(article.number) + 1
        quotations.append(_quotation(models, wish, joined, excerpt, position))
    return quotations


def _quotation(
    models: Models, asked: Understood, coverage: Coverage, excerpt: Excerpt, position: int
) -> Quotation:
    if coverage.wants_all:
        return Quotation(excerpt, parts_of(excerpt), position)
    if models.profile.reads_articles:
        return Quotation(excerpt, likely_parts(excerpt), position)
    wording, language = coverage.question, language_of(excerpt.text)
    if language != language_of(wording):
        wording = translated(models, wording, language)
    in_full = asked.in_full(coverage.question)
    selector = Selector(models, excerpt, in_full, wording)
    if asked.wants_fact:
        parts = selector.facts()
        return Quotation(excerpt, parts, position, selector.best_line(parts))
    # Each line of a translation takes seconds.
    is_narrow = bool(asked.brevity) or language != asked.language

    def is_sendable(part: Part) -> bool:
        return bool(for_users([part], parts_of(excerpt))[0])

    parts = selector.what_to_do(is_narrow, is_sendable if asked.form == "email" else None)
    return Quotation(excerpt, parts, position)
