import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from components.shared.safe_text import label_with_commands, link_html, text_html

AS_WRITTEN = [
    r"$env:TEMP;$env:PATH",
    r"\\srv\share\_new\*.tmp",
    "run it with --force -- now",
    ":red[x] :smile: :material/home:",
    "__init__.py and *.log or *.tmp",
    "2**3 + 4**5 and **/*.py",
    "<b>bold</b> &amp; <script>x</script>",
    "![logo](https://example.com/a.png)",
]
TAGS = {
    "p",
    "br",
    "a",
    "strong",
    "code",
    "pre",
    "ul",
    "ol",
    "li",
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
}
PIECES = [
    "<img src=x>",
    "![",
    "](",
    "https://e.example/",
    ")",
    "**",
    "`",
    "```",
    "\n",
    '"',
    "|",
    "- ",
    "1. ",
    " ",
    "a",
    "javascript:",
    "onload=",
]


def parsed(html):
    return BeautifulSoup(html, "html.parser")


@pytest.mark.parametrize("text", AS_WRITTEN)
def test_support_text_appears_as_written(text):
    assert parsed(text_html(text)).get_text().strip() == text


def test_steps_keep_their_numbers_and_their_bold():
    page = parsed(text_html("2. Open **Settings**\n5. Run `ipconfig /all`"))
    assert [item["value"] for item in page("li")] == ["2", "5"]
    assert (page.strong.text, page.code.text) == ("Settings", "ipconfig /all")


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_loads_anything_or_hides_where_a_link_leads(text):
    page = parsed(text_html(text))
    assert {tag.name for tag in page()} <= TAGS
    assert {name for tag in page() for name in tag.attrs} <= {
        "href",
        "target",
        "rel",
        "value",
        "start",
        "class",
        "style",
    }
    assert all(link["href"] == link.text for link in page("a"))


def test_only_a_web_address_becomes_a_link():
    assert link_html("<Open>", "javascript:alert(1)") == "&lt;Open&gt;"


def test_a_next_step_shows_its_command_as_code_and_nothing_else_as_markup():
    step = label_with_commands("Run `deskhand sync --thorough`, not `![a](b)` or *this*.")
    page = parsed(MarkdownIt().render(step))
    assert [(tag.name, tag.text) for tag in page.p()] == [("code", "deskhand sync --thorough")]
    assert page.p.text == "Run deskhand sync --thorough, not `![a](b)` or *this*."
