"""The names and roles by which people know their agents."""

import pytest

from baton.openclaw.access.identity import read_identity
from rigs.stand_in import sends

BLANK_FORM = "# IDENTITY.md\n\n- **Name:**\n  _(pick something you like)_\n- **Creature:** _(AI? robot?)_\n"


def staff(office, identities=(), **entries):
    for agent, text in dict(identities).items():
        (office.folder / agent).mkdir()
        (office.folder / agent / "IDENTITY.md").write_text(text, encoding="utf-8")
    listed = [
        {"id": agent, "workspace": str(office.folder / agent), **more} for agent, more in entries.items()
    ]
    office.configure(agents={"list": [{"id": "main", "default": True}, *listed]})


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("- **Name:** Clawd\n- **Creature:** a lobster\n", ("Clawd", "a lobster")),
        (
            "\ufeff# 我是谁\r\n\r\n- **名字：** 小光\r\n- Creature: AI\r\n- **角色**：行程规划\r\n",
            ("小光", "行程规划"),
        ),
        ("NAME: `Ada`\n", ("Ada", "")),
        (BLANK_FORM, ("", "")),
        ("- Name: " + "a whole sentence " * 5, ("", "")),
    ],
)
def test_an_identity_file_gives_a_name_and_a_role(tmp_path, text, found):
    (tmp_path / "IDENTITY.md").write_bytes(text.encode())
    assert read_identity(tmp_path) == found


def test_a_run_keeps_the_names_that_the_user_knows(office):
    both = {"identity": {"name": "小光"}, "name": "助理"}
    staff(office, {"qa": "- **Name:** 测试", "dev": BLANK_FORM}, xg=both, ops={"name": "运营"}, qa={}, dev={})
    run = office.start("xg", "ops", "测试", "dev")
    assert sends(run)[2]["sessionKey"] == "agent:qa:main"
    office.config.unlink()
    assert [office.open().name_of(one["agent"]) for one in run["tasks"]] == ["小光", "运营", "测试", "dev"]


def test_of_two_names_the_one_that_the_plan_used_is_shown(office):
    staff(office, xg={"identity": {"name": "小光"}, "name": "助理"})
    office.start("助理")
    assert office.open().name_of("xg") == "助理"


def test_two_agents_with_one_name_stay_apart(office):
    staff(office, {"b": "- Name: 小光", "c": "- Name: A"}, a={"name": "小光"}, b={}, c={})
    run = office.start("小光", {"id": "b", "agent": "小光 (b)"}, "c")
    assert [one["agent"] for one in run["tasks"]] == ["a", "b", "c"]
    assert list(map(office.open().name_of, "abc")) == ["小光 (a)", "小光 (b)", "A (c)"]


def test_a_sub_agent_in_a_role_does_not_take_a_resident_agents_name(office):
    office.start("architect", agents={"*": {"via": "session", "spawn": True}})
    assert office.open().name_of("architect") == "architect"
