"""The table of what each release can do, against what was found in the releases themselves."""

import json
from typing import get_args

import pytest

from baton.openclaw.capabilities import BEGINS, Capability
from baton.openclaw.release import parse_release
from rigs.tools import TOOLS


def test_every_capability_has_a_first_release():
    assert set(get_args(Capability)) == set(BEGINS)


def test_releases_compare_by_number_and_a_beta_has_what_its_release_has():
    assert not parse_release("2026.8.30").has("quiet_spawn")
    assert parse_release("2026.9.1-beta.1").has("quiet_spawn") and parse_release("2026.10.0").has(
        "quiet_spawn"
    )


# What a release's own manual has once it can do a thing.
WORDS = {
    "automations_tool": "`automations`",
    "config_patch_command": "config patch",
    "keyed_roster": "agents.entries",
    "light_spawn": "lightContext",
    "quiet_spawn": "expectsCompletionMessage",
    "reply_skip": "REPLY_SKIP",
    "triggers": "triggers.enabled",
    "usage_series": "sessions.usage.timeseries",
}


@pytest.mark.real
@pytest.mark.parametrize("folder", ["openclaw-2026.8.2", "cli"])
def test_the_table_agrees_with_the_manual_of_an_installed_release(folder):
    package = TOOLS / folder / "node_modules/openclaw"
    release = parse_release(json.loads((package / "package.json").read_bytes())["version"])
    manual = "".join(page.read_text(encoding="utf-8") for page in package.glob("docs/**/*.md"))
    assert {name: release.has(name) for name in WORDS} == {
        name: word in manual for name, word in WORDS.items()
    }
