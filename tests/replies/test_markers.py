import json
import random
from pathlib import Path

import pytest

from baton.replies.markers import Handoff, Marker, answer, ending, goes_on, handoff, mentions


@pytest.mark.parametrize(
    "text",
    [
        "[DONE]",
        "Wrote it.\n[DONE]\n\n  \n",
        "\ufeffWrote it.\r\n[DONE]\r\n",
        "Wrote it.\n**[DONE]**",
        "Wrote it.\n[**DONE**]",
        "Wrote it.\n\\[DONE\\]",
        "Wrote it. [done]",
        "All three files are updated [Done].",
        "写好了。【DONE】",
        "写好了［DONE］。",
        "报告已输出 [DONE]",
        "方案可用 [DONE]",
        "Status: [DONE] ✅",
        "Saved to `plan.md` [DONE]",
        "I went with option A. [DONE]",
        "I went with option A\n[DONE]",
        "migrated 3 rows [DONE]",
        "Copying files... [DONE]",
        "copied 3/3 files to out/ [DONE]",
        "迁移完成 [DONE]",
        "Wrote the report\n[DONE]",
        "Renamed.\n\x1b[1m[DONE]\x1b(B\x1b[m\n\x1b[?25h\x1b]0;title\a",
        "10%\r100%\r[DONE]",
        "Renamed.\n\n`[DONE]`\n\n---\nMEDIA: /tmp/chart.png\n",
        "好了。\n[DONE]<｜end▁of▁sentence｜>",
        "All good. **Status:** [DONE]",
        "test_a [FAILED]\n[FAILED] tests/test_b.py::test_c\nBoth are written up.\n[DONE]",
        "```py\nprint(1)\n```\n[DONE]",
        "I was told to end with `[DONE]`, and here is the work.\n[DONE]",
        "Here it is.\n[DONE]\nREPLY_SKIP",
    ],
)
def test_loose_spellings_end_a_reply(text):
    assert ending(text).kind == "DONE"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "DONE",
        "[DONE",
        "[DONE]\nOne more thing: the tests still fail.",
        "[DONE] is what I will write at the end.",
        "When I finish I will reply with [DONE]",
        "When I finish I will reply with **[DONE]**.",
        "End your reply with:\n[DONE]",
        "This is not [DONE]",
        "It isn't [DONE].",
        "The marker is [DONE]",
        "完成后我会回复 [DONE]",
        "回复的结尾请加上【DONE】",
        "还没有 [DONE]",
        "The last line is `[DONE]`",
        'The last line is "[DONE]"',
        "最后一行是“[DONE]”",
        "> [DONE]",
        "Example:\n\n    [DONE]",
        "```\n[DONE]\n```",
        "```\nhalf a listing\n[DONE]",
        "````\n```\n[DONE]",
        "data: x\nif line == [DONE]",
        "- schema [DONE]\n- api [DONE]",
        "Plan:\n1. Write the API\n2. Migrate the schema. [DONE]",
        "Next steps:\n* [DONE]",
        "- 接口：未开始\n- 建表。【DONE】",
        "1. [DONE]",
        "测试全部通过，可以 [DONE]",
        "Two tests still fail, so I won't output [DONE].",
        "The work is far from [DONE].",
        "Almost [DONE]",
        "Step 1 of 3: schema migrated [DONE]",
        "copied 2/3 files [DONE]",
        "尚未达到 [DONE]",
        "The last event is\ndata: [DONE]",
        "The tests are red, so I will not write\n[DONE]",
        "schema [FAILED]\napi [DONE]",
        "[FAILED] no disk\n[DONE]",
        "[DONE]\nWhich database? **[blocked]**",
        "[FAILED] is what I would write if it broke.",
        "[DONE: all but the tests]",
        "[WORKING]",
    ],
)
def test_mentions_echoes_and_code_do_not(text):
    assert ending(text) is None


@pytest.mark.parametrize(
    ("text", "marker"),
    [
        ("No disk.\n【FAILED】", Marker("FAILED", "No disk.")),
        ("Which database? **[blocked]**", Marker("BLOCKED", "Which database?")),
        ("[BLOCKED]\n\nWhich one?\n1. east\n2. west", Marker("BLOCKED", "Which one?\n1. east\n2. west")),
        ("Staged.\n[BLOCKED: may I push?]", Marker("BLOCKED", "Staged.\nmay I push?")),
        ("**[FAILED]** — 磁盘已满", Marker("FAILED", "磁盘已满")),
        ("schema [DONE]\ndata crashed\n[FAILED]", Marker("FAILED", "schema [DONE]\ndata crashed")),
        ("<think>[FAILED]</think>\nA\n\n  B\n\n---\nStatus: `[DONE]`", Marker("DONE", "A\n\n  B")),
        ("Saved to `plan.md` [DONE]", Marker("DONE", "Saved to `plan.md`", own_line=False)),
    ],
)
def test_the_body_is_the_result_or_the_reason_wherever_it_stands(text, marker):
    assert ending(text) == marker


@pytest.mark.parametrize("name", ["replies.jsonl", "more_replies.jsonl"])
def test_labelled_replies_are_read_acceptably_and_never_falsely_done(name):
    lines = (Path(__file__).parents[1] / "data" / name).read_text(encoding="utf-8").splitlines()
    wrong = []
    for reply in map(json.loads, lines):
        marker = ending(reply["text"])
        if (marker.kind.lower() if marker else "unclear") not in reply["accept"]:
            wrong.append((marker, reply["text"]))
    assert len(lines) >= 40
    assert wrong == []


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("[DONE]\n\nTell me if you want more.", "DONE"),
        ("Yes.\n**[DONE]**\nI did not need [FAILED].", "DONE"),
        ("It is finished. [DONE]", "DONE"),
        ("[WORKING]\nI will write [DONE] later.", "WORKING"),
        ("[WORKING] 还在跑测试", "WORKING"),
        ("[BLOCKED] Which branch?", "BLOCKED"),
        ("[DONE]\n[FAILED]\n[BLOCKED]\n[WORKING]", None),
        ("[FAILED] no disk\n[DONE]", None),
        ("I will end with:\n[DONE]\nBut not yet.", None),
        ("Yes, I think so.", None),
    ],
)
def test_in_an_answer_one_kind_on_its_own_line_decides(text, kind):
    assert getattr(answer(text), "kind", None) == kind


@pytest.mark.parametrize(
    ("text", "waits"),
    [
        ("The export runs in the background. I will write the result when it ends.", True),
        ("已在后台启动构建，完成后写入结果。", True),
        ("The build is still running in the background.", True),
        ("Started it as a background job. Once it exits I'll reply with [DONE].", True),
        ("测试正在后台运行。", True),
        ("[WORKING]", True),
        ("The dev server is running in the background on port 3000.", False),
        ("I changed the background to blue.", False),
        ("The indexer runs in the background and polls every minute.", False),
        ("后台管理页面已经改好。", False),
        ("The build is still running in the background.\n[FAILED]", False),
    ],
)
def test_only_a_job_that_plainly_goes_on_is_waited_for(text, waits):
    assert goes_on(text) is waits


def test_mentions_are_found_anywhere():
    assert mentions("Not [done].\n```\n【FAILED】\n```\nblocked") == {"DONE", "FAILED"}


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("🎯 HANDOFF TO qa: *review 1.1", "*review 1.1"),
        ("🎯 handoff to QA：*review 1.1\r", "*review 1.1"),
        ("**🎯 HANDOFF TO qa: *review 1.1**", "*review 1.1"),
        ("🎯 **HANDOFF TO qa:** `*review 1.1`", "*review 1.1"),
        ("🎯 HANDOFF TO **qa**: \\*review 1.1 [DONE]", "*review 1.1"),
        ('🎯 HANDOFF TO qa: *quick-fix "src/*.py 和 __init__.py"', '*quick-fix "src/*.py 和 __init__.py"'),
    ],
)
def test_a_handoff_keeps_all_its_arguments(line, command):
    assert handoff(f"🎯 HANDOFF TO sm: *draft\nOn second thought:\n{line}\n[DONE]") == Handoff("qa", command)


@pytest.mark.parametrize(
    "text",
    [
        "I will end with 🎯 HANDOFF TO qa: *review 1.1",
        "```\n🎯 HANDOFF TO qa: *review 1.1\n```",
        "> 🎯 HANDOFF TO qa: *review 1.1",
        "## 🎯 HANDOFF TO qa:",
    ],
)
def test_a_mention_or_a_heading_is_no_handoff(text):
    assert handoff(text) is None


PIECES = [
    "[DONE]",
    "【failed】",
    "```",
    "~~~",
    "`",
    "**",
    "> ",
    "\n",
    "\r\n",
    " ",
    "\0",
    "完成",
    "with ",
    "]",
]
PIECES += ["🎯 HANDOFF TO ", "qa", ": ", "*review", "\\", "\u2028", "REPLY_SKIP", "- "]


def test_fuzzed_text_never_ends_by_accident():
    chance, found = random.Random(7), 0
    for _ in range(20_000):
        text = "".join(chance.choices(PIECES, k=chance.randrange(12)))
        marker, passed = ending(text), handoff(text)
        found += bool(marker)
        assert not marker or marker.kind in text.upper()
        assert not passed or (passed.to in text.lower() and passed.command in text)
        assert getattr(ending(f"{text}\nStill working."), "kind", None) != "DONE"
        assert ending(f"~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~\n{text}\n[DONE]") is None
    assert found > 100
