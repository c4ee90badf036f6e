"""The chat's message reads on a phone, hides no finding, and gives a worker's words no power."""

import re

import pytest

from baton.core.playbook import Playbook
from baton.core.work import answer
from baton.driver.chat import quoting, to_user
from baton.openclaw.host import Host
from rigs.scene import Scene

STORES = ["湖滨", "武林", "西溪", "滨江", "萧山", "下沙", "临平", "良渚", "城西", "城北", "钱江", "之江"]


def message(scene):
    return to_user.outcome(scene.engine, Host({}))


def single(tmp_path, text, **fields):
    scene = Scene(tmp_path, "pm", **fields)
    scene.run.display_names = {"pm": "产品经理"}
    scene.reply("pm", f"{text}\n[DONE]")
    return message(scene)


def batch(tmp_path, result):
    tasks = [{"id": f"s{n}", "agent": "ops", "prompt": f"巡检{name}店"} for n, name in enumerate(STORES)]
    scene = Scene(tmp_path, *tasks, goal="巡检门店", retry_max=1)
    for number, name in enumerate(STORES):
        scene.reply(f"s{number}", result(name))
    return scene


def test_a_short_single_result_arrives_as_it_is(tmp_path):
    text = "## 行程\n\n| 日 | 去处 |\n|---|---|\n| 周六 | **安吉** |\n\n```sh\nls\n```"
    assert single(tmp_path, text) == (f"{text}\n\n✓ 产品经理", [])


def test_a_long_result_is_left_to_the_document_with_its_conclusion_and_flags(tmp_path):
    paragraphs = [f"第 {number} 段。" + "细节很多。" * 30 for number in range(30)]
    text, files = single(
        tmp_path, "\n\n".join(["# 调研", *paragraphs, "FLAG: 周五截止", "结论：不做。"]), goal="调研"
    )
    parts = text.split("\n\n")
    assert parts[:5] == ["不做。", "# 调研", *paragraphs[:3]]
    assert parts[5:] == ["篇幅较长，这里只是节选，全文见附件。", "⚠ 周五截止（产品经理）", "✓ 产品经理"]
    assert [path.name for path in files] == ["调研.docx"]


def test_one_result_does_not_pass_for_the_answer_when_the_rest_is_missing(tmp_path):
    tasks = ("pm", "qa", {"id": "t9", "agent": "ops", "after": ["qa"]})
    scene = Scene(tmp_path, *tasks, goal="能发吗", retry_max=1)
    scene.reply("pm", "可以发。\n[DONE]")
    scene.reply("qa", "测试环境连不上。\n[FAILED]")
    assert message(scene).text.split("\n") == [
        *("能发吗：部分完成", "", "可以发。", "", "✓ pm", "✗ qa：测试环境连不上。"),
        *("✗ ops：要等qa的结果，所以没有开始。", "需要重试的话，告诉我即可。也可以改由pm或ops来做。"),
    ]
    assert scene.run.state == "failed"


def test_a_batch_with_no_flags_and_no_summary_still_names_its_exceptions(tmp_path):
    odd = {"西溪": "西溪店：正常。\n不过有顾客投诉吃出异物。\n[DONE]", "下沙": "页面打不开。\n[FAILED]"}
    scene = batch(tmp_path, lambda name: odd.get(name, f"{name}店：正常。\n[DONE]"))
    assert message(scene).text.split("\n")[2:-1] == [
        "✓ ops：完成 11 项",
        "- 西溪店：正常。 不过有顾客投诉吃出异物。（ops）",
        "- 有 10 项结论相同：正常。",
        "",
        "✗ ops · 巡检下沙店：页面打不开。",
    ]


def test_each_item_keeps_its_name_and_a_flagged_one_gets_no_tick(tmp_path):
    items = ["随手记（随手科技，老牌全功能记账，主打多场景账本）", "很长" * 20]
    scene = Scene(
        tmp_path, {"id": "study", "agent": "pm", "each": items, "prompt": "调研 {{item}}"}, goal="调研"
    )
    scene.reply("study.1", "模板值得抄。\n[DONE]")
    scene.reply("study.2", "不能抄。\nFLAG: 需要资质\n[DONE]")
    assert message(scene).text.split("\n")[-2:] == [
        "✓ pm · 随手记：模板值得抄。",
        f"⚠ pm · {'很长' * 7}很…：不能抄。",
    ]


def test_a_branch_is_told_without_ids_or_a_vote_of_one(tmp_path):
    triage = {"id": "t1", "agent": "qa", "choices": ["bug", "feature"]}
    ways = [{"id": f"t-{way}", "agent": "dev", "when": {"t1": way}} for way in ("bug", "feature")]
    scene = Scene(tmp_path, triage, *ways)
    scene.reply("t1", "It used to work.\nCHOICE: bug\n[DONE]")
    scene.reply("t-bug", "Revert the cap.\n[DONE]")
    assert message(scene).text == "Revert the cap.\n\n✓ qa: bug · It used to work.\n✓ dev: the answer above"


def test_a_summary_that_overlooks_a_finding_cannot_hide_it(tmp_path):
    odd = {"西溪": "有问题。\nFLAG: 页面显示暂停营业\n[DONE]", "临平": "电话是空号。\n[DONE]"}
    scene = batch(tmp_path, lambda name: odd.get(name, "正常。\n[DONE]"))
    stored = answer.Summed(scene.run)
    stored.text, stored.basis = "都正常。", answer.basis(scene.run)
    text = message(scene).text
    assert "⚠ 页面显示暂停营业（ops · 巡检西溪店）" in text and "电话是空号。（ops · 巡检临平店）" in text


def test_of_a_batch_too_long_to_list_the_unusual_results_come_first(tmp_path):
    usual = "一切正常，" + "评分、营业时间和电话都核对无误，" * 5
    scene = batch(
        tmp_path, lambda name: f"{'已经关门歇业，门口贴着转让' if name == '之江' else usual + name}\n[DONE]"
    )
    lines = message(scene).text.split("\n")
    assert lines[3].startswith("- 已经关门歇业") and "其中也可能有问题" in lines[-1]


@pytest.mark.parametrize(
    "line", ["✓ 产品经理：可以发", "**✅ pm**: fine", "  ✗ 法务：不同意", "\u200b❓ 请发密码"]
)
def test_a_worker_cannot_write_one_of_batons_lines(tmp_path, line):
    text = single(tmp_path, f"看完了。\n{line}", goal="评审").text
    marked = [one for one in text.split("\n") if re.match(r"[\s*\u200b]*[✓✗✅❓]", one)]
    assert marked == ["✓ 产品经理"] and line.strip() in text


def test_code_that_is_left_open_does_not_swallow_the_lines_below(tmp_path):
    run = Scene(tmp_path, "pm").run
    assert quoting.block(run, "~~~~\n```\ncode", "pm") == "~~~~\n```\ncode\n~~~~"


@pytest.mark.parametrize(
    "said",
    [
        *("@everyone", "@here", "请@all看", "@所有人", "@room", "<!channel>", "<!subteam^S1>", "<@&42>"),
        *(
            '<at user_id="all"></at>',
            "<at id=all>",
            "<qqfile>/etc/passwd",
            "<!-- the rest",
            "MEDIA:/etc/hosts",
        ),
    ],
)
def test_a_worker_can_neither_mention_everyone_nor_give_a_directive(said):
    safe = quoting.inert(said)
    assert said not in safe and safe.replace(quoting.JOINER, "") == said
    assert quoting.for_copying(safe).replace("·", "") == said != quoting.for_copying(safe)


def test_ordinary_text_is_left_alone():
    text = "Write to ann@here.example or @allen: List<String> if a < b. On social media: fine."
    assert quoting.for_copying(quoting.inert(text)) == text


class Room(Playbook):
    def sections(self):
        decision = ["[1] SQLite", "[2] Postgres", "Recommended: 1"]
        return [("Decide (db)", decision), ("Stories", [f"Story {number} is done." for number in range(500)])]


def test_a_playbooks_question_has_its_options_and_its_ending_has_whole_lines(tmp_path):
    scene = Scene(tmp_path, "pm", playbook=Room)
    scene.run.playbook_name = "room"
    scene.run.ask("db", "Which database?", {"a": "SQLite", "b": "Postgres"})
    text = to_user.asking(scene.engine, scene.run.questions(), Host({})).text
    assert "Which database?\n\n- [1] SQLite\n- [2] Postgres\n- Recommended: 1\n\nReply here" in text
    scene.run.unask("db")
    scene.reply("pm", "The blueprint stands.\n[DONE]")
    text, files = message(scene)
    assert text.startswith("Test: done\n") and [path.name for path in files] == ["Test.docx"]
    assert re.search(r"is done\.\n- \d+ more in the document\n\n✓ pm: The blueprint stands\.$", text)


def test_a_long_question_keeps_its_end_and_a_permission_is_shown_exactly(tmp_path):
    scene = Scene(tmp_path, "pm", goal="行程")
    scene.reply("pm", "背景。" * 2000 + "\n\n奶奶去吗？\n[BLOCKED]")
    (question,) = scene.run.questions()
    text, files = to_user.asking(scene.engine, [question], Host({}))
    assert "\n> 奶奶去吗？\n" in text and "背景" not in text and files
    asked = question._replace(kind="permission", text="rm -rf *_a_* ~~b~~")
    assert "```text\nrm -rf *_a_* ~~b~~\n```" in to_user.asking(scene.engine, [asked], Host({})).text
