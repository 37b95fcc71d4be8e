"""Has a small model say, in English, what a message wants looked up."""

import re

from langchain_core.messages import BaseMessage

from services.models.calling import quotes
from services.models.few_shot import few_shot_prompt
from services.models.models import Models

TASK = """\
For each message, write in English what to look up: the problem or question, with its product, \
codes and circumstances. Put | between separate problems, and name the product in each. \
Add nothing."""
EXAMPLES = (
    "Message: pls draft a mail to Mr Okoye, whose badge wont open gate 2\n"
    "To: Mr Okoye\nThe reader's question: My badge won't open gate 2",
    "Before: The plotter shows error 31\nMessage: same but 47\nLook up: The plotter shows error 47",
    "Message: Hi all, sorry! The desk phone has no dial tone, I tried another socket. And how do I "
    "book parking? Thanks, Jo\n"
    "Look up: The desk phone has no dial tone | How do I book parking?",
    "Message: Wie storniere ich in Concur eine Reise?\nLook up: How do I cancel a trip in Concur?",
    "Before: How do I order a headset?\nMessage: ok and who signs that off if hes a temp\n"
    "Look up: Who signs off a headset order for a temp?",
    "Message: need a reply for a user on setting up voicemail, she's on a softphone\n"
    "To: none\nThe reader's question: How do I set up voicemail on a softphone?",
    "Before: Slack sends no alerts\nMessage: he has an android btw\n"
    "Look up: Slack sends no alerts on Android",
)
LOOK_UP, TO, READERS_QUESTION = "Look up:", "To:", "The reader's question:"
NOBODY = ("none", "user", "customer", "caller")
MAX_TOKENS = 96


def lookup_prompt(models: Models, asked: str) -> list[BaseMessage]:
    return few_shot_prompt(models, TASK, [*EXAMPLES, asked])


def look_up(models: Models, message: str, earlier: str, is_email: bool) -> tuple[list[str], str]:
    """The questions, and the name of an email's reader."""
    before = f"Before: {quotes.as_shown(earlier)}\n" if earlier else ""
    asked = f"{before}Message: {''.join(quotes.pieces_read(message))}\n"
    recipient = ""
    if is_email:
        recipient = _line(models, asked, TO)
        asked += f"{TO} {recipient}\n"
    said = _line(models, asked, READERS_QUESTION if is_email else LOOK_UP)
    questions = [each.strip() for each in said.split("|")]
    recipient = re.split(r"[,(]", recipient)[0].strip()
    is_name = recipient.casefold() not in NOBODY and len(recipient.split()) <= 4
    return questions, recipient.title() * is_name


def _line(models: Models, asked: str, label: str) -> str:
    prompt = lookup_prompt(models, asked + label)
    reply = models.chat(MAX_TOKENS).invoke(prompt, stop=["\n"], quiet_cut_off=True)
    return reply.text.strip().removeprefix(label).strip()
