"""Untrusted text stays text when it is shown."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from council.core.text import one_line, printable
from council.reports.markdown import inline

markup = st.sampled_from(
    ["`", "``", "\\", "<b>", "[a](http://x)", "![", "@me", "&#64;me", " ", "a"]
)


@given(st.text(st.sampled_from("\x1b[]0;\x07\x9b\r\u202ea\n")))
def test_printable_text_holds_no_control_character(text):
    assert not set(printable(text)) & set("\x1b\x07\x9b\r\u202e")


@pytest.mark.parametrize(
    ("text", "shortened"),
    [
        ("fits in\ntwelve", "fits in…"),
        ("exactly fits", "exactly fits"),
        ("eleven char acters", "eleven char…"),
        ("a long/path/to/a/file.py", "a long/path…"),
    ],
)
def test_a_line_is_cut_between_words_unless_little_would_be_left(text, shortened):
    assert one_line(text, 12) == shortened


@given(st.lists(markup, max_size=12))
def test_markdown_makes_no_tag_link_or_mention(pieces):
    tokens = MarkdownIt().parseInline(inline("".join(pieces)))[0].children

    assert {token.type for token in tokens} <= {"text", "code_inline"}
    assert not [token for token in tokens if token.type == "text" and " @me" in f" {token.content}"]
