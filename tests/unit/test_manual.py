"""The manual's links lead somewhere, and each of its example files is used by a test."""

import re

import pytest
from support.needs import CHECKOUT

PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md"), *CHECKOUT.glob("roles/*/README.md")])


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^-\w ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name != "CHANGELOG.md"], ids=lambda page: str(page.relative_to(CHECKOUT))
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_each_example_file_is_used_by_a_test():
    users = [*CHECKOUT.glob("tests/**/*.py"), *CHECKOUT.glob("extensions/**/*.yml")]
    text = "".join(path.read_text() for path in users)
    assert [path.name for path in (CHECKOUT / "docs" / "examples").iterdir() if path.name not in text] == []
