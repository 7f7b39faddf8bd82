from renderers.text.markdown import derive_markdown


def test_html_becomes_markdown_with_no_wrapping_or_table_rules():
    words = "word " * 40 + "é"
    html = f"<h1>Hi</h1><table><tr><td>{words} <a href='https://example.com'>go</a></table>"
    assert derive_markdown(html) == f"# Hi\n\n{words} [go](https://example.com)"
