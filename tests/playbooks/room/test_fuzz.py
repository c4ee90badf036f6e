"""Seeded noise for the parsers: none may crash, and what Baton writes must read back as it was meant."""

import random
from contextlib import suppress

import pytest

from baton.base.errors import BatonError
from baton.base.markdown import without_comments
from baton.base.text import width
from baton.playbooks.room import roles
from baton.playbooks.room.book import Challenge, Decision
from baton.playbooks.room.documents import board, logs
from baton.playbooks.room.parse import sections
from baton.playbooks.room.parse.brief import parse_brief
from baton.playbooks.room.parse.entries import challenges, decisions, logged_decisions, mitigations
from baton.playbooks.room.parse.lines import count_words, first_words
from baton.playbooks.room.parse.messages import RoomMessage, messages

NAMES = roles.names_of(())
WORDS = """
    [D001] [D###] D7 【D٣】 [C-002] C-### CHALLENGE to BLUEPRINT SURVIVE wounded KILLED 判决： **VOIDED**
    VOIDED MITIGATION: VERDICT: PASS FAIL FROM: TO: TYPE: PRI: FILES: ARCH pm 架构师 ALL (after Roles:
    书 ſ İ ² ../x — —— - | : ， / ) ( [ ] < > ** ` ``` \\ # --- <!-- --> 🎯 word (replaces
"""
SPACES = ["\n", "\n", "\n\n", "\n---\n", "\n## Roles\n", "\n- ", "\t", "\0", "\x1b[1m", "\u2028"]
PIECES = [*WORDS.split(), *SPACES, "9" * 30]
seeds = pytest.mark.parametrize("seed", range(5))


def noise(seed, count=300):
    rng = random.Random(seed)
    for _ in range(count):
        yield "".join(rng.choice(PIECES) + rng.choice(("", " ", " ")) for _ in range(rng.randint(1, 30)))


@seeds
def test_whatever_is_found_in_noise_is_well_formed(seed):
    for text in noise(seed):
        lines = range(text.count("\n") + 1)
        assert without_comments(text).count("\n") == text.count("\n")
        assert all(one.line in lines and one.what for one in decisions(text, NAMES))
        for one in challenges(text):
            assert one.line in lines and one.verdict in ("", "SURVIVE", "WOUNDED", "KILLED")
        assert all(one.text for one in mitigations(text))
        assert all(one.lines.start in lines and one.body for one in messages(text))
        assert all(sections.find(text, sections.BLUEPRINT).values())
        assert count_words(first_words(text, 5)) == min(5, count_words(text))
        assert {width(line) for line in board.box([[text]]).split("\n")} == {76}


@seeds
def test_no_text_can_change_the_meaning_of_a_logged_entry(seed):
    for number, text in enumerate(noise(seed), 1):
        voided, verdict = number % 2 == 0, ("SURVIVE", "WOUNDED", "KILLED")[number % 3]
        line = logs.decision_line(Decision(number, "arch", f"use {text}", text, 1, voided))
        found = [(one.number, one.owner, one.voided) for one in logged_decisions(line, NAMES)]
        assert found == [(number, "arch", voided)], line
        line = logs.challenge_line(Challenge(number, 4, f"it {text}", verdict, 1))
        assert [(one.number, one.target, one.verdict) for one in challenges(line)] == [
            (number, 4, verdict)
        ], line
        sent = RoomMessage(range(0), "ARCH", "DEV", "UPDATE", "LOW", f"Note {text}".strip(), "")
        assert [one[1:5] for one in messages(sent.text())] == [sent[1:5]], sent.text()


@seeds
def test_a_noisy_brief_gives_safe_roles_or_one_message(seed):
    accepted = 0
    for text in noise(seed):
        with suppress(BatonError):
            brief = parse_brief(f"A shop.\n## Roles\n- {text}", "BRIEF.md", {})
            placed = [role for wave in roles.waves(brief.chosen, brief.roles) for role in wave]
            assert sorted(placed) == sorted(brief.chosen)
            assert all(role.replace("-", "").replace("_", "").isalnum() for role in placed)
            accepted += 1
    assert 0 < accepted < 300
