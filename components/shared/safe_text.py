"""The one way that text from tickets, articles, the web and the model reaches a page.

Streamlit's own Markdown loads remote images, reads `$a $b` as maths and `:red[x]` as a colour, and
eats the backslashes of a path. So the text is turned into HTML here, with only the Markdown that
cannot change what support text says: lists, headings, tables, code and **bold**.
"""

import re
import string
from collections.abc import Sequence
from html import escape

import streamlit as st
from markdown_it import MarkdownIt
from markdown_it.token import Token

_BOLD = re.compile(r"(?<![^\s(])\*\*(?=[^\s*/])([^*\n]+)(?<=\S)\*\*(?![\w/])")
_ADDRESS = re.compile(r"(https?://[^\s<>\"()\[\]]*[^\s<>\"()\[\].,;:!?'*])")
_ESCAPES = str.maketrans({mark: f"\\{mark}" for mark in string.punctuation})
# Streamlit replaces arrows, dashes and :shortcodes: after Markdown's escapes have been read.
_REPLACED_LATER = re.compile(r"[-<>~](?=[->=])|:(?!\d\d:)(?=[\w+/-]+:)")
_COMMAND = re.compile(r"(?<!\S)`([\w./=-][\w ./=-]*)`(?!`)")
_WORD_JOINER = "\u2060"


def draw_text(text: str) -> None:
    """Prose with light Markdown, such as an answer or a passage."""
    if text.strip():
        draw_html(text_html(text))


def draw_plain(text: str) -> None:
    """Text exactly as it was typed, such as a request, a description or a journal entry."""
    if text.strip():
        draw_html(f'<p class="as-typed">{_with_links(text)}</p>')


def draw_link(text: str, url: str) -> None:
    draw_html(f"<p>{link_html(text, url)}</p>")


def draw_html(html: str) -> None:
    """For markup put together from `text_html`, `link_html` and `html.escape` alone."""
    st.html(f'<div class="deskhand-text">{html}</div>')


def text_html(text: str) -> str:
    return str(_markdown.render(text))


def link_html(text: str, url: str) -> str:
    """A link that opens in a new tab, or just the text if `url` is not a web address."""
    if not url.lower().startswith(("http://", "https://")):
        return escape(text)
    return f'<a href="{escape(url)}" target="_blank" rel="noopener noreferrer">{escape(text)}</a>'


def label(text: str) -> str:
    """One line for the places where Streamlit insists on Markdown: buttons, captions, alerts."""
    return _escaped(" ".join(text.split()))


def label_with_commands(text: str) -> str:
    """A `label` for a next step, whose commands are between backticks."""
    parts = _COMMAND.split(" ".join(text.split()))
    return "".join(f"`{part}`" if n % 2 else _escaped(part) for n, part in enumerate(parts))


def _escaped(text: str) -> str:
    return _REPLACED_LATER.sub(rf"\g<0>{_WORD_JOINER}", text).translate(_ESCAPES)


def _with_links(text: str) -> str:
    # An address is its own label, so a link cannot pretend to lead somewhere else.
    parts = _ADDRESS.split(text)
    return "".join(link_html(part, part) if n % 2 else escape(part) for n, part in enumerate(parts))


def _render_text(_renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
    parts = map(_with_links, _BOLD.split(tokens[at].content))
    return "".join(f"<strong>{part}</strong>" if n % 2 else part for n, part in enumerate(parts))


def _render_item(_renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
    # A browser would renumber "2. 5. 9." as 2, 3, 4.
    number = tokens[at].info
    return f'<li value="{int(number)}">' if number else "<li>"


_markdown = MarkdownIt("zero", {"breaks": True})
_markdown.enable(["backticks", "fence", "heading", "list", "newline", "table"])
_markdown.add_render_rule("text", _render_text)
_markdown.add_render_rule("list_item_open", _render_item)
