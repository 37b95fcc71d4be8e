"""Finds the people in a text whom the instance does not know, such as a supplier's engineer."""

import re

from services.models.few_shot import few_shot_prompt
from services.models.models import Models
from services.tickets.screening.name_words import PARTICLES

MAX_TOKENS = 16
TASK = "List the personal names in each text. Products, places, teams and settings are none."
ASKED = "Text: {}\nPeople:"
EXAMPLES = {
    "Cause: Facilities (Ulrike) moved the Sharp printer to the Oslo room.": "Ulrike",
    "Fix: Set Media Source to Tray 2 in Adobe Reader, and restarted Windows.": "none",
    "The job ran under Tariq's login, which Jo Bloggs at Dell had locked.": "Tariq, Jo Bloggs",
}


def strangers_in(models: Models, text: str) -> list[str]:
    """The model names them. Only what stands in the text and is spelt like a name counts."""
    examples = [f"{ASKED.format(each)} {names}" for each, names in EXAMPLES.items()]
    prompt = few_shot_prompt(models, TASK, [*examples, ASKED.format(" ".join(text.split()))])
    said = models.chat(MAX_TOKENS).invoke(prompt, stop=["\n"], quiet_cut_off=True).text
    names = (re.sub(r"['’]s$", "", each.strip(" .")) for each in said.split(","))
    return [
        name for name in names if _is_spelt_like_a_name(name) and re.search(rf"\b{name}\b", text)
    ]


def _is_spelt_like_a_name(name: str) -> bool:
    """As "Anne-Marie O'Brien", "McKay" and "Jo van Dam" are, and "SharePoint" and "VPN" are not."""
    parts = re.split(r"[ '’-]", re.sub(rf"\bMc| (?:{PARTICLES})(?= )", "", name))
    return all(part.isalpha() and part.istitle() for part in parts)
