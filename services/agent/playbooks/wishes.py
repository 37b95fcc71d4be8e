"""Sorts what the analyst wishes of a draft, for a small model.

Told to change a text so that it covers some news, it answers the wish, or leaves a blank for it.
"""

from enum import StrEnum

from services.models.errors import BadReply
from services.models.few_shot import few_shot_prompt
from services.models.models import Models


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


def subject_of(models: Models, wish: str) -> About:
    examples = [ASKED.format(each) + about for each, about in EXAMPLES.items()]
    prompt = few_shot_prompt(models, TASK, [*examples, ASKED.format(wish)])
    try:
        return About(models.choose(prompt, [each.value for each in About]))
    except BadReply:  # A server may not hold its model to the options.
        return About.ADDITION
