"""The table of what each release can do."""

from typing import get_args

import pytest

from baton.openclaw.capabilities import BEGINS, Capability
from baton.openclaw.release import parse_release
from rigs.tools import SCRIPTS


def test_every_capability_has_a_first_release_and_code_that_asks_for_it():
    source = "".join(path.read_text(encoding="utf-8") for path in SCRIPTS.rglob("*.py"))
    assert set(get_args(Capability)) == set(BEGINS)
    assert [name for name in BEGINS if f'.has("{name}")' not in source] == []


@pytest.mark.parametrize(
    ("version", "has"),
    [("2026.9.5", False), ("2026.9.6-beta.1", True), ("2026.10.1", True), ("2027.1.1", True)],
)
def test_releases_compare_by_number_and_not_as_text(version, has):
    assert parse_release(version).has("script_jobs") == has
