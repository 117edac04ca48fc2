"""Runs the examples of docs/tuning.md, and compares what they print."""

import doctest
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "tuning.md"


def test_the_examples_print_what_the_page_says():
    result = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert result.attempted > 0
    assert result.failed == 0
