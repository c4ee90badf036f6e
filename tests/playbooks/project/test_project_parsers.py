"""Reading story files and next-steps.md."""

import random

import pytest

from baton.playbooks.project.next_steps import parse_blocks
from baton.playbooks.project.stories import read_stories, story_in
from baton.playbooks.project.story_file import own_statuses

STATUS_FORMS = [
    "Status: {}",
    "status：{}",
    "**Status**: {}",
    "- **Status:** `{}`",
    "## Status\n\n{}",
    "## Status: {}",
    "## 1. Status\n\n<!-- one word -->\n**{}**",
    "## Status\n\nStatus: ✅ {}",
    "##\u00a0Status\u00a0:\u3000{}",
    "| Status | {} |",
    "> 状态：{}",
    "Status: {} (since Monday)",
    "## Status\n```yaml\nStory:\n  status: {}\n```",
]
STATES = {
    "Done": "Done",
    "DONE": "Done",
    "已完成": "Done",
    "in progress": "InProgress",
    "Ready for Review": "Review",
}
OPENINGS = [
    "## 🎯 HANDOFF TO {}:",
    "## 🎯 Handoff to {}",
    "## 2. 🎯 HANDOFF TO {}：",
    "## HANDOFF TO `{}`",
    "##\u00a0🎯\u00a0HANDOFF\u00a0TO\u3000{}",
    "## 🎯 HANDOFF TO {} (first)",
    "**🎯 HANDOFF TO {}:**",
    "🎯 HANDOFF TO {}:",
]
FILLER = [
    "Plain words.",
    "导出为 CSV 🎯",
    "- [x] Done",
    "The status is Done when qa says so.",
    "### Details\nMore.",
    "Then write `🎯 HANDOFF TO qa: *review 1.1`.",
    "See:\n```\n## 🎯 HANDOFF TO qa:\n## Summary\n```",
]


def parse_status(text):
    return (own_statuses(text) or ["Unknown"])[0]


def stories_of(project, files):
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(text.encode())
    return read_stories(project)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("---\nstatus: done\n---\n# Story", "Done"),
        ("Status: Review\n\n## QA review\nStatus: Done", "Review"),
        ("```\nStatus: Done\n```\nStatus: Draft", "Draft"),
        ("| Task | Status |\n|---|---|\n| Tests | Done |", "Unknown"),
        ("| Status | Task |\n|---|---|\n| Done | Tests |\n\nStatus: Draft", "Draft"),
        ("Status: Not done", "Not done"),
        ("Status: Done?", "Done?"),
        ("Status: Done | Review", "Done | Review"),
        ("Status: Done, Review", "Done, Review"),
        ("## Status\n\n## Story\nDone", "Unknown"),
        ("# S\n## Story\n```yaml\nStory:\n  qa:\n    status: Done\n  status: Review\n```", "Review"),
        ("# S\n## Story\n```yaml\nid: 1\nstatus: 'Done'  # by qa\n```\n## QA\n**Status**: PASS", "Done"),
        ("# S\n## Test design\n- **Status**: Complete", "Unknown"),
        ("# S\n## QA Results\n### Status\nDone", "Unknown"),
        ("# S\n## API\n```yaml\nstatus: done\n```", "Unknown"),
        ("# S\n- [x] Schema\n  - Status: Done", "Unknown"),
        ("# S\n## Tasks\nMany.\n## Status\nReady for Done", "ReadyForDone"),
        ("# S\n> **SM**: Lin | **状态**: AwaitingTestDesign | **日期**: 5 月", "AwaitingTestDesign"),
        ("# S\nStatus: ready-for-dev\n<!-- Status: done -->", "Approved"),
    ],
)
def test_only_a_storys_own_status_counts(text, status):
    assert parse_status(text) == status


def test_stories_are_read_however_they_are_named_and_saved(tmp_path):
    files = {
        "1.10.search.md": "\ufeff# Story 1.10: 搜索\r\n\r\nStatus: Done\r\n".encode(),
        "story-1.9.MD": b"Status: Draft",
        "1-2-basket.md": b"# 1.2 Basket\nStatus: Review",
        "epic-2/login.md": b"# Story 2.1 - Login",
        "bug-7.yaml": b"status: approved",
        "3.1.md": "Status: Done".encode("utf-16"),
        "README.md": b"# Stories",
    }
    for name, data in files.items():
        (tmp_path / "docs/stories" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "docs/stories" / name).write_bytes(data)
    found = read_stories(tmp_path)
    assert [f"{one.id} {one.status}" for one in found] == (
        ["1.2 Review", "1.9 Draft", "1.10 Done", "2.1 Unknown", "3.1 Unknown", "BUG-7 Approved"]
    )
    assert (found[2].title, found[3].title) == ("搜索", "Login")
    assert "Save it as UTF-8" in found[4].title


@pytest.mark.parametrize(
    "folder", ["docs/sprint-artifacts", "_bmad-output/implementation-artifacts", "plans/work"]
)
def test_a_bmad_6_project_is_read_with_its_sprint_status(tmp_path, folder):
    tracker = (
        "project: tea\r\ndevelopment_status:\r\n  # Epic 1\r\n  epic-1: in-progress\r\n  1-1-login: done\r\n"
        "  1-2-sales-report: done  # on Monday\r\n  1-3-3d-view: backlog\r\n"
        "  epic-1-retrospective: optional\r\n"
    )
    files = {
        "sprint-status.yaml": tracker,
        "1-1-login.md": "# Login\nStatus: done",
        "1-1-login-validation-report.md": "# Validation Report\nStatus: Complete",
        "1-2-sales-report.md": "# Story 1-2: Sales report\nStatus: review",
        "1-2-code-review.md": "# Code review of 1.2\nStatus: Approved",
        "epic-1-retro-2026-01-09.md": "# Looking back\nStatus: done",
        "tech-spec-epic-1.md": "# Epic 1\nStatus: Draft",
        "2026-01-09-standup.md": "# Monday",
        "deferred-work.md": "# Later",
        ".archive/0-9-old.md": "# Story 0.9: Old\nStatus: done",
    }
    config = {"_bmad/bmm/config.yaml": 'implementation_artifacts: "{project-root}/plans/work"'}
    found = stories_of(tmp_path, {**config, **{f"{folder}/{name}": text for name, text in files.items()}})
    assert [story[:3] for story in found] == (
        [("1.1", "Login", "Done"), ("1.2", "Sales report", "Review"), ("1.3", "3d view", "Backlog")]
    )
    both = f"{folder}/1-2-sales-report.md: Review; {folder}/sprint-status.yaml: Done"
    assert [story.conflict for story in found] == ["", both, ""]


def test_a_story_that_disagrees_with_itself_is_not_done(tmp_path):
    text = "# Story 2.1: Seats\nStatus: Done\n## Story\n```yaml\nStory:\n  status: Review\n```"
    files = {".bmad-core/core-config.yaml": "devStoryLocation: work # ours", "work/seat-map-2.1.md": text}
    [story] = stories_of(tmp_path, files)
    assert (story.id, story.status) == ("2.1", "Review") and "Done" in story.conflict


def test_a_story_folder_outside_the_project_is_not_read(tmp_path):
    files = {"a/.bmad-core/core-config.yaml": "devStoryLocation: ../b", "b/1.1.md": "Status: Done"}
    stories_of(tmp_path, files)
    assert read_stories(tmp_path / "a") == []


@pytest.mark.parametrize(
    ("command", "story"),
    [
        ("*review 1.2", "1.2"),
        ("*review  story 1.2, again", "1.2"),
        ("*review docs/stories/1.2.login.md", "1.2"),
        ("*review bug-7", "BUG-7"),
        ("*review 3-1-seat-map", "3.1"),
        ("*review _bmad-output/implementation-artifacts/3-1-2d-map.md", "3.1"),
        ("*review seat-map-3.1", "3.1"),
        ("*draft (next Story)", ""),
        ('*draft-bugfix "500 on login"', ""),
        ('*quick-fix "404 page"', ""),
    ],
)
def test_the_story_of_a_command(command, story):
    assert story_in(command) == story


@pytest.mark.parametrize(
    "text",
    [
        "## 🎯 HANDOFF TO sm: *draft\nEpic 2.",
        "## 🎯 HANDOFF TO SM\n```text\n*draft\nEpic 2.\n```\n\n---\n## Notes\nMine.",
        "# Plan\n```\n🎯 HANDOFF TO sm:\n*draft\nEpic 2.\n```\nMine.",
        "# 🎯 HANDOFF TO sm\n*draft\nEpic 2.\n## 设计决策\nMine.",
    ],
)
def test_a_block_holds_its_instruction_and_no_more(text):
    assert parse_blocks(text) == [("sm", "*draft\nEpic 2.")]


def filler(rng):
    return "\n\n".join(rng.choices(FILLER, k=rng.randint(1, 4)))


def mangled(rng, text):
    for _ in range(rng.randint(1, 8)):
        at = rng.randrange(len(text) + 1)
        noise = rng.choice(
            ["", "\n", "```", "#", "*", "|", ":", "\0", "🎯", "\u2028", " " * 3000, "-" * 3000]
        )
        text = text[:at] + noise + text[at + rng.randint(0, 5) :]
    return text


@pytest.mark.parametrize("seed", range(4))
def test_fuzz_next_steps(seed):
    rng = random.Random(seed)
    for _ in range(250):
        blocks = [
            (role, filler(rng)) for role in rng.choices(["ux-expert", "architect", "sm"], k=rng.randint(1, 4))
        ]
        openings = [rng.choice(OPENINGS).format(rng.choice([role, role.upper()])) for role, _ in blocks]
        parts = [f"{opening}\n{body}" for opening, (_, body) in zip(openings, blocks)]
        text = rng.choice(["\n\n", "\n\n---\n\n"]).join(
            ["# Next", filler(rng), *parts, "## Summary", filler(rng)]
        )
        assert parse_blocks(text) == blocks, text

        text = mangled(rng, text)
        for _, command in parse_blocks(text):
            assert all(line.strip() in text for line in command.split("\n")[1:]), text


@pytest.mark.parametrize("seed", range(4))
def test_fuzz_story_status(seed):
    rng = random.Random(seed)
    for _ in range(500):
        word, state = rng.choice(list(STATES.items()))
        text = "\n\n".join(
            [
                "# Story 1.1",
                filler(rng).replace("### ", ""),
                rng.choice(STATUS_FORMS).format(word),
                filler(rng),
            ]
        )
        assert parse_status(text) == state, text

        status = parse_status(mangled(rng, text))
        assert status != "Done" or state == "Done", text
        assert 0 < len(status) <= 60


def test_notes_beside_bmad_stories_are_no_stories(tmp_path):
    files = {
        "sprint-status.yaml": "development_status:\n  2-1-try-caching: done\n",
        "2-1-try-caching.md": "# Story 2.1: Try caching\n\nStatus: done\n",
        "2-1-outcome.md": "# Story 2.1: What we decided\n\n**Status**: Go ahead with the next story\n",
        "phase_3_audit.md": "# Phase 3 audit\n\nStatus: Complete\n",
        "adr-004-redis.md": "# Use Redis\n\nStatus: Approved\n",
        "oauth2-options.md": "# Ways to sign in\n",
        "2-2-not-tracked-yet.md": "# Story 2.2: Evict\n\nStatus: drafted\n",
        "BUG-7.md": "# Crash\n",
    }
    place = "_bmad-output/implementation-artifacts"
    found = stories_of(tmp_path, {f"{place}/{name}": text for name, text in files.items()})
    assert [(story.id, story.status, story.conflict) for story in found] == [
        ("2.1", "Done", ""),
        ("2.2", "Draft", ""),
        ("BUG-7", "Unknown", ""),
    ]
