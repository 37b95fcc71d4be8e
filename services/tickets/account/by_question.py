"""How a small model draws the account: one question at a time.

Given a whole journal, it mixes dead ends and plans into a fact. So it words each from the
passages that the classifier ranks first. `presence` says whether there is a fix or a cause.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
from langchain_core.messages import AIMessage, HumanMessage

from services.control import emit
from services.events import Progress
from services.models.models import Models
from services.models.streams import is_cut_off
from services.search.keywords import KeywordIndex
from services.text.literals import unsupported_figures
from services.text.sentences import sentence_ends
from services.tickets.account.answers import (
    callers_tasks,
    chosen_answers,
    is_relayed,
    likely_answers,
)
from services.tickets.account.candidates import LIKELY, POSSIBLE, SURE, Candidates
from services.tickets.account.dead_ends import read_dead_ends
from services.tickets.account.model import CachedAccount, Fact, Passage, Topic, digest_of
from services.tickets.account.presence import Presence, role_of
from services.tickets.account.roles import Scores
from services.tickets.account.story import Story

MAX_TOKENS = 72
MAX_SOURCES = 2

BRIEFLY = " Answer in one short sentence, from these lines alone."


class Question(NamedTuple):
    doing: str
    text: str
    opening: str = ""
    """The start of the answer, which keeps the model to the point."""


QUESTIONS: dict[Topic, Question] = {
    "problem": Question("the problem", "What goes wrong? Name no person.", "Symptom:"),
    "cause": Question(
        "the cause",
        "What is the cause, and why does it lead to the fault? Keep versions and figures, and name "
        "no person.",
        "Cause:",
    ),
    "workaround": Question(
        "a workaround",
        "What is the workaround: what does the user do or use instead?",
        "Workaround:",
    ),
    "fix": Question(
        "the fix",
        "What was done that fixed it? Give each part. Keep names of settings and versions.",
        "Fix:",
    ),
}
WHERE = {
    "fix": "Quote the work note that says what was changed to fix the fault for good.",
    "cause": "Quote the work note that found the real cause of the fault.",
}


class QuestionReader:
    def __init__(
        self,
        models: Models,
        title: str,
        passages: Sequence[Passage],
        without_remarks: Callable[[str], str],
    ) -> None:
        self._models = models
        self._title = title
        self._candidates = Candidates(
            passages, self._title_similarity, cache(partial(is_relayed, models))
        )
        self._without_remarks = without_remarks

    def read(self, kept: CachedAccount, topic: Topic) -> CachedAccount:
        """The model is asked only if the topic's passages are not those that it has read."""
        if topic == "tried":
            found = self._candidates
            scored = {found.passages[at]: float(found.scores[topic][at]) for at in found.tried()}
            return read_dead_ends(self._models, scored, kept, self._without_remarks)
        shown = self._shown(topic)
        story = [] if topic in ("problem", "workaround", "question") else self._story_places
        basis = f"{digest_of(self._passages(shown + story))} {self._presence.is_confirmed(topic)}"
        if kept.bases.get(topic) == basis:
            return kept
        others = [fact for fact in kept.facts if fact.topic != topic]
        places = self._chosen(topic, shown)
        facts = self._facts(topic, places) if places else []
        return kept.model_copy(
            update={"facts": others + facts, "bases": kept.bases | {topic: basis}}
        )

    def _title_similarity(self, texts: list[str]) -> Scores:
        title, *vectors = self._models.embeddings().embed_documents([self._title, *texts])
        return np.asarray(np.array(vectors) @ np.array(title), np.float64)

    def _passages(self, places: list[int]) -> list[Passage]:
        return [self._candidates.passages[at] for at in places]

    def _shown(self, topic: Topic) -> list[int]:
        """By the classifier alone, which costs no call."""
        found = self._candidates
        resolution = found.of_kind("resolution")[:2]
        if topic == "cause":
            is_faint = POSSIBLE <= found.top_score("any_cause") < LIKELY and not resolution
            places = found.story() if is_faint else found.best("any_cause") + resolution
            places = found.without_dead_ends(places)
            places = found.technical() if self._presence.is_buried(topic) else places
        elif topic == "fix":
            is_stopgap = self._presence.is_sure("workaround") and not self._presence.is_sure("fix")
            places = found.technical() if self._presence.is_buried(topic) else found.fixes()
            places = ([] if is_stopgap else places) + resolution
        elif topic == "answer":
            places = sorted(self._likely_answers) if found.open_question() else found.news()
        elif topic == "workaround":
            places = found.best(topic, LIKELY, limit=2)
        elif topic == "next_step":
            places = [] if resolution else found.next_steps(limit=2)
        else:
            places = found.problem() if topic == "problem" else found.question()
        return places

    def _chosen(self, topic: Topic, shown: list[int]) -> list[int]:
        """The passages that the fact is drawn from, once the model has had its say."""
        found = self._candidates
        if topic == "answer":
            asked = found.open_question()
            return self._answering(asked) if asked else sorted({*shown, *self._tasks})
        if topic == "next_step":
            return sorted({*shown, *self._tasks})
        if topic not in WHERE:
            return shown
        if not (self._has_fix if topic == "fix" else self._presence.of_cause(shown, self._has_fix)):
            return []
        if topic == "cause" and self._has_fix and found.top_score(topic) >= LIKELY:
            guess = found.scores["suspicion"] > found.scores[topic]
            shown = [at for at in shown if not guess[at]]  # The finding has overtaken it.
        is_plain = found.top_score(topic) >= SURE or found.of_kind("resolution")
        if is_plain or found.is_long or not self._has_fix:
            return shown
        # The classifier goes by words, so it can take an unusual fix for a dead end.
        pointed = self._story.point(WHERE[topic], found.of_kind("note"))
        return sorted({*shown, *pointed})

    def _facts(self, topic: Topic, places: list[int]) -> list[Fact]:
        shown = self._passages(places)
        if topic == "question":
            return [Fact(topic=topic, text=_unquoted(shown), passages=shown)]
        if topic in ("answer", "next_step"):  # A retelling loses the owner and the day.
            is_owned = topic == "next_step"
            quoted = [
                (it, re.sub(r"(?i)^next: ", "", self._without_remarks(it.text))) for it in shown
            ]
            return [
                Fact(
                    topic=topic,
                    text=f"{text} ({it.author})" if is_owned and it.author else text,
                    passages=[it],
                )
                for it, text in quoted
                if text
            ]
        # With nothing but a title to go by, the model would embroider it.
        is_bare = [passage.text for passage in shown] == [self._title]
        text = "" if is_bare else self._answer(topic, places)
        if not text and topic == "problem":
            text = self._title
        elif not text:
            scores = self._candidates.scores[role_of(topic)]
            shown = self._passages([max(places, key=lambda at: scores[at])])
            text = " ".join(self._without_remarks(it.text) for it in shown)
        told = [it for it in shown if it.kind != "description"] or shown
        sources, confirmed = (
            _sources(text, told) if text else [],
            self._presence.is_confirmed(topic),
        )
        return [Fact(topic=topic, text=text, passages=sources, confirmed=confirmed)] * bool(text)

    @cached_property
    def _likely_answers(self) -> list[int]:
        return likely_answers(self._models, self._candidates, self._candidates.open_question())

    def _answering(self, asked: list[int]) -> list[int]:
        passages = self._candidates.passages
        notes = self._story_of(self._likely_answers).texts
        message = " ".join(passages[at].text for at in asked)
        # What the desk has written about since is no answer to a new question.
        told = max(self._candidates.of_kind("desk"), default=-1)
        return chosen_answers(self._models, message, notes, [at for at in self._tasks if at > told])

    @cached_property
    def _tasks(self) -> list[int]:
        """The notes that leave the caller something to do, now that it is fixed."""
        found = self._candidates
        if found.is_long or found.of_kind("resolution") or not self._has_fix:
            return []
        favoured = found.best("next_step", LIKELY / 2)
        favoured += self._likely_answers[:2] if found.open_question() else []
        return callers_tasks(self._models, self._story_of(found.untold()).texts, favoured)

    @cached_property
    def _story_places(self) -> list[int]:
        found = self._candidates
        return sorted({*found.story(), *(found.technical() if found.is_long else [])})

    @cached_property
    def _story(self) -> Story:
        return self._story_of(self._story_places)

    def _story_of(self, places: list[int]) -> Story:
        passages = self._candidates.passages
        return Story(self._models, self._title, passages, places, self._without_remarks)

    @cached_property
    def _presence(self) -> Presence:
        return Presence(self._candidates, self._story, self._story_of)

    @cached_property
    def _has_fix(self) -> bool:
        return self._presence.of_fix(self._shown("fix"))

    def _answer(self, topic: Topic, places: list[int]) -> str:
        """Empty if it has a number or code that the passages lack."""
        question = QUESTIONS[topic]
        emit(Progress(label=f"Reading the journal for {question.doing}"))
        prompt = self._story_of(places).prompt(question.text + BRIEFLY)
        reply = self._models.chat(MAX_TOKENS).invoke(
            [HumanMessage(prompt), AIMessage(question.opening)], stop=["\n"], quiet_cut_off=True
        )
        text = reply.text.strip().removeprefix(question.opening).strip()
        if is_cut_off(reply):
            text = text[: max([0, *sentence_ends(text), text.rfind(";")])].strip()
        return "" if unsupported_figures(text, prompt) else text


def _unquoted(shown: list[Passage]) -> str:
    """Without the marks that a pasted email has at the start of each line."""
    text = " ".join(passage.text for passage in shown)
    return text.replace(" > ", " ") if ": > " in text else text


def _sources(text: str, shown: list[Passage]) -> list[Passage]:
    """Those that the text draws on. All of them if it shares no word, as a translation does."""
    cosines = KeywordIndex.of(passage.text for passage in shown).cosines(text)
    threshold = max(cosines.max() / 2, sorted(cosines)[-MAX_SOURCES:][0])
    return [it for it, score in zip(shown, cosines, strict=True) if score >= threshold]
