"""Numbers, booleans and durations. Each `as_` function gives a value for every text, or NaN."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# A leading zero or plus sign, or more digits than a float holds, marks an identifier.
_PLAIN = r"0|[1-9]\d{0,14}"
_SPACED = r"[1-9]\d{0,2}(?:[ '’\x{a0}\x{202f}]\d{3}){1,4}"
_POWER = r"(?:[eE][-+]\d\d?)?"
WITH_POINT = rf"^-?(?:{_PLAIN}|{_SPACED}|[1-9]\d{{0,2}}(?:,\d{{3}}){{1,4}})(?:\.\d+)?{_POWER}$"
WITH_COMMA = rf"^-?(?:{_PLAIN}|{_SPACED}|[1-9]\d{{0,2}}(?:\.\d{{3}}){{1,4}})(?:,\d+)?{_POWER}$"

CURRENCY = "[$€£¥₹]"

TRUE_WORDS = ("true", "wahr", "vrai", "waar", "verdadero", "vero")
FALSE_WORDS = ("false", "falsch", "faux", "onwaar", "falso")
_TRUTHS = dict.fromkeys((*TRUE_WORDS, "yes", "y", "1"), True)
_TRUTHS |= dict.fromkeys((*FALSE_WORDS, "no", "n", "0"), False)

_SECONDS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
SPOKEN_DURATION = "(?i)^" + "".join(rf"(?:(?P<{u}>\d{{1,9}}) {u}s? ?)?" for u in _SECONDS) + "$"
STORED_DURATION = r"^197\d-\d\d-\d\d \d\d:\d\d:\d\d$"
_MAX_SECONDS = 200 * 365 * 86400

# Days since 1899-12-30, as a date cell shows once it has lost its format: 1982 to 2064.
_EXCEL_DAY = r"^[345]\d{4}(?:[.,]\d+)?$"
_EXCEL_DAY_OF_1970 = 25569


def matches(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(texts, pattern)


def all_match(texts: pa.Array, pattern: str) -> bool:
    """False for no texts. Most columns fail at once, which spares a pass over long text."""
    return all(pc.all(matches(part, pattern)).as_py() for part in (texts[:20], texts))


def with_plain_signs(texts: pa.Array) -> pa.Array:
    """Amounts as spreadsheets format them, such as ($1,200.50), become -1,200.50."""
    texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-")
    texts = pc.replace_substring_regex(texts, f" ?{CURRENCY} ?", "", max_replacements=1)
    return pc.replace_substring_regex(texts, r"^\((.+)\)$|^(.+)-$", r"-\1\2")


def as_numbers(texts: pa.Array, pattern: str) -> "pd.Series[Any]":
    """`pattern` is `WITH_POINT` or `WITH_COMMA`."""
    mark = "." if pattern == WITH_POINT else ","
    fitting = pc.if_else(matches(texts, pattern), texts, None)
    bare = pc.replace_substring_regex(fitting, rf"[^-+\deE{mark}]", "")
    return pd.Series(pc.cast(pc.replace_substring(bare, mark, "."), pa.float64()).to_pandas())


def as_booleans(texts: pa.Array) -> "pd.Series[Any]":
    return pd.Series(pc.utf8_lower(texts).to_pandas()).map(_TRUTHS).astype("boolean")


def as_durations(texts: pa.Array) -> "pd.Series[Any]":
    """From "1 Day 4 Hours", from the stored "1970-01-02 04:00:00", or from seconds."""
    parts = pc.extract_regex(texts, SPOKEN_DURATION).flatten()
    amounts = [pc.cast(pc.ascii_lpad(part, 1, "0"), pa.float64()).to_pandas() for part in parts]
    spoken = pd.Series(sum(a * size for a, size in zip(amounts, _SECONDS.values(), strict=True)))
    stored = pc.if_else(matches(texts, STORED_DURATION), texts, None)
    moments = pc.strptime(stored, "%Y-%m-%d %H:%M:%S", "s", error_is_null=True)
    seconds = spoken.fillna(pc.cast(moments, pa.int64()).to_pandas())
    seconds = seconds.fillna(as_numbers(texts, WITH_POINT))
    return pd.to_timedelta(seconds.where(seconds.abs() < _MAX_SECONDS), unit="s")


def with_excel_days_spelled_out(texts: pa.Array) -> pa.Array:
    is_day = matches(texts, _EXCEL_DAY)
    if not pc.any(is_day).as_py():
        return texts
    days = pc.cast(pc.replace_substring(pc.if_else(is_day, texts, None), ",", "."), pa.float64())
    seconds = pc.round(pc.multiply(pc.subtract(days, _EXCEL_DAY_OF_1970), _SECONDS["day"]))
    moments = pc.cast(pc.cast(seconds, pa.int64()), pa.timestamp("s"))
    return pc.coalesce(pc.cast(moments, texts.type), texts)
