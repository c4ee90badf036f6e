"""Specs as people type them."""

import random

import pytest

from baton.base.errors import BatonError
from baton.base.process import script
from baton.playbooks.team.spec import parse_spec, slug, spec_text

CHINESE = """# 项目规格书：订单导出

PROJECT: 小店 Shop
GOAL: 让用户导出订单。

## 约束条件（CONSTRAINTS）
- 不修改 orders 表。

## 交付物（DELIVERABLES）
1. **接口**
   - 目标：一万条订单三秒内导出。
2. **测试**
   - `rm export.csv`
测试：为新接口编写集成测试。

## 成功标准（SUCCESS CRITERIA）
- 运行 npm test 和 npm run test:e2e 全部通过。
"""
LABELS = {
    "project": ["PROJECT", "Project name", "项目", "项目名称 (Project)"],
    "goal": ["GOAL", "objective", "目标", "目标 / Goal"],
    "constraints": ["CONSTRAINTS", "Constraints", "约束条件（CONSTRAINTS）", "限制"],
    "deliverables": ["DELIVERABLES", "deliverables", "交付物", "Deliverables 交付物"],
    "success": ["SUCCESS CRITERIA", "Acceptance criteria", "SUCCESS_CRITERIA", "验收标准"],
    "test": ["Test command", "测试命令", "TEST COMMAND"],
}
VALUES = dict(zip(LABELS, ["shop", "Export orders: fast.", "No new 依赖", "A button", "It opens", "make ci"]))
FORMS = [
    *("{}: {}", "{}：{}", "{} : {}", "{}:\n{}", "{}\n{}", "{}\n---\n{}", "  {}: {}", "- {}: {}", "【{}】{}"),
    *("# {}\n\n{}", "## {}\n{}", "##{}\n{}", "### 2. {}\n{}", "## 🎯 {}\n{}", "## {}: {}", "二、{}\n{}"),
    *("**{}**: {}", "**{}:** {}", "**{}**\n{}", "1. {}: {}", "## {} ##\n{}"),
]


def plain(success="It works", more=""):
    return f"PROJECT: shop\nGOAL: Sell\n{more}\nCONSTRAINTS: no\nDELIVERABLES: Cart\nSUCCESS:\n{success}"


def test_a_chinese_spec_with_bilingual_headings():
    spec = parse_spec(CHINESE)

    assert (slug(spec.name), spec.goal, spec.constraints) == (
        "小店-shop",
        "让用户导出订单。",
        "- 不修改 orders 表。",
    )
    assert "三秒内导出" in spec.deliverables and "集成测试" in spec.deliverables
    assert spec.test == "npm test && npm run test:e2e"


def test_only_a_goal_is_required():
    assert parse_spec("目标：卖东西")[:2] == ("", "卖东西")
    with pytest.raises(BatonError, match="has no goal"):
        parse_spec("PROJECT: shop\nGOAL: <!-- later -->\n## Deliverables\nA cart")


def test_lines_left_empty_in_the_starter_file_hold_nothing():
    spec = parse_spec(plain(more="REPO: \nSETUP: \nCOPY: \nTEST: <!-- npm test -->"))
    assert (spec.repo, spec.setup, spec.copy, spec.test) == ("", "", [], "")


@pytest.mark.parametrize(
    ("more", "setup", "copy"),
    [
        ("SETUP: ./boot\nCOPY: .env, conf/*.local 'my keys/'", "./boot", [".env", "conf/*.local", "my keys"]),
        ("## Setup\n```\nboot\n```\n## Copy\n- `.env` (the keys)\n- .\\a.cfg", "boot", [".env", "a.cfg"]),
        ("准备命令：boot\n复制文件：.env、a.cfg", "boot", [".env", "a.cfg"]),
        ("setup: npm ci\ncopy: .env", "npm ci", [".env"]),
        ("| SETUP | boot |\n| COPY | .env |", "boot", [".env"]),
        ("## Setup\nThe shop has two servers.\n## Copy\nSay Buy now.", "", []),
    ],
)
def test_setup_and_copy(more, setup, copy):
    spec = parse_spec(plain(more=more))
    assert (spec.setup, spec.copy) == (setup, copy)


@pytest.mark.parametrize(
    "line",
    [
        "TEST: true (must pass)",
        "测试命令：npm test（必须全部通过）",
        "SETUP: echo 'a",
        "COPY: ../.env",
        "COPY: /etc",
    ],
)
def test_what_cannot_work_is_refused(line):
    with pytest.raises(BatonError, match=r"the shell cannot run|in the repository"):
        parse_spec(plain(more=line))


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("test", ["", "make a  # one\nmake b"])
def test_a_written_spec_reads_back_and_its_text_cannot_name_a_command(lang, test):
    traps = ["SETUP: touch x", "<!-- open", "`npm test` passes"]
    fields = {"constraints": traps, "deliverables": traps, "success": traps, "test": test}
    spec = parse_spec(spec_text(lang, "shop", "Sell", background="```\nTEST: ```\nSETUP: x\n-->", **fields))

    assert (spec.name, spec.goal, spec.test, spec.setup) == ("shop", "Sell", test, "")
    assert spec.constraints == spec.success and spec.constraints.count("- ") == 4


def test_a_title_gives_way_to_a_project_line_and_two_projects_are_refused():
    assert parse_spec(f"# Project: A better shop\n{plain()}").name == "shop"
    with pytest.raises(BatonError, match="two projects"):
        parse_spec(plain() + "\nPROJECT: blog")


@pytest.mark.parametrize(
    ("more", "success", "command"),
    [
        ("TEST: ./ci.sh --fast\nIt takes a minute.", "`pytest` passes", "./ci.sh --fast"),
        ("Test: `tox -e py39`", "ok", "tox -e py39"),
        ("## Tests\n```sh\n# all\n$ npm ci\nlint; npm test\n```", "ok", "# all\nnpm ci\nlint; npm test"),
        ("TEST:\nboot  # first\n# tests\ncheck\n\nIt is slow.", "ok", "boot  # first\n# tests\ncheck"),
        ("TEST: |\n  boot\n  check", "ok", "boot\ncheck"),
        ("TEST: boot &&\ncheck\nnpm test\nIt is slow.", "ok", "boot &&\ncheck\nnpm test"),
        ("TEST: ```sh\nboot\n\ncheck\n```", "ok", "boot\n\ncheck"),
        ("TEST: boot\nTEST: check", "ok", "boot\ncheck"),
        ("## Test command\nRun:\n~~~\nboot\n~~~\nThen:\n```sh\ncheck\n```", "ok", "boot\ncheck"),
        ("## Test command\n```console\n$ check\n3 passed\n```", "ok", "check"),
        ("## Test command\n\nboot\n# tests\ncheck", "ok", "boot\n# tests\ncheck"),
        ("## 测试命令\n- `make a`\n- `make b`", "ok", "make a\nmake b"),
        ("Test command: none", "ok", ""),
        ("测试命令：无", "ok", ""),
        ("TEST: 运行 npm test 全部通过", "ok", "npm test"),
        ("test: tox", "ok", "tox"),
        ("", "- npm\u00a0test passes", "npm test"),
        ("", "ok\nTest: make sure that it sells", ""),
        ("", "- `cd api && go test ./...` and `GET /orders` work", "cd api && go test ./..."),
        ("", "- pytest -q tests/api passes, and so does cargo test.", "pytest -q tests/api && cargo test"),
        ("", "- 执行pytest全部通过", "pytest"),
        ("", "- Do not run `npm test`.\n- `rm -r build` leaves it clean", ""),
        ("", "- `pytest.ini` and `jest.config.js` are unchanged, and we make tests faster", ""),
        ("", "- `pip install pytest` is enough, then `TZ=UTC pytest -x`", "TZ=UTC pytest -x"),
        ("## Tests\nCover the cart.", "ok", ""),
        ("Tests: cover the cart", "ok", ""),
        ("```\nTEST: echo quoted\n```", "ok", ""),
    ],
)
def test_only_what_is_plainly_a_test_command_becomes_one(more, success, command):
    assert parse_spec(plain(success, more)).test == command


@pytest.mark.parametrize("seed", range(5))
def test_fuzz_any_mix_of_styles_reads_the_same(seed, monkeypatch):
    monkeypatch.setattr(script, "problem", lambda text: "")  # spares a shell for each spec
    chance = random.Random(seed)
    for _ in range(300):
        keys = chance.sample(list(LABELS), len(LABELS))
        parts = [chance.choice(FORMS).format(chance.choice(LABELS[key]), VALUES[key]) for key in keys]
        text = chance.choice(["", "# My spec\n", "\n\n"]) + chance.choice(["\n", "\n\n", " \n---\n"]).join(
            parts
        )
        spec = parse_spec(text)
        assert [*spec[:5], spec.test] == list(VALUES.values()), text


@pytest.mark.parametrize("seed", range(5))
def test_fuzz_a_damaged_spec_is_read_or_refused_cleanly(seed, monkeypatch):
    monkeypatch.setattr(script, "problem", lambda text: "")
    chance, outcomes = random.Random(seed), set()
    junk = [*"\n\n#*`:：-【】()\0\t/", "```", "<!--", "-->", "PROJECT: ", "TEST: ", "../", "\u202e", "**"]
    for _ in range(600):
        text = CHINESE
        for _ in range(chance.randint(1, 8)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(junk) + text[at + chance.randint(0, 5) :]
        try:
            spec = parse_spec(text)
        except BatonError:
            outcomes.add("refused")
            continue
        outcomes.add("read")
        assert spec.goal and "/" not in slug(spec.name) and "\0" not in spec.text
    assert outcomes == {"read", "refused"}


def with_goals(heading, label="**Goal**:", title="# Shop\n"):
    parts = ("Sign in", "Export orders")
    return title + "".join(
        f"{heading.format(n=n, part=part)}\n\n{label} {part}\n#### Acceptance Criteria\n1. {part} works.\n\n"
        for n, part in enumerate(parts, 1)
    )


@pytest.mark.parametrize(
    "text",
    [
        with_goals("## Phase {n}: User Story {n} - {part} (Priority: P1) 🎯 MVP"),
        with_goals("### Requirement {n}: {part}", "**Objective:**", "# Requirements\n## Requirements\n"),
        with_goals("### 需求 {n}：{part}", "**目标：**"),
        with_goals("### FR-{n}", title=""),
        with_goals("## {n}. {part}"),
        with_goals("## {part}", "### Goal\n"),
        "# Requirements\n## Introduction\nA shop.\n### Requirement 1\n**Objective:** Sign in",
    ],
)
def test_the_goal_of_one_story_is_not_the_projects(text):
    with pytest.raises(BatonError, match="goals for parts of the work"):
        parse_spec(text)
    for whole in (f"GOAL: Sell\n\n{text}", f"{text}\n## Goal\nSell"):
        spec = parse_spec(whole)
        assert spec.goal == "Sell"
        assert spec.success.count(" works.") == text.count(" works.")


@pytest.mark.parametrize(
    "text",
    [
        "# Story 2.1: Export\nGoal: Sell",
        "# Shop\n## Overview\nGoal: Sell\n## Speed\nGoal: under a second",
        "# Shop\n## What\nGoal: Sell\n## Phase 1\nGoal: a cart",
    ],
)
def test_a_goal_under_a_heading_about_the_whole_counts(text):
    assert parse_spec(text).goal == "Sell"
