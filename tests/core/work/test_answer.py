"""What a run gives the user: final results, flags, the answer, and what is missing."""

import pytest

from baton.core.work import answer
from rigs.scene import Scene


def summed(scene, text):
    with scene.run.change():
        stored = answer.Summed(scene.run)
        stored.text, stored.basis = text, answer.basis(scene.run)
    return answer.text(scene.run)


@pytest.fixture
def reviews(tmp_path):
    scene = Scene(tmp_path, "pm", "qa", "sec", goal="发版评审")
    scene.run.display_names = {"pm": "产品经理", "qa": "测试"}
    scene.reply("sec", "没有问题。\nFLAG: 无\n[DONE]")
    scene.reply("qa", "不能发。\n- **FLAG:** 外币丢精度\nFLAG：回归还差 3 条\n[DONE]")
    scene.reply("pm", "可以发。\nFLAG: 价格不一致\n[DONE]")
    return scene


def test_flags_are_numbered_in_the_order_of_the_tasks(reviews):
    assert answer.flags(reviews.run) == [
        ("F1", "pm", "pm", "价格不一致"),
        ("F2", "qa", "qa", "外币丢精度"),
        ("F3", "qa", "qa", "回归还差 3 条"),
    ]
    assert answer.text(reviews.run) is None


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("不能发 [F2]。", "不能发（测试）。\n\n⚠ 价格不一致（产品经理）\n\n⚠ 回归还差 3 条（测试）"),
        ("不能发[F1][F2]，还要复测【F3】。", "不能发（产品经理、测试），还要复测（测试）。"),
        ("测试认为不能发 [F2][F3]。价格也不对 [F1]。", "测试认为不能发。价格也不对（产品经理）。"),
        ("不能发 [F1-F3]。", "不能发（产品经理、测试）。"),
        ("不能发 [F2, F3, F9]，按 (F5) 刷新。", "不能发（测试），按 (F5) 刷新。\n\n⚠ 价格不一致（产品经理）"),
    ],
)
def test_a_citation_becomes_a_name_and_an_uncited_flag_stands_below(reviews, summary, expected):
    assert summed(reviews, summary) == expected


def test_one_final_result_is_the_answer_with_the_flags_of_those_before_it(tmp_path):
    scene = Scene(tmp_path, "pm", {"id": "qa", "after": ["pm"]})
    assert "`FLAG: `" in scene.puppet.briefs[0]
    scene.reply("pm", "The trip.\nFLAG: Book the museum today.\n[DONE]")
    assert answer.text(scene.run) is None
    scene.reply("qa", "It fits the budget.\nFLAG: Only 260 is left.\n[DONE]")
    assert (
        answer.text(scene.run) == "It fits the budget.\n⚠ Only 260 is left.\n\n⚠ Book the museum today. (pm)"
    )


def test_what_is_missing_has_its_cause_and_what_a_failed_agent_found_is_kept(tmp_path):
    scene = Scene(tmp_path, {"id": "t1", "agent": "pm"}, {"id": "qa", "after": ["t1"]}, retry_max=1)
    scene.reply("t1", "The disk is full.\nFLAG: Backups have stopped.\n[FAILED]")
    assert [(task.id, why.splitlines()[0]) for task, why in answer.missing(scene.run)] == [
        ("t1", "The disk is full."),
        ("qa", "Not started, as it needs the result of pm."),
    ]
    assert [flag.text for flag in answer.flags(scene.run)] == ["Backups have stopped."]


def test_a_list_of_items_reads_as_a_list():
    result = "Two rivals.\nITEM: Acme\n**ITEM:** Bolt\nItem 3: a line of an invoice"
    assert answer.readable(result) == "Two rivals.\n- Acme\n- Bolt\nItem 3: a line of an invoice"
