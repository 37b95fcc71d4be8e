"""Takes private details out of a query before it goes to a public service."""

import ipaddress
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from services.text.record_numbers import RECORD_NUMBER

NAME = "a name"
EMAIL = "an email address"
PHONE = "a phone number"
HOST = "a host or network address"

_CAPITALISED = r"[A-ZÀ-Þ][a-zà-ÿ]+(?:['\u2019-][A-ZÀ-Þ][a-zà-ÿ]+)?"
_STREET = "street|st|road|rd|avenue|ave|lane|ln|drive|boulevard|blvd|way|square|court|place|terrace"
_FILE_OR_PRODUCT = re.compile(
    r".*\.(?:exe|dll|sys|msi|ini|log|dat|pst|ost|pdf|docx?|xls[xm]?|pptx?|csv|txt|zip|js|json|xml"
    r"|ya?ml|conf|config|jar|ps1|bat|\w*(?:Exception|Error))|(?:asp|vb|ado)\.net",
    re.I,
)
_PUBLIC_CODE = re.compile(
    r"(?:0x|(?:ora|tns|cve|aadsts|err|error|http|kb|rfc|iso|sha|aes|utf|tls|ipv|win|windows|office"
    r"|ios|macos|rhel|wpa|usb|wi-?fi|ddr|rtx|gtx)-?)\d[\da-f-]*",
    re.I,
)


def _is_address(match: re.Match[str]) -> bool:
    try:
        ipaddress.ip_interface(match[0])
    except ValueError:
        return False
    return True


def _is_machine(match: re.Match[str]) -> bool:
    called_an_error = re.search(r"(?:error|code|event|id)\W*$", match.string[: match.start()], re.I)
    return not called_an_error and not _PUBLIC_CODE.fullmatch(match[0])


@dataclass(frozen=True)
class _Rule:
    kind: str
    pattern: str
    applies: Callable[[re.Match[str]], bool] = lambda match: True


_RULES = (
    _Rule(EMAIL, r"[^\s@]+@[^\s@]+"),
    _Rule(HOST, r"(?i)\b[a-z]+://\S+|\\\\\S+"),
    _Rule(NAME, r"(?i)(?:\b[a-z]:)?[\\/](?:users|home)[\\/]\S+"),
    _Rule(NAME, r"\b(?!HK)[A-Za-z][\w-]+\\[\w.$-]+(?![\w\\])"),
    _Rule("a ticket number", RECORD_NUMBER.pattern, lambda m: not re.match(r"(?i)KB[1-9]", m[0])),
    _Rule("a ticket number", r"(?i)\b[\da-f]{32}\b|\b(?:ticket|incident|case) ?#?\d{4,}\b"),
    _Rule(HOST, r"\b\d{1,3}(?:\.\d{1,3}){3}(?:[:/]\d+)?\b"),
    _Rule(HOST, r"(?i)\b[\da-f]{2}(?:[:-][\da-f]{2}){5}\b"),
    _Rule(HOST, r"(?i)(?<![\w:])[\da-f]*:[\da-f:]+(?:/\d+)?", _is_address),
    _Rule(
        HOST,
        r"(?i)\b[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}\d*\b(?::\d+)?(?:/\S*)?",
        lambda match: not _FILE_OR_PRODUCT.fullmatch(match[0]),
    ),
    _Rule(
        PHONE,
        r"\+\d[\d ().-]{7,}\d"
        r"|(?<![\w.-])(?:\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}|0\d{2,4} ?\d{3,4} ?\d{3,4})\b",
    ),
    _Rule("an address", rf"\b\d+[a-z]?,? (?:[A-Z][\w.]* ){{1,3}}(?i:{_STREET})\b\.?"),
    _Rule("an address", r"(?i)\b\d+[a-z]? (?:[a-z]+ ){1,2}(?:street|road|avenue|lane|boulevard)\b"),
    _Rule("an address", r"(?i)\b\w+(?:strasse|straße|straat|weg|platz|gasse|laan) \d+[a-z]?\b"),
    _Rule("an address", r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b"),
    _Rule("a password", r"(?i)(?<=password )(?:is )?(?=\S*[\d!#$%&*])(?!0x|\d+\b)\S+"),
    _Rule("a password", r"(?i)\b(?:password|pwd|pin|token|secret|key) ?[:=] ?\S+"),
    _Rule(HOST, r"(?i)\b(?:[\w-]+(?:srv|svr)[\w-]*|(?:srv|svr)[\w-]+)\b"),
    _Rule(HOST, r"(?i)\b(?:[\w-]+-(?:prod|prd|uat|dev|stg)\b|(?:prod|prd|uat|stg)-\w)[\w-]*"),
    # Machines are named like lon-prn-02, DESKTOP-4F7K2 or prdsql01.
    _Rule(HOST, r"(?i)\b(?=[\w-]*\d)[a-z]{2,}\d*(?:[-_][a-z\d]+)+\b", _is_machine),
    _Rule(HOST, r"(?i)\b[a-z]{2,}\d{2,}[a-z\d]*\b", _is_machine),
    _Rule(HOST, r"(?i)(?<![\w-])[a-z]{2,}\d[a-z\d]*(?=:\d{2,5}\b):\d+"),
)
_PEOPLE = (
    rf"\b(?:Mr|Mrs|Ms|Miss|Dr|Prof)\.? {_CAPITALISED}(?: {_CAPITALISED})?",
    rf"(?i:\b(?:caller|customer|colleague|employee|user|manager|named|(?:reported|raised) by"
    rf"|behalf of|thanks|regards))[:,]? {_CAPITALISED} {_CAPITALISED}",
    rf"\b{_CAPITALISED} {_CAPITALISED}(?=['\u2019]s\b| (?:called|phoned|rang|emailed|reports?\b))",
)


@dataclass(frozen=True)
class Redacted:
    text: str
    removed: list[str]


def redact(
    text: str, *, names: Iterable[str] = (), hosts: Iterable[str] = (), guess_names: bool = True
) -> Redacted:
    """Remove what looks private, and the `names` and `hosts` that are known to be."""
    known = [_Rule(NAME, _as_words(name)) for name in sorted(names, key=len, reverse=True) if name]
    known += [_Rule(HOST, _as_words(host)) for host in hosts if host]
    guessed = [_Rule(NAME, pattern) for pattern in _PEOPLE if guess_names]
    removed: list[str] = []
    for rule in (*_RULES, *known, *guessed):
        for match in reversed(list(re.finditer(rule.pattern, text))):
            if rule.applies(match):
                rest = re.sub(r"^['\u2019]s\b", "", text[match.end() :])
                text = f"{text[: match.start()]} {rest}"
                removed.append(rule.kind)
    return Redacted(_tidy(text) if removed else text.strip(), list(dict.fromkeys(removed)))


def anonymised(text: str, people: Iterable[str]) -> str:
    """For readers inside the company: people and ways to reach them go, and the layout stays."""
    for rule in _RULES:
        if rule.kind in (EMAIL, PHONE):
            text = re.sub(rule.pattern, f"({rule.kind})", text)
    for name in people:
        parts = "|".join(map(re.escape, [name, *name.split()]))
        text = re.sub(rf"\b(?:{parts})\b", "(name)", text)
    return text


def _as_words(name: str) -> str:
    return r"(?i)(?<!\w)" + r"\s+".join(map(re.escape, name.split())) + r"(?!\w)"


def _tidy(text: str) -> str:
    text = " ".join(word for word in text.split() if re.search(r"\w", word))
    return re.sub(r"(?i)(?:(?:^| )(?:for|from|by|on|at|to|in|and|of))+$", "", text).strip(" ,;:-")
