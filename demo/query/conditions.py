"""One operator applied to one field, as SQL. `ValueError` means that the term is invalid."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from demo import times
from demo.fields import Kind
from demo.query import scripts
from demo.query.paths import FieldPath
from demo.schema import family
from demo.session import Session

_IDENTIFIERS = ("sys_id", "number", "correlation_id")
_RANGES = ("<=", ">=", "<", ">")
_PATTERNS = {"LIKE": "%{}%", "NOT LIKE": "%{}%", "STARTSWITH": "{}%", "ENDSWITH": "%{}"}
_FIELD_COMPARISONS = {
    "SAMEAS": "=",
    "NSAMEAS": "!=",
    "GT_FIELD": ">",
    "LT_FIELD": "<",
    "GT_OR_EQUALS_FIELD": ">=",
    "LT_OR_EQUALS_FIELD": "<=",
}
_SIGNS = {"GT": ">", "LT": "<", "GE": ">=", "LE": "<=", "EE": "="}
_DYNAMIC_FILTERS = {
    "90d1921e5f510100a9ad2572f2b477fe": "javascript:gs.getUserID()",
    "d6435e965f510100a9ad2572f2b47744": "javascript:getMyGroups()",
}
_DATE_PART = re.compile(r"datePart\('(\w+)', ?'(\w+)', ?'(GT|LT|GE|LE|EE)'\)")
_DATE_PART_FORMATS = {"hour": "%H", "dayofweek": "%w", "month": "%m", "year": "%Y"}
_DATE_PART_NAMES = {
    **{name[:3].lower(): (day + 1) % 7 for day, name in enumerate(calendar.day_name)},
    **{name[:3].lower(): month for month, name in enumerate(calendar.month_name)},
}

OPERATORS = (
    *("=", "!=", "IN", "NOT IN", "ISEMPTY", "ISNOTEMPTY", "EMPTYSTRING", "ANYTHING"),
    *("BETWEEN", "ON", "NOTON", "DATEPART", "MORETHAN", "LESSTHAN", "INSTANCEOF", "DYNAMIC"),
    *_RANGES,
    *_PATTERNS,
    *_FIELD_COMPARISONS,
    *(f"RELATIVE{sign}" for sign in _SIGNS),
)


def comparable(path: FieldPath) -> str:
    """The field as it sorts: numbers by size, and an empty number as NULL."""
    return f"CAST(nullif({path.sql()}, '') AS REAL)" if path.field.is_number else path.sql()


@dataclass(frozen=True)
class Condition:
    """`bind` gives the SQL parameter for a value; `other_field` resolves a second field's name."""

    session: Session
    path: FieldPath
    bind: Callable[[str | float], str]
    other_field: Callable[[str], FieldPath]

    def sql(self, operator: str, text: str) -> str:
        column = self.path.sql()
        match operator:
            case "ANYTHING":
                return "1"
            case "ISEMPTY" | "EMPTYSTRING":
                return f"{column} = ''"
            case "ISNOTEMPTY":
                return f"{column} != ''"
            case "=" | "!=":
                return self._among([text], negated=operator == "!=")
            case "IN" | "NOT IN":
                listed = [text] if text.startswith(scripts.PREFIX) else text.split(",")
                return self._among(listed, negated=operator == "NOT IN")
            case "DYNAMIC" if text in _DYNAMIC_FILTERS:
                return self._among([_DYNAMIC_FILTERS[text]], negated=False)
            case "INSTANCEOF":
                return self._among([table.name for table in family(text)], negated=False)
            case "BETWEEN":
                low, high = text.split("@")
                return self._between(low, high)
            case "ON" | "NOTON":
                _, *ends = text.split("@")
                low, high = ends or (text, f"{text} 23:59:59")
                negation = "NOT " if operator == "NOTON" else ""
                return f"{column} != '' AND {negation}({self._between(low, high)})"
            case "DATEPART":
                return self._date_part(text)
            case "MORETHAN" | "LESSTHAN":
                return self._gap(">" if operator == "MORETHAN" else "<", text)
        return self._comparison(operator, text)

    def _comparison(self, operator: str, text: str) -> str:
        if operator in _RANGES:
            return self._range(operator, text)
        if operator in _PATTERNS:
            return self._pattern(operator, text)
        if operator in _FIELD_COMPARISONS:
            other = self.other_field(text.partition("@")[0])
            filled = f"{self.path.sql()} != '' AND {other.sql()} != ''"
            sign = _FIELD_COMPARISONS[operator]
            return f"{filled} AND {comparable(self.path)} {sign} {comparable(other)}"
        if sign := _SIGNS.get(operator.removeprefix("RELATIVE"), ""):
            _, unit, direction, count = text.split("@")
            steps = -int(count) if direction == "ago" else int(count)
            moment = scripts.shift(datetime.now(UTC), unit.replace("dayofweek", "day"), steps)
            return self._range(sign, times.stamp(moment))
        raise ValueError("unknown operator")

    def _values(self, text: str) -> list[str]:
        """The stored spellings of a literal, or of what a script gives."""
        scripted = text.startswith(scripts.PREFIX)
        values = scripts.evaluate(self.session, text) if scripted else [text]
        if text in ("", "NULL"):
            return [""]
        match self.path.field.kind:
            case Kind.BOOLEAN:
                return ["true" if value.lower() in ("true", "1") else "false" for value in values]
            case Kind.DATE_TIME | Kind.DURATION:
                return [times.stamp(times.parse(value)) for value in values]
            case Kind.DATE:
                zone = self.session.zone if scripted else UTC
                return [str(times.parse(value).astimezone(zone).date()) for value in values]
        return values

    def _among(self, texts: list[str], negated: bool) -> str:
        column = self.path.sql()
        listed = ", ".join(self.bind(value) for text in texts for value in self._values(text))
        if not negated:
            # Without the hint SQLite walks the whole table in ORDER BY order to save a sort.
            rare = self.path.name in _IDENTIFIERS or self.path.field.reference
            return (
                f"likelihood({column} IN ({listed}), 0.0001)" if rare else f"{column} IN ({listed})"
            )
        if self.path.field.kind is Kind.BOOLEAN:
            return f"{column} NOT IN ({listed})"
        # An empty field is NULL in a real instance's database, so it fails this test too.
        return f"{column} != '' AND {column} NOT IN ({listed})"

    def _range(self, sign: str, text: str) -> str:
        [value] = self._values(text)
        bound = self.bind(float(value) if self.path.field.is_number else value)
        return f"{self.path.sql()} != '' AND {comparable(self.path)} {sign} {bound}"

    def _between(self, low: str, high: str) -> str:
        return f"{self._range('>=', low)} AND {self._range('<=', high)}"

    def _pattern(self, operator: str, text: str) -> str:
        if text.startswith(scripts.PREFIX):
            [text] = scripts.evaluate(self.session, text)
        column = self.path.displayed().sql()
        pattern = self.bind(_PATTERNS[operator].format(re.sub(r"[\\%_]", r"\\\g<0>", text)))
        test = "NOT LIKE" if operator == "NOT LIKE" else "LIKE"
        return f"{column} != '' AND {column} {test} {pattern} ESCAPE '\\'"

    def _date_part(self, text: str) -> str:
        call = _DATE_PART.search(text)
        if call is None or call[1] not in _DATE_PART_FORMATS:
            raise ValueError("not a date part")
        wanted = _DATE_PART_NAMES.get(call[2][:3].lower())
        local = f"local_time({self.path.sql()}, {self.bind(self.session.account.time_zone)})"
        part = f"CAST(strftime('{_DATE_PART_FORMATS[call[1]]}', {local}) AS INTEGER)"
        return f"{part} {_SIGNS[call[3]]} {int(call[2]) if wanted is None else wanted}"

    def _gap(self, sign: str, text: str) -> str:
        name, unit, direction, count = text.split("@")
        start = datetime(2001, 1, 1, tzinfo=UTC)
        length = scripts.shift(start, unit, int(count)) - start
        gap = f"strftime('%s', {self.path.sql()}) - strftime('%s', {self.other_field(name).sql()})"
        signed = f"-({gap})" if direction == "before" else f"({gap})"
        return f"{signed} >= 0 AND {signed} {sign} {self.bind(length.total_seconds())}"
