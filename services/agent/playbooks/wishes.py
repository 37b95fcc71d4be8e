"""Sorts what the analyst wishes of a draft, for a small model.

Told to change a text so that it covers some news, it answers the wish, or leaves a blank for it.
Told to leave something out, it mostly keeps it. So neither is left to a rewording.
"""

import re
from enum import StrEnum

from langchain_core.messages import HumanMessage

from services.control import emit
from services.events import Notice
from services.models.errors import BadReply
from services.models.few_shot import few_shot_prompt
from services.models.models import Models
from services.text.sentences import sentences


class About(StrEnum):
    TONE = " tone"
    LENGTH = " length"
    NEWS = " cover"
    ADDITION = " say"
    OMISSION = " omit"


TASK = """\
A reply to a caller is written from their ticket. Say what each of the analyst's wishes is about: \
its tone, its length, which news from the ticket to cover, something new to say or ask, or \
something to omit."""
ASKED = "Wish: {}\nAbout:"
EXAMPLES = {
    "less stiff": About.TONE,
    "explaining what we found and how it got mended": About.NEWS,
    "ask which browser he uses": About.ADDITION,
    "two lines max": About.LENGTH,
    "deal with her two points": About.NEWS,
    "dont blame the supplier": About.TONE,
    "say i am away until the 9th": About.ADDITION,
    "mention the stopgap and what comes next": About.NEWS,
    "plain words, she is no expert": About.TONE,
    "keep the price out of it": About.OMISSION,
    "in Italian": About.TONE,
    "apologise for the mix-up": About.ADDITION,
    "tell Jo how things stand": About.NEWS,
    "he is cross so go gently": About.TONE,
}
NAMING = "An analyst wants something left out of a message. Name it."
TO_NAME = "Wish: {}\nLeft out:"
NAMED = {
    "keep the price out of it": "a price",
    "not a word on the courier": "the courier",
    "cut what we tested": "a test that we did",
    "dont tell her its our fault": "our fault",
    "lose the ref nr": "a reference number",
}
MENTIONS = """\
From a service desk's message: {}

Does that sentence mention {}? Answer Yes or No."""
MAX_PARTS = 6


def sorted_wishes(models: Models, wish: str, request: str) -> dict[str, About]:
    """A list of wishes is taken apart, unless all of it is for a rewording."""
    each = {part: _subject_of(models, part) for part in _parts(wish)}
    if len(each) > 1 and About.OMISSION not in each.values():
        whole = _subject_of(models, wish)
        each = each if whole == About.NEWS else {wish: whole}
    # It often quotes one wish of several, and to overlook this kind would give something away.
    unquoted = (
        it for it in _parts(request)[1:] if not any(part in it or it in part for part in each)
    )
    return each | {
        it: About.OMISSION for it in unquoted if _subject_of(models, it) == About.OMISSION
    }


def without_subject(models: Models, body: str, wish: str) -> str:
    """Without the sentences on what `wish` wants left out. Unchanged if that is none, or all."""
    examples = [f"{TO_NAME.format(each)} {name}" for each, name in NAMED.items()]
    prompt = few_shot_prompt(models, NAMING, [*examples, TO_NAME.format(wish)])
    subject = models.chat(16).invoke(prompt, stop=["\n"], quiet_cut_off=True).text.strip()
    kept: list[str] = []
    dropped: list[str] = []
    for sentence in sentences(body):
        asked = [HumanMessage(MENTIONS.format(sentence, subject))]
        is_on_it = subject and models.probability(asked, ["Yes", "No"], otherwise=0) >= 0.5
        (dropped if is_on_it else kept).append(sentence)
    if not (kept and dropped):
        return body
    emit(Notice(text=f"Left out, as you asked: {' '.join(dropped)}"))
    return " ".join(kept)


def _subject_of(models: Models, wish: str) -> About:
    examples = [ASKED.format(each) + about for each, about in EXAMPLES.items()]
    prompt = few_shot_prompt(models, TASK, [*examples, ASKED.format(wish)])
    try:
        return About(models.choose(prompt, [each.value for each in About]))
    except BadReply:  # A server may not hold its model to the options.
        return About.ADDITION


def _parts(text: str) -> list[str]:
    parts = re.split(r"[,;:.!+](?:\s|$)", text, maxsplit=MAX_PARTS - 1)
    return [part.strip() for part in parts if re.search(r"\w", part)]
