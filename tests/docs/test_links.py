"""Every relative link in the manual leads to a file, and every anchor to a heading."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = [ROOT / "README.md", *MANUAL, *sorted(ROOT.glob("benchmarks/**/README.md"))]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    return [target for each in inline if (target := each.attrGet("href") or each.attrGet("src"))]


def anchors(page):
    """The anchors that GitHub gives the page's headings. It numbers the repeated ones."""
    found, seen = tokens(page), Counter()
    for number, token in enumerate(found):
        if token.type == "heading_open":
            text = "".join(child.content for child in found[number + 1].children)
            anchor = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def broken_links(page):
    for link in links(page):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists() or (url.fragment and unquote(url.fragment) not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_resolves(page):
    assert list(broken_links(page)) == []


def test_the_readme_links_to_every_page():

    assert set(MANUAL) <= {ROOT / urlsplit(link).path for link in links(ROOT / "README.md")}


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `a.csv` file\n\n# Twice\n\n# Twice\n\n```\n# Code\n[no link](code.md)\n```\n\n"
        "[good](#the-acsv-file) [good](page.md#twice-1) [outside](https://example.org/#x)\n\n"
        "| Table |\n| --- |\n| [bad](#code) ![bad](gone.png) |\n"
    )
    assert list(broken_links(page)) == ["#code", "gone.png"]
