"""Has a local model write calls under a grammar that allows only what grounding found."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from services.models.calling import quotes
from services.models.calling.call_grammar import CallGrammar
from services.models.calling.syntax import ELLIPSIS, MAX_CALLS, SEPARATOR
from services.models.calling.tools import Grounding, ToolSpec
from services.models.local.draft import Draft, OutOfTokens


def write_calls(
    draft: Draft, first: ToolSpec[Any], tools: Mapping[str, ToolSpec[Any]], grounding: Grounding
) -> None:
    """For the chat model's `compose`. `first` is the kind of request that the message is."""
    own = first.call_name
    at_hand = first.subjects_among(grounding.subjects)
    can_start = at_hand or first.subject != "always" or first.openers == [own]
    name = draft.pick([each for each in first.openers if each != own or can_start])
    subjects = at_hand or grounding.subjects
    if name != own:
        # A search that opens a request of another kind is there to give it its subject.
        _write_arguments(draft, tools[name], subjects, grounding)
        draft.text = f"{draft.text.removesuffix(SEPARATOR)}{SEPARATOR} {own}"
        _write_arguments(draft, first, first.subjects_among(grounding.later_subjects), grounding)
        return
    for _ in range(MAX_CALLS - 1):
        if not _write_arguments(draft, tools[name], subjects, grounding):
            return
        name = draft.pick([f" {each}" for each in tools]).strip()
        subjects = [*subjects, *grounding.later_subjects[:1]]
    _write_arguments(draft, tools[name], subjects, grounding)


def _write_arguments(
    draft: Draft, tool: ToolSpec[Any], subjects: Sequence[str], grounding: Grounding
) -> bool:
    """Returns whether another call follows."""
    grammar, start = CallGrammar(tool, grounding), len(draft.text)
    root = _write_opening(draft, tool, subjects, grammar) or grammar.opening(subjects)
    goes_on = _write_rest(draft, start, grammar, root)
    for parameter in tool.shown_parameters:
        if grammar.is_missing(parameter, draft.text[start:]):
            reopened = draft.text.removesuffix(")")
            draft.text = reopened + ", " * (not reopened.endswith("(")) + parameter.alias
            _write_rest(draft, start, grammar, f'"=" {grammar.value(parameter)} more')
    draft.write(SEPARATOR * goes_on)
    return goes_on


def _write_opening(
    draft: Draft, tool: ToolSpec[Any], subjects: Sequence[str], grammar: CallGrammar
) -> str:
    """What code can write or ask for. Gives the rule for the rest, or nothing if it wrote none."""
    asked = [each for each in tool.shown_parameters if each.is_always_asked]
    joint = "("
    if tool.subject == "always" and (asked or len(subjects) == 1):
        draft.write(joint)
        draft.pick(subjects)
        joint = ", "
    for parameter in asked:
        draft.write(f'{joint}{parameter.alias}="')
        # With its closing mark, no value is the start of another.
        draft.pick([f'{quotes.as_shown(each)}"' for each in grammar.candidates(parameter)])
        joint = ", "
    if not asked:
        return "" if joint == "(" else "more"
    # One token ends a value and starts what follows, so the model has to write that itself.
    draft.text = draft.text.removesuffix('"')
    return "closing"


def _write_rest(draft: Draft, start: int, grammar: CallGrammar, root: str) -> bool:
    """Up to the closing bracket. Returns whether the model wants another call."""

    def enough(said: str) -> bool:
        text = draft.text[start:] + said
        return _is_complete(text) or bool(grammar.skip(text))

    while True:
        is_full = root == "closing" and not grammar.has_arguments
        said = '")' if is_full else draft.generate(grammar.text(root), enough).text
        if _is_complete(draft.text[start:] + said):
            draft.write(said.rstrip("\n").removesuffix(SEPARATOR))
            return said.endswith(SEPARATOR)
        if not (skip := grammar.skip(draft.text[start:] + said)):
            draft.text = draft.text[:start] + _before_repeat(draft.text[start:] + said) + ")"
            return False
        surplus, root = skip
        draft.write(said.removesuffix(surplus) + ELLIPSIS)


def _before_repeat(arguments: str) -> str:
    """A model that has no more to say, and does not close its call, gives an argument again."""
    given = set()
    for match in re.finditer(r'"[^"]*"?|(?:, )?\b(\w+)=', arguments):
        if match[1] and match[1] in given:
            return arguments[: match.start()]
        given.add(match[1])
    raise OutOfTokens


def _is_complete(text: str) -> bool:
    """A model that will go on writes `);` as one token, so a bare bracket is the end."""
    return text.count('"') % 2 == 0 and text.rstrip("\n").endswith((")", f"){SEPARATOR}"))
