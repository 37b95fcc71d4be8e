"""Has the model reword one line at a time, so that none can be dropped or added."""

import re

from langchain_core.messages import HumanMessage, SystemMessage

from services.knowledge.answer.coverage import log_odds
from services.models.models import Models
from services.models.streams import is_cut_off
from services.text.languages import english_name
from services.text.literals import unsupported_figures

TRANSLATE = """\
Translate each text of an IT help article into {}, addressing the reader formally. Leave \
numbers, codes, commands, links, names, the labels of menus and buttons, and the term \
"service desk" as they are. Reply with the translation only."""
REWORD = """\
Reword the text as the wish says. Keep its meaning, language, numbers and names, and add nothing. \
Reply with the new text only."""
TO_THE_USER = "Speak to the user directly, as “you”."
ONE_LINE = "Sum it up in one short sentence."
IS_BACKED = "Text: {}\n\nClaim: {}\n\nDoes the text say everything that the claim says? Yes or No."
MIN_LOG_ODDS = -1.0
MAX_GROWTH, MIN_SHARE = 2.2, 0.5


def translated(models: Models, text: str, language: str) -> str:
    """The text itself, if the translation has other figures or commands, or another length."""
    said = _reply(models, TRANSLATE.format(english_name(language)), text, text)
    return said if _has_only(said, text) and _keeps_all(said, text) else text


def reworded(models: Models, text: str, wish: str, *, may_shorten: bool = False) -> str:
    """Empty unless the new words pass both code's check and the model's."""
    said = _reply(models, REWORD, f"Wish: {wish}\nText: {text}", text)
    if not (_has_only(said, text) and (may_shorten or _keeps_all(said, text))):
        return ""
    is_backed = log_odds(models, [HumanMessage(IS_BACKED.format(text, said))]) >= MIN_LOG_ODDS
    return said if is_backed else ""


def _reply(models: Models, task: str, asked: str, text: str) -> str:
    model = models.chat(len(text) * 2 // 3 + 24)
    reply = model.invoke(
        [SystemMessage(task), HumanMessage(asked)], stop=["\n"], quiet_cut_off=True
    )
    is_whole = not is_cut_off(reply)
    return reply.text.strip() if is_whole else ""


def _has_only(said: str, text: str) -> bool:
    commands = re.findall(r"`([^`]+)`", said)
    is_exact = not unsupported_figures(said, text) and all(each in text for each in commands)
    return bool(said) and is_exact and len(said) <= MAX_GROWTH * len(text) + 20


def _keeps_all(said: str, text: str) -> bool:
    commands = re.findall(r"`([^`]+)`", text)
    is_exact = not unsupported_figures(text, said) and all(each in said for each in commands)
    return is_exact and len(said) >= MIN_SHARE * len(text)
