"""What was tried in vain: naming it from one note at a time, and knowing it when it comes again."""

from collections.abc import Callable, Mapping, Sequence

from langchain_core.messages import BaseMessage, HumanMessage

from services.control import emit
from services.events import Progress
from services.models.errors import BadReply
from services.models.few_shot import few_shot_prompt
from services.models.models import Models
from services.models.streams import is_cut_off
from services.search.vectors import unit_vectors
from services.text.literals import unsupported_figures
from services.text.tokens import terms
from services.tickets.account.model import CachedAccount, Fact, Passage, digest_of

MAX_TOKENS = 32
MIN_SCORE_TO_QUOTE = 0.97
NONE = "none"
TASK = """\
For each note on a service-desk ticket, name the attempts at a repair that it records, in a few \
words each. If it records none, write none."""
ASKED = "Note: {}\nTried:"
EXAMPLES = {
    "Tried ipconfig /flushdns, same error. Cleared the browser cache too. Not the proxy.": (
        "flushing DNS; clearing the browser cache"
    ),
    "Rang his mobile twice, no answer.": NONE,
    "could be the toner? put a new one in, will see": "a new toner",
    "Connected to her PC and saw the error myself. Her login is jdoe.": NONE,
    "Treiber neu installiert, leider ohne Erfolg.": "reinstalling the driver",
}
MIN_COSINE = 0.4
"""The cosine from which the model is asked."""
IS_SAME = """\
Already done: {}
Suggested: {}

Is the suggestion the same action as what was already done? Answer Yes or No."""


def prompt_for(models: Models, note: str = "") -> list[BaseMessage]:
    examples = [f"{ASKED.format(each)} {answer}" for each, answer in EXAMPLES.items()]
    return few_shot_prompt(models, TASK, [*examples, ASKED.format(note)])


def read_dead_ends(
    models: Models,
    shown: Mapping[Passage, float],
    kept: CachedAccount,
    without_remarks: Callable[[str], str],
) -> CachedAccount:
    """`shown` has each passage's score. A plain dead end is quoted if the model overlooks it."""
    digests = {digest_of([passage]): passage for passage in shown}
    if list(digests) == kept.read:
        return kept
    facts = [it for it in kept.facts if it.topic != "tried" or it.passages[0] in digests.values()]
    new = [passage for digest, passage in digests.items() if digest not in kept.read]
    for done, passage in enumerate(new):
        emit(Progress(label="Reading the journal for what was tried", done=done, total=len(new)))
        note = without_remarks(passage.text)
        actions = _actions(models, note) or [note] * (
            bool(note) and shown[passage] >= MIN_SCORE_TO_QUOTE
        )
        facts += [Fact(topic="tried", text=action, passages=[passage]) for action in actions]
    return kept.model_copy(update={"facts": facts, "read": list(digests)})


def without_the_fix(facts: Sequence[Fact], fixes: Sequence[Fact]) -> list[Fact]:
    """A repair is worded like a failed one, so the note with the fix may have passed for both."""

    def is_the_fix(fact: Fact, fix: Fact) -> bool:
        said = set(terms(fact.text))
        shared = said & set(terms(fix.text))
        is_alike = fact.passages == fix.passages or 2 * len(shared) >= len(said)
        return fix.confirmed and fact.passages[0] in fix.passages and is_alike

    return [it for it in facts if it.topic != "tried" or not any(is_the_fix(it, f) for f in fixes)]


def already_tried(models: Models, steps: Sequence[str], tried: Sequence[str]) -> dict[str, str]:
    """Those of the steps that were tried, each with what it was called."""
    if not (steps and tried):
        return {}
    vectors = unit_vectors(models.embeddings().embed_documents([*steps, *tried]))
    cosines = vectors[: len(steps)] @ vectors[len(steps) :].T
    alike = {
        step: tried[row.argmax()]
        for step, row in zip(steps, cosines, strict=True)
        if row.max() >= MIN_COSINE
    }
    return {step: action for step, action in alike.items() if _is_same(models, action, step)}


def _is_same(models: Models, action: str, step: str) -> bool:
    prompt = [HumanMessage(IS_SAME.format(action, step.strip()))]
    try:
        return models.choose(prompt, ["Yes", "No"]) == "Yes"
    except BadReply:  # Suggesting a step again costs less than losing the fix.
        return False


def _actions(models: Models, note: str) -> list[str]:
    if not note:
        return []
    reply = models.chat(MAX_TOKENS).invoke(
        prompt_for(models, note), stop=["\n"], quiet_cut_off=True
    )
    actions = [each.strip(" .") for each in reply.text.removeprefix("Tried:").split(";")]
    if is_cut_off(reply):
        actions.pop()
    return [
        action
        for action in actions
        if action.lower() not in ("", NONE) and not unsupported_figures(action, note)
    ]
