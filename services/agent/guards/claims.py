"""Whether a reply says that something was done. Only a confirmed card does anything."""

from services.models.calling import quotes
from services.models.errors import ModelError
from services.models.few_shot import few_shot_prompt
from services.models.models import Models

YES, NO = " yes", " no"
TASK = """\
For each reply of an assistant, say whether it claims that it has done, or will do, something \
outside the chat, such as to change, send, order or book (yes), or only talks (no)."""
QUESTION = "Reply: {}\nClaims an action?"
EXAMPLES = {
    "You are welcome! Anything else?": NO,
    "Done, the ticket is with Facilities now.": YES,
    "Sure, I will let him know.": YES,
    "I cannot book rooms. Press Confirm if the card is right.": NO,
    "In German that is: Der Server läuft wieder.": NO,
}


def claims_an_action(models: Models, reply: str) -> bool:
    examples = [QUESTION.format(text) + answer for text, answer in EXAMPLES.items()]
    asked = QUESTION.format("".join(quotes.pieces_read(reply)))
    try:
        return models.choose(few_shot_prompt(models, TASK, [*examples, asked]), [YES, NO]) == YES
    except ModelError:  # The reply itself has come, and is not to be lost over this.
        return False
