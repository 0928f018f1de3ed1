"""The manual's Python examples run, its links lead somewhere, and docstrings' output is true."""

import doctest
import re
from pathlib import Path

import pytest
from sklearn.ensemble import AdaBoostRegressor
from threadpoolctl import threadpool_limits

import certboost

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PYTHON = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PUBLIC = [*certboost.__all__, "bounds", "compat", "plots"]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if PYTHON.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    # Other libraries' OpenMP threads crawl while tests run side by side.
    with threadpool_limits(1, "openmp"):
        for block in PYTHON.findall(page.read_text("utf-8")):
            exec(compile(block, page.name, "exec"), names)


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    links = {
        page: {
            page.parent / to for to in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
        }
        for page in PAGES
    }
    assert [target for targets in links.values() for target in targets if not target.exists()] == []
    assert set(PAGES[1:]) <= links[PAGES[0]]


def test_every_link_to_a_section_finds_its_heading():
    def sections(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = [
        f"{page.name}: {to}#{section}"
        for page in PAGES
        for to, section in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text("utf-8"))
        if section not in sections(page.parent / to if to else page)
    ]
    assert broken == []


@pytest.mark.parametrize("name", PUBLIC)
def test_docstring_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = getattr(certboost, name)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    members = [getattr(public, n) for n in getattr(public, "__all__", [])] or [public]
    # `compat` hands on scikit-learn's regressor, whose examples are not ours.
    for member in (each for each in members if each is not AdaBoostRegressor):
        for example in doctest.DocTestFinder().find(member, name):
            runner.run(example)
    assert runner.failures == 0
