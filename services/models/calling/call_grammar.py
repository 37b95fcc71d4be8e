"""What a local model may write in one call: only the subjects, values and words that were found."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from services.models.calling import quotes
from services.models.calling.examples import NAME_KINDS
from services.models.calling.forecast import LIKELY, PROBABLE, Forecast, value_label
from services.models.calling.quotes import HEAD_PIECES, MIN_SKIPPED_PIECES, TAIL_PIECES
from services.models.calling.syntax import ELLIPSIS, SEPARATOR, parse_calls
from services.models.calling.tools import NONE, Grounding, Parameter, ToolSpec
from services.models.local.grammar import as_json, one_of
from services.text.tokens import terms

_BASICS = r"""
digits ::= [1-9] [0-9]? [0-9]?
written ::= [^"\\\n]+
"""
_OPEN_QUOTATION = re.compile(r'(?:[^"]*"[^"]*")*[^"]*?\b(\w+)="([^"]*)')


class CallGrammar:
    """What may follow one tool's name, in EBNF."""

    def __init__(self, tool: ToolSpec[Any], grounding: Grounding) -> None:
        self._tool = tool
        self._grounding = grounding
        self._pieces = quotes.pieces_read(grounding.message)
        self._earlier = quotes.pieces_read(grounding.earlier)
        self._forecast = grounding.forecasts.get(tool.call_name, Forecast())
        self._terms = set(terms(grounding.message))
        free = [
            each
            for each in tool.shown_parameters
            if not each.is_always_asked and (each.asked or each.name not in self._forecast.unlikely)
        ]
        values = {each.alias: self.value(each) for each in free}
        self._arguments = {
            name: f"{as_json(name + '=')} {value}" for name, value in values.items() if value
        }
        self.has_arguments = bool(self._arguments)
        self._required = [self._arguments[each.alias] for each in free if each.required]

    def candidates(self, parameter: Parameter) -> Sequence[str]:
        """One that the message does not name must be borne out by the examples."""
        found, forecast = parameter.candidates(self._grounding), self._forecast
        if parameter.name in forecast.unlikely and NONE in found:
            return [NONE]
        if own := [
            it for it in found if not parameter.is_name and self._is_own_label(parameter, it)
        ]:
            return own
        is_doubtful = forecast.is_doubtful(parameter.name) and not parameter.asked
        scores = {it: forecast.scores.get(value_label(parameter.name, it), 0) for it in found}
        is_given = max(scores.values(), default=0) > max(scores.get(NONE, 0), LIKELY)
        if is_given or self._has_stray_name(parameter, {}):
            found = [each for each in found if each != NONE]
        return [
            each
            for each in found
            if each == NONE
            or self._is_said(each)
            or not (is_doubtful or value_label(parameter.name, each) in forecast.unlikely)
        ]

    def _is_own_label(self, parameter: Parameter, value: str) -> bool:
        """An instance's own choice, typed in full. The model would take one that examples have."""
        scores = self._forecast.scores
        is_known = value_label(parameter.name, value) in scores
        has_labels = any(it.startswith(f"{parameter.name}=") for it in scores)
        is_typed = " " in value and value.casefold() in self._grounding.message.casefold()
        return is_typed and has_labels and not (is_known or parameter.asked)

    def _is_said(self, value: str) -> bool:
        return value.isdecimal() or not self._terms.isdisjoint(terms(value))

    def is_missing(self, parameter: Parameter, written: str) -> bool:
        """Whether the call's other values, or the examples, call for one more."""
        try:
            (call,) = parse_calls(self._tool.call_name + written)
        except ValueError:
            return False
        names = {each.alias: each.name for each in self._tool.shown_parameters}
        given = {names[alias]: value for alias, value in call.arguments.items()}
        if parameter.alias not in self._arguments or parameter.name in given:
            return False
        if parameter.asked:
            return parameter.is_called_for(given, self._grounding)
        quoted = [str(v) for name, v in given.items() if self._tool.parameters[name].is_quotation]
        if parameter.is_quotation:
            return not quoted and parameter.name in self._forecast.expected
        unused = [it for it in self.candidates(parameter) if it not in str(list(given.values()))]
        is_expected = bool(unused) and parameter.name in self._forecast.expected
        return is_expected or self._has_stray_name(parameter, given)

    def _has_stray_name(self, parameter: Parameter, given: Mapping[str, Any]) -> bool:
        """A name in the message, with no likelier use, makes a probable argument sure enough."""
        scores, kind = self._forecast.scores, parameter.source and parameter.source.candidates
        if kind not in NAME_KINDS or (score := scores.get(parameter.name, 0)) < PROBABLE:
            return False
        used = {
            term
            for name, value in given.items()
            if not self._tool.parameters[name].is_quotation or scores.get(name, 1) >= score
            for term in terms(str(value))
        }
        names = self._grounding.candidates
        said = {k: [set(terms(it)) for it in names.get(k, ())] for k in NAME_KINDS}
        longer = [it for each in said.values() for it in each if it <= self._terms]
        return any(
            it and it <= self._terms - used and not any(it < other for other in longer)
            for it in said[kind]
        )

    def opening(self, subjects: Sequence[str]) -> str:
        tool, ways = self._tool, []
        if tool.subject == "always" or (subjects and tool.subject != "never"):
            after = "more" if tool.subject == "always" else "end"
            ways.append(f"{one_of(subjects)} {after}")
        if tool.subject != "always":
            needed = self._required
            ways += [' ", " '.join(needed) + " more"] if needed else ["end"]
            ways += ["argument more"] if self._arguments and not needed else []
        return f'"(" ({" | ".join(ways)})'

    def text(self, root: str) -> str:
        more = '(", " argument)* end' if self._arguments else "end"
        rules = [f"root ::= {root}", f"more ::= {more}", f'end ::= ")" ("{SEPARATOR}" | "\\n"+)?']
        rules.append(
            " ".join(['closing ::= "\\""', *(f'", " {it}' for it in self._required), "more"])
        )
        if self._arguments:
            rules.append(f"argument ::= {' | '.join(self._arguments.values())}")
        starts = []
        for label, pieces in (("m", self._pieces), ("e", self._earlier)):
            for at, piece in enumerate(pieces):
                # The rule `m3` is the rest of a quotation, once it has taken in piece 3.
                onward = [f"{as_json(each)} {label}{at + 1}" for each in pieces[at + 1 : at + 2]]
                rules.append(f"{label}{at} ::= {' | '.join([as_json(chr(34)), *onward])}")
                # A word such as "her" is no quotation by itself.
                rest = onward[0] if onward and not terms(piece) else f"{label}{at}"
                starts.append(f"{as_json(piece.lstrip())} {rest}")
        rules.append(f'quotation ::= "\\"" ({" | ".join(starts)})')
        return "\n".join(rules) + _BASICS

    def skip(self, text: str) -> tuple[str, str] | None:
        """If a long quotation is under way: what to take back of it, and the rule for its end."""
        found = _OPEN_QUOTATION.fullmatch(text)
        parameter = found and self._tool.parameter_called(found[1])
        if not (found and parameter and parameter.is_quotation) or ELLIPSIS in found[2]:
            return None
        pieces = self._pieces
        heads = ["".join(pieces[at : at + HEAD_PIECES]).lstrip() for at in range(len(pieces))]
        starts = [at for at, head in enumerate(heads) if found[2].startswith(head)]
        if len(starts) != 1 or not (surplus := found[2].removeprefix(heads[starts[0]])):
            return None
        first, last = starts[0] + HEAD_PIECES, len(pieces) - TAIL_PIECES
        if last - first < MIN_SKIPPED_PIECES:
            return None
        tails = [
            f"{as_json(' ' + ''.join(pieces[end - TAIL_PIECES : end]).lstrip())} m{end - 1}"
            for end in range(first + TAIL_PIECES, len(pieces) + 1)
        ]
        return surplus, f"({' | '.join(tails)}) more"

    def value(self, parameter: Parameter) -> str:
        """Empty if grounding found nothing that the parameter could take."""
        if parameter.type is bool:
            return '"true"'
        if parameter.type is int:
            return "digits"
        source, ways = parameter.source, []
        if candidates := self.candidates(parameter):
            one = one_of(map(quotes.as_shown, candidates))
            others = f' ("," {one})*' if source and source.several else ""
            ways.append(f'"\\"" {one}{others} "\\""')
        elif source is None and not parameter.candidates(self._grounding):
            ways.append('"\\"" written "\\""')
        if source and source.quote:
            ways.append("quotation")
        value = f"({' | '.join(ways)})" if ways else ""
        return f'"[" {value} (", " {value})* "]"' if parameter.is_list else value
