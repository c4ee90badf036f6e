import pytest

from baton.replies import conclusion


@pytest.mark.parametrize(
    ("result", "line"),
    [
        ("**不能发**：迁移不可回滚。\n\n## 细节\n很多。", "不能发：迁移不可回滚。"),
        ("## 产品评审\n已走查 14 个点。\n\n结论：改掉价格后可以发。", "改掉价格后可以发。"),
        ("# 调研\n\n## 一、范围\n五国。\n\n## 五、结论\n**建议做**，只做印尼。", "建议做，只做印尼。"),
        ("Here is my review:\n\n- Two issues.\n\n**Conclusion:** do not ship.", "do not ship."),
        ("# Review\n\n---\n- It is sound.", "It is sound."),
        ("FLAG: It leaks.\nCHOICE: B\nB is cheaper.", "B is cheaper."),
        ("好的，我算了一下，供参考～\n\n假设月薪 3 万。\n\n差了十倍，所以买划算。", "差了十倍，所以买划算。"),
        (
            "Great question! Let me walk through it.\n\nAds cost more.\n\nOverall, keep it.",
            "Overall, keep it.",
        ),
        ("Sure, here goes.\n\nAds cost more.", "Ads cost more."),
        ("好的，可以发。\n\n总之细节不多。", "好的，可以发。"),
        ("Let me know if the date moves.", "Let me know if the date moves."),
        ("I looked at three changes. " * 9 + "\n\n**Verdict:** No-go.", "No-go."),
        (
            "## 范围\n本次检查了容量和回滚。\n\n## 4. 建议\n周五不要发。如果一定要发：\n- 只发安卓",
            "周五不要发。",
        ),
        ("不能发。\n\n## 总结\n详见上文。", "不能发。"),
        ("VERDICT: PASS\nIt is sound.", "It is sound."),
        ("哈哈，这个我们吵过。\n" + "合计 11 周。\n" * 9, ""),
        ("| a | b |\n|---|---|\n```\ncode\n```", ""),
    ],
)
def test_the_line_is_what_a_result_concludes(result, line):
    assert conclusion.of(result) == line
