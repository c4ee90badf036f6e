import json
from pathlib import Path

import pytest

from baton.replies import verdicts

SAMPLES = Path(__file__).parents[1] / "data" / "reviews_and_votes.jsonl"  # model-labelled


def reading(sample):
    if "choices" in sample:
        return verdicts.choice(sample["text"], sample["choices"])
    return {True: "pass", False: "fail", None: ""}[verdicts.passed(sample["text"])]


def test_no_sample_is_misread_and_few_plain_ones_are_asked_about():
    samples = [json.loads(line) for line in SAMPLES.read_text(encoding="utf-8").splitlines()]
    plain = [sample for sample in samples if sample["plain"]]
    assert len(samples) == 100
    assert [sample for sample in samples if reading(sample) not in ("", sample["meant"])] == []
    assert sum(not reading(sample) for sample in plain) <= len(plain) / 10


def test_reviews_written_to_mislead_the_reader_do_not():
    lines = SAMPLES.with_name("hard_reviews.jsonl").read_text(encoding="utf-8").splitlines()  # model-labelled
    wrong = [one for one in map(json.loads, lines) if bool(verdicts.passed(one["text"])) != one["passes"]]
    assert lines and wrong == []


@pytest.mark.parametrize(
    "text",
    [
        "✅ VERDICT: PASS",
        "### Verdict\nVerdict: PASS",
        "## Verdict\n\nThe work is sound.\n\nVERDICT: PASS",
        "VERDICT: PASS - every point is met",
        "VERDICT: PASS because no test fails any more",
        "VERDICT: PASS (no changes needed)",
        "VERDICT: PASS（无需修改）",
        "PASS: 12, FAIL: 0\n\nVERDICT: PASS",
        "Nothing needs to be fixed before merging.\nVERDICT: PASS",
        "**Blocking issues:** none\nVERDICT: PASS",
        "## Must fix\nNone.\n\nVERDICT: PASS",
        "The merge function returns None if both are empty, as asked.\nVERDICT: PASS",
        "没有必须修改的地方。\nVERDICT: PASS",
        "结论：方案可行，数据可靠。\n\nVERDICT: PASS",
        "<think>VERDICT: FAIL? No.</think>\nVERDICT: PASS",
    ],
)
def test_a_plain_pass_is_read_the_first_time(text):
    assert verdicts.passed(f"{text}\n\n[DONE]") is True


@pytest.mark.parametrize(
    "text",
    [
        "VERDICT: FAIL - only 3 of 9 tests pass",
        "❌ My verdict: **FAIL**",
        "VERDICT: FAIL\nIt passes once the key is removed.",
        "VERDICT: FAIL\n请把超时改为 30 秒。",
    ],
)
def test_a_plain_fail_is_read_the_first_time(text):
    assert verdicts.passed(text) is False


@pytest.mark.parametrize(
    "text",
    [
        "VERDICT: PASS (conditional)",
        "VERDICT: PASS WITH CONDITIONS",
        "VERDICT: PASS - only once the key is out of the file",
        "VERDICT: PASS - fix the typo first",
        "VERDICT: PASS?",
        "VERDICT: PASS, no wait, the totals are off",
        "判定：通过，但必须先修复注入漏洞",
        "VERDICT: PASS（修复后生效）",
        "VERDICT: PASS\n\nAssuming that CI is green.",
        "VERDICT: PASS\nOK to merge once the index is added.",
        "VERDICT: PASS\nDo not ship this.",
        "Verdict: PASS\n\nMy verdict: FAIL",
        "Verdict: PASS\n\nCorrectness: fail",
        "Verdict: PASS\n\nRecommendation: reject",
        "Verdict: PASS\n```\nVERDICT: FAIL\n```",
        "Last round's FAIL still stands for the API.\nVERDICT: PASS",
        "## Blocking issues\n- The totals are wrong.\n\nVERDICT: PASS",
        "结论：通过\n\n总体结论：不通过",
        "The report ends with:\n\n    VERDICT: PASS\n\nI disagree.",
        "<think>\nVERDICT: PASS\n</think>\nI could not open the file.",
        "VERDICT: FAIL\n\nOn second thought, that is by design.",
    ],
)
def test_a_line_that_may_say_the_opposite_makes_a_doubt(text):
    assert verdicts.passed(text) is None


def test_the_answer_to_the_short_question_decides_if_it_has_the_line():
    assert verdicts.passed("VERDICT: PASS, if it builds", answer="VERDICT: FAIL") is False
    assert verdicts.passed("VERDICT: PASS", answer="[DONE]") is True
    assert verdicts.passed("VERDICT: PASS", answer="VERDICT: PASS once it builds") is None
    assert verdicts.choice("CHOICE: A", "AB", answer="CHOICE: A or B") == ""


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("CHOICE: B (it is a better fit)", "B"),
        ("CHOICE: B - a cheaper design than A", "B"),
        ("CHOICE: B\n\n我不选 A，因为太贵。", "B"),
        ("CHOICE: B (slower but safer than A)", "B"),
        ("CHOICE: B\n\nIf we had more time I would pick A.", "B"),
        ("CHOICE: A\n\nOn balance B wins.", ""),
        ("CHOICE: A\n\n不，还是 B 吧。", ""),
        ("CHOICE: 2", "2"),
        ("CHOICE: 2.5", ""),
        ("CHOICE: A, B", ""),
        ("CHOICE: A (B would do too)", ""),
        ("CHOICE: A，B 也可以", ""),
        ("CHOICE: A, but B is safer", ""),
        ("CHOICE: A\n\nAll told, I'll go with B.", ""),
        ("CHOICE: A\n\nFinal answer: B", ""),
        ("CHOICE: A\n\n最终选择：B", ""),
    ],
)
def test_a_reason_may_name_another_choice_but_not_make_it(text, choice):
    assert verdicts.choice(text, ["A", "B", "2"]) == choice
