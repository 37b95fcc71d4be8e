"""Plain text into ServiceNow's HTML fields, and out of them."""

import re
from html import escape, unescape


def as_html(text: str) -> str:
    """Paragraphs and line breaks. Nothing in the text can become markup."""
    paragraphs = re.split(r"\n\s*\n", text)
    return "".join("<p>" + escape(each).replace("\n", "<br />") + "</p>" for each in paragraphs)


def as_text(html: str) -> str:
    broken = re.sub(r"<br\s*/?>|</li>", "\n", html.replace("</p>", "\n\n"))
    return unescape(re.sub(r"<[^<>]*>", "", broken)).strip()


def squeezed(text: str) -> str:
    """For comparing texts, since the instance may alter line ends and trim spaces."""
    return " ".join(text.split())
