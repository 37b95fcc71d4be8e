"""How a small model draws the account: one question at a time.

Given a whole journal, it mixes dead ends and plans into a fact. So it words each from the
passages that the classifier ranks first. The classifier is poor at telling whether there is a fix
or a cause at all, so in doubt the model reads the whole story for that.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from langchain_core.messages import AIMessage, HumanMessage

from services.control import emit
from services.events import Progress
from services.models.errors import BadReply
from services.models.models import Models
from services.models.streams import is_cut_off
from services.search.keywords import KeywordIndex
from services.text.literals import unsupported_figures
from services.text.sentences import sentence_ends
from services.tickets.account.answers import chosen_answers, likely_answers
from services.tickets.account.candidates import LIKELY, POSSIBLE, SURE, Candidates
from services.tickets.account.dead_ends import read_dead_ends
from services.tickets.account.model import CachedAccount, Fact, Passage, Topic, digest_of
from services.tickets.account.roles import Scores

MAX_TOKENS = 72
MAX_SOURCES = 2
MIN_JOINT_SCORE = 0.85

PROMPT = """\
These lines are from a service-desk ticket, oldest first.

Title: {title}
{lines}

{question}"""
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
IS_FIXED = "Does it work again at the end, because something was done about it? Answer Yes or No."
HAS_CAUSE = "Does a line name a cause of the fault, found or suspected? Answer Yes or No."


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
        self._candidates = Candidates(passages, self._title_similarity)
        self._without_remarks = without_remarks

    def read(self, kept: CachedAccount, topic: Topic) -> CachedAccount:
        """The model is asked only if the topic's passages are not those that it has read."""
        if topic == "tried":
            found = self._candidates
            scored = {found.passages[at]: float(found.scores[topic][at]) for at in found.tried()}
            return read_dead_ends(self._models, scored, kept, self._without_remarks)
        shown = self._shown(topic)
        story = self._story if self._is_in_doubt(topic) else []
        story = self._shown("question") if topic == "answer" else story
        basis = f"{digest_of(shown + story)} {self._is_confirmed(topic)}"
        if kept.bases.get(topic) == basis:
            return kept
        others = [fact for fact in kept.facts if fact.topic != topic]
        facts = self._facts(topic, shown) if shown else []
        return kept.model_copy(
            update={"facts": others + facts, "bases": kept.bases | {topic: basis}}
        )

    def _title_similarity(self, texts: list[str]) -> Scores:
        title, *vectors = self._models.embeddings().embed_documents([self._title, *texts])
        return np.asarray(np.array(vectors) @ np.array(title), np.float64)

    def _shown(self, topic: Topic) -> list[Passage]:
        found = self._candidates
        resolution = found.of_kind("resolution")[:2]
        if topic == "cause":
            is_faint = POSSIBLE <= found.top_score("any_cause") < LIKELY and not resolution
            places = found.story() if is_faint else found.best("any_cause") + resolution
            places = found.without_dead_ends(places)
            places = found.technical() if self._is_buried(topic) else places
        elif topic == "fix":
            is_stopgap = self._is_sure("workaround") and not self._is_sure("fix")
            places = found.technical() if self._is_buried(topic) else found.fixes()
            places = ([] if is_stopgap else places) + resolution
        elif topic == "answer":
            places = sorted(self._likely_answers) if found.open_question() else found.news()
        elif topic == "workaround":
            places = found.best(topic, LIKELY, limit=2)
        elif topic == "next_step":
            places = [] if resolution else found.next_steps(limit=2)
        else:
            places = found.problem() if topic == "problem" else found.question()
        return [found.passages[at] for at in places]

    def _facts(self, topic: Topic, shown: list[Passage]) -> list[Fact]:
        if topic == "question":
            return [Fact(topic=topic, text=_unquoted(shown), passages=shown)]
        if topic == "answer" and self._candidates.open_question():
            shown = self._answering(shown)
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
        if self._is_in_doubt(topic) and not self._is_there(topic):
            return []
        # With nothing but a title to go by, the model would embroider it.
        is_bare = [passage.text for passage in shown] == [self._title]
        text = "" if is_bare else self._answer(topic, shown)
        if not text and topic == "problem":
            text = self._title
        elif not text:
            shown = [
                self._candidates.passages[at] for at in self._candidates.best(_role(topic), limit=1)
            ]
            text = " ".join(self._without_remarks(it.text) for it in shown)
        told = [it for it in shown if it.kind != "description"] or shown
        sources, confirmed = _sources(text, told) if text else [], self._is_confirmed(topic)
        return [Fact(topic=topic, text=text, passages=sources, confirmed=confirmed)] * bool(text)

    @cached_property
    def _likely_answers(self) -> list[int]:
        return likely_answers(self._models, self._candidates, self._candidates.open_question())

    def _answering(self, shown: list[Passage]) -> list[Passage]:
        """The model's choice, and the likeliest. Each is often right where the other is not."""
        found = self._candidates
        message = " ".join(found.passages[at].text for at in found.open_question())
        notes = {passage: self._without_remarks(passage.text) for passage in shown}
        chosen = chosen_answers(self._models, message, [*notes.values()])
        likeliest = found.passages[self._likely_answers[0]]
        return [it for it in shown if it == likeliest or notes[it] in chosen]

    @cached_property
    def _story(self) -> list[Passage]:
        return [self._candidates.passages[at] for at in self._candidates.story()]

    def _is_sure(self, topic: Topic) -> bool:
        found = self._candidates
        return found.top_score(_role(topic)) >= SURE and not (
            topic == "fix" and found.persists_at_last()
        )

    def _is_in_doubt(self, topic: Topic) -> bool:
        found = self._candidates
        if topic == "cause":
            return found.top_score("any_cause") < LIKELY
        return topic == "fix" and not (self._is_sure(topic) or found.of_kind("resolution"))

    def _is_there(self, topic: Topic) -> bool:
        """By the sum of the model's probability and the classifier's score."""
        found = self._candidates
        if self._is_buried(topic):
            asked = IS_FIXED if topic == "fix" else HAS_CAUSE
            is_undone = topic == "fix" and found.persists_at_last()
            threshold = min(0.5, MIN_JOINT_SCORE - self._fix_score) if topic == "fix" else 0.5
            return not is_undone and self._probability(self._shown(topic), asked) >= threshold
        if topic == "cause":
            return (
                found.top_score("any_cause") + self._probability(self._story, HAS_CAUSE)
                >= MIN_JOINT_SCORE
            )
        score = self._fix_score * (1 - found.last_setback())
        # Much chasing after a fix makes a story sound unfinished, so the fix is also read alone.
        ways = (self._story, self._shown("fix"))
        return any(
            score + self._probability(each, IS_FIXED) >= MIN_JOINT_SCORE
            for each in ways[: 1 + (score >= LIKELY)]
        )

    def _is_buried(self, topic: Topic) -> bool:
        """In a long journal a faint score says nothing, as some line of many always has one."""
        found = self._candidates
        is_faint = found.is_long and not found.of_kind("resolution") and topic in ("cause", "fix")
        return is_faint and found.top_score(_role(topic)) < SURE

    def _probability(self, shown: list[Passage], question: str) -> float:
        emit(Progress(label="Reading the journal"))
        try:
            prompt = [HumanMessage(self._prompt(shown, question))]
            return self._models.weigh(prompt, ["Yes", "No"])["Yes"]
        except BadReply:
            return 0.5

    def _is_confirmed(self, topic: Topic) -> bool:
        """A suspicion is borne out by a fix."""
        found = self._candidates
        if topic not in ("cause", "fix") or found.of_kind("resolution"):
            return True
        # Only a plain sign of doubt counts: good news comes in too many forms to be required.
        if topic == "fix":
            return not found.persists_at_last()
        score = found.top_score
        is_mended = self._is_sure("fix") or self._fix_score >= LIKELY > score("workaround")
        return is_mended or score("suspicion") <= max(score("cause"), LIKELY)

    @property
    def _fix_score(self) -> float:
        """If it works, and by no workaround, something has fixed it."""
        score = self._candidates.top_score
        return max(score("fix"), score("works") - score("workaround"))

    def _answer(self, topic: Topic, shown: list[Passage]) -> str:
        """Empty if it has a number or code that the passages lack."""
        question = QUESTIONS[topic]
        emit(Progress(label=f"Reading the journal for {question.doing}"))
        prompt = self._prompt(shown, question.text + BRIEFLY)
        reply = self._models.chat(MAX_TOKENS).invoke(
            [HumanMessage(prompt), AIMessage(question.opening)], stop=["\n"], quiet_cut_off=True
        )
        text = reply.text.strip().removeprefix(question.opening).strip()
        if is_cut_off(reply):
            text = text[: max([0, *sentence_ends(text), text.rfind(";")])].strip()
        return "" if unsupported_figures(text, prompt) else text

    def _prompt(self, shown: list[Passage], question: str) -> str:
        cleaned = (it.model_copy(update={"text": self._without_remarks(it.text)}) for it in shown)
        lines = "\n".join(passage.line for passage in cleaned if passage.text)
        return PROMPT.format(title=self._title, lines=lines, question=question)


def _unquoted(shown: list[Passage]) -> str:
    """Without the marks that a pasted email has at the start of each line."""
    text = " ".join(passage.text for passage in shown)
    return text.replace(" > ", " ") if ": > " in text else text


def _role(topic: Topic) -> str:
    return "any_cause" if topic == "cause" else topic


def _sources(text: str, shown: list[Passage]) -> list[Passage]:
    """Those that the text draws on. All of them if it shares no word, as a translation does."""
    cosines = KeywordIndex.of(passage.text for passage in shown).cosines(text)
    threshold = max(cosines.max() / 2, sorted(cosines)[-MAX_SOURCES:][0])
    return [it for it, score in zip(shown, cosines, strict=True) if score >= threshold]
