import pytest

from baton.replies import labels


@pytest.mark.parametrize(
    "line",
    [
        "FLAG: the key expires",
        "**FLAG:** the key expires",
        "**FLAG**: the key expires",
        "**FLAG: the key expires**",
        "- **Flag：** the key expires",
        "* FLAG: the key expires",
        "    - flag: the key expires",
        "2. FLAG: the key expires",
        "### 🚩 FLAG: the key expires",
        "⚠️ `FLAG: the key expires`",
        "FLAG 1: the key expires",
        "FLAG (high): the key expires",
        "【FLAG】the key expires",
        "\ufeffFLAG: the key expires\r",
        "It works today. FLAG: the key expires",
        "今天能用。FLAG：the key expires",
        "FLAG: the key expires [DONE]",
        "FLAG:\nthe key expires",
        "## FLAGS\n\n- the key expires",
        "FLAG: the key expires\nFLAG: the key expires",
    ],
)
def test_a_flag_is_read_however_it_is_decorated(line):
    assert labels.flags(f"{line}\n\nMore prose.\n[DONE]") == ["the key expires"]


@pytest.mark.parametrize(
    "text",
    [
        "FLAG: none",
        "**FLAG:** None.",
        "FLAG: N/A",
        "FLAG: -",
        "FLAG: nothing to report",
        "FLAG：无",
        "FLAG: 暂无。",
        "FLAG: 没有需要特别注意的事项",
        "FLAG:\n[DONE]",
        "FLAGS:\n- none",
        "```\nFLAG: in code\n```",
        "> FLAG: quoted",
        "- > FLAG: quoted",
        "Write `FLAG: text` for each risk.",
        "Feature flag: off",
        "Flagship: the new phone",
        "## Flags\n- `--verbose` prints more",
    ],
)
def test_these_are_no_flags(text):
    assert labels.flags(text) == []


@pytest.mark.parametrize(
    "flag", ["None of the backups restore", "无法回滚", "没有备份", "use `--force`", "**a** and **b**"]
)
def test_a_flag_is_kept_as_written(flag):
    assert labels.flags(f"FLAG: {flag}") == [flag]


def test_a_flag_that_leads_into_a_list_keeps_the_list():
    text = "FLAG: 发版前要改：\n- 价格\n- 文案\n\n其余没问题。"
    assert labels.flags(text) == ["发版前要改： 价格", "发版前要改： 文案"]
    assert labels.without(text, labels.FLAG) == "其余没问题。"


def test_items_keep_their_order_and_count_once():
    text = "Found these:\n1. ITEM: Notion\n2. **ITEM:** 飞书\nITEM 3: Notion\nItemised: no\nITEM: 12"
    assert labels.items(text) == ["Notion", "飞书", "12"]


def test_the_rest_of_a_text_is_kept_without_the_labelled_lines():
    text = "Ship it. FLAG: a\n\n- FLAG: b\n\nWhy:\nFLAG: none\n```\nFLAG: code\n\n\nx\n```\nITEM: c"
    assert labels.without(text, labels.FLAG) == "Ship it.\n\nWhy:\n```\nFLAG: code\n\n\nx\n```\nITEM: c"
