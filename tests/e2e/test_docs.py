"""The links in the README and the manual."""

import re

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them. A heading that comes twice would get a number, which is too easy to break."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", prose(page))
    for path, _, anchor in (target.partition("#") for target in targets if "://" not in target):
        yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_to_a_file_and_to_one_heading():
    broken = [f"{page.name}: {target.name}#{anchor}" for page in PAGES for target, anchor in links(page)
              if not target.exists() or anchor and anchors(target).count(anchor) != 1]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) - {target for target, _ in links(PAGES[0])} == set()
