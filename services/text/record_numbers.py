"""ServiceNow's record numbers, such as INC0010001, as people type them."""

import re

# A gap may follow the prefix, but not before a year: "Acme Inc 2026" is no incident.
RECORD_NUMBER = re.compile(
    r"(?i)\b(?:INC|PRB|CHG|RITM|REQ|(?:SC|C|P)?TASK|KB)(?:[ -](?!(?:19|20)\d\d\b))?\d{4,}\b"
)
PADDED_DIGITS = 7


def record_numbers(text: str) -> list[str]:
    """Each once, in order, in upper case and with no gap."""
    return list(dict.fromkeys("".join(_parts(number)) for number in RECORD_NUMBER.findall(text)))


def spellings(text: str) -> list[str]:
    """Each number both as ServiceNow pads it and as typed: `kb 10023` may be KB0010023."""
    parts = map(_parts, RECORD_NUMBER.findall(text))
    found = (prefix + digits.zfill(n) for prefix, digits in parts for n in (PADDED_DIGITS, 0))
    return list(dict.fromkeys(found))


def prefix_of(number: str) -> str | None:
    """INC for inc0010001. None if the text is anything but one record number."""
    found = RECORD_NUMBER.fullmatch(number.strip())
    return _parts(found[0])[0] if found else None


def _parts(number: str) -> tuple[str, str]:
    return re.sub(r"[\d -]", "", number).upper(), re.sub(r"\D", "", number)
