"""The formats, spelt as models and people spell them."""

import pytest

from baton.base.errors import BatonError
from baton.playbooks.room import roles
from baton.playbooks.room.parse import sections
from baton.playbooks.room.parse.brief import parse_brief, read_brief
from baton.playbooks.room.parse.entries import challenges, decisions, logged_decisions, mitigations
from baton.playbooks.room.parse.lines import without_markers
from baton.playbooks.room.parse.messages import messages
from baton.replies import verdicts

NAMES = roles.names_of(())


@pytest.mark.parametrize(
    "text",
    [
        "[D###] ARCH — use e-mail — it is cheap",
        "- **[D001] ARCH** — use e-mail — it is cheap",
        "1. `[D-1]` Architect - use e-mail - it is cheap",
        "### D007: ARCH – use e-mail – it is cheap",
        "| D001 | ARCH | use e-mail | it is cheap |",
        "【DXXX】架构师——use e-mail——it is cheap",
        "```\n[d?] arch -- use e-mail -- it is cheap\n```",
        "✅ [D001] ARCH: use e-mail—it is cheap",
        r"\[D###\] (ARCH) use e-mail — it is cheap",
        "Decision: ARCH — use e-mail — it is cheap",
        "**[D001] ARCH — use e-mail**\n- Why: it is cheap",
        "## [D001] ARCH\n\n**Decision:** use e-mail\n**Reason:** it is cheap",
    ],
)
def test_a_decision(text):
    assert [one[2:] for one in decisions(text, NAMES)] == [("arch", "use e-mail", "it is cheap", False)]


@pytest.mark.parametrize(
    "text",
    [
        "[D001] is what I build on.",
        "D30: half of them return — at best",
        "> [D001] ARCH — use e-mail — it is cheap",
        "As [D001] ARCH — says — so",
        "[D###] ARCH — <what was decided> — <why>",
        "[D###] OWNER — what was decided — why",
        "Data — stored — locally",
    ],
)
def test_not_a_decision(text):
    assert not list(decisions(text, NAMES))


@pytest.mark.parametrize(
    ("text", "voided"),
    [
        ("[D001] ARCH — a — b **VOIDED**", True),
        ("**VOIDED** [D001] ARCH — a — b", True),
        ("[D001] **VOIDED by D007** ARCH — a — b", True),
        ("~~[D001] ARCH — a — b~~ (voided)", True),
        ("[D001] ARCH — a — b — VOIDED", True),
        ("[D001] ARCH — a — b VOIDED", True),
        ("[D001] ARCH — orders can be voided — VOIDED is a state", False),
        ("[D001] ARCH — the call is run(void) — it returns nothing", False),
    ],
)
def test_the_void_mark(text, voided):
    assert [(one.owner, one.voided) for one in logged_decisions(text, NAMES)] == [("arch", voided)]


@pytest.mark.parametrize(
    "text",
    [
        "[C-###] CHALLENGE to D003 — too slow — WOUNDED",
        "[C-ID] CHALLENGE to D003 — too slow — verdict (WOUNDED)",
        "- **[C1] Challenge to [D-3]:** too slow. Verdict: **Wounded**",
        "| C-001 | D003 | too slow | WOUNDED |",
        "CHALLENGE D003 - too slow - 🩸 wounded",
        "【C-001】挑战 D003——too slow——判决：受伤",
        "[C-001] 对 D003 的挑战：too slow（WOUNDED）",
        "D003 — too slow — WOUNDED",
        "[C-001] CHALLENGE to ARCH's database (D003) — too slow — WOUNDED",
        "[C-001] CHALLENGE to D003 — WOUNDED — too slow",
        "### [C-001] CHALLENGE to D003\n\n**Attack:** too slow\n\n**Verdict:** WOUNDED",
        "[C-001] CHALLENGE to D003 — too slow\nVerdict — WOUNDED",
    ],
)
def test_a_challenge(text):
    assert [one[2:5] for one in challenges(text)] == [(3, "too slow", "WOUNDED")]


@pytest.mark.parametrize(
    ("attack", "verdict"),
    [
        ("if the worker is killed, the jobs survive — SURVIVE", "SURVIVE"),
        ("KILLED jobs are lost — wounded (needs a queue)", "WOUNDED"),
        ("slow — WOUNDED, not KILLED", "WOUNDED"),
        ("slow — SURVIVE (it would be KILLED at scale)", "SURVIVE"),
        ("slow — SURVIVES but only just", "SURVIVE"),
        ("the process gets killed", ""),
        ("slow — SURVIVE/WOUNDED/KILLED", ""),
    ],
)
def test_a_verdict_is_not_a_word_in_the_attack(attack, verdict):
    assert [one.verdict for one in challenges(f"[C-1] CHALLENGE to D001 — {attack}")] == [verdict]


@pytest.mark.parametrize(
    "text",
    [
        "MITIGATION C-002: add backups",
        "- **Mitigation for [C-2]:** add backups",
        "[C-002] MITIGATION — add backups",
        "MITIGATION C-002 (ARCH): add backups",
        "## Mitigation of C-002\n\nadd\nbackups",
        "缓解措施（C-002）：add backups",
        "## Mitigations\n- C-002: add backups",
        "[C-002] CHALLENGE to D001 — x — WOUNDED\nMitigation: add backups",
    ],
)
def test_a_mitigation(text):
    assert [(one.challenges, one.text) for one in mitigations(text)] == [([2], "add backups")]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("**VERDICT: PASS** ✅", "PASS"),
        ("## Verdict\n\nFailed: no API.", "FAIL"),
        ("It took 3 ms. VERDICT: PASS", "PASS"),
        ("结论：不通过", "FAIL"),
        ("VERDICT：通过", "PASS"),
        ("I will end with `VERDICT: PASS` if it works.", ""),
        ("VERDICT: PASS or FAIL", ""),
        ("VERDICT: FAIL\nVERDICT: PASS", ""),
        ("VERDICT: passable", ""),
    ],
)
def test_the_verdict_of_wave_0(text, verdict):
    assert {True: "PASS", False: "FAIL", None: ""}[verdicts.passed(text)] == verdict


@pytest.mark.parametrize(
    "text",
    [
        "FROM: ARCH\nTO: DEV\nTYPE: QUESTION\nPRI: HIGH\n---\nHow long?\n---\nFILES: [a.md]\nMore prose.",
        "```\nfrom: ARCH\nto: DEV\ntype: QUESTION\npriority: HIGH\n\nHow long?\n\nFiles: a.md\n```",
        "**FROM:** ARCH | **TO:** DEV | TYPE: QUESTION | PRI: HIGH\n\n---\nHow long?\n---\n\nFILES: [a.md]",
        "FROM: ARCH TO: DEV TYPE: QUESTION PRI: HIGH --- How long? --- FILES: [a.md]",
        "发件人：ARCH\n收件人：DEV\n类型：QUESTION\n优先级：HIGH\n---\nHow long?\n---\n文件：[a.md]",
    ],
)
def test_a_message(text):
    assert [one[1:] for one in messages(text)] == [("ARCH", "DEV", "QUESTION", "HIGH", "How long?", "a.md")]


def test_a_document_may_come_in_a_fence_and_start_with_a_drawing():
    text = f"```markdown\n## Architecture overview\n+{'-' * 300}+\n| API |\n```\n[DONE]"
    assert list(sections.find(without_markers(text), sections.BLUEPRINT)) == ["architecture"]


def test_a_range_is_no_message():
    assert not list(messages("From: draft\nTo: published\nThen it is public."))


def test_sections_under_loose_headings():
    text = "# Risk engine blueprint\n## 1. Scope\nBooks.\n### Out of scope\nMaps.\n## Top risks\nFraud.\n"
    found = sections.find(text + "## Roadmap\nTBD", sections.BLUEPRINT)
    assert (found["excluded"], found["risks"], found["scope"][:6]) == ("Maps.", "Fraud.", "Books.")
    assert "roadmap" not in found
    assert sections.find("**二、风险**\n欺诈\n路线图：五月上线", sections.BLUEPRINT) == {
        "risks": "欺诈",
        "roadmap": "五月上线",
    }


@pytest.mark.parametrize(
    "listed",
    [
        "## Roles\nARCH, PM, CHAOS",
        "## AGENTS\n\n- arch\n- Product manager (part time)",
        "**Roles:** ARCH + PM\nMore about the shop.",
        "## 角色\n架构师、产品经理",
        "## Roles\n- [x] ARCH\n- [ ] DEV\n- [x] PM\n## Budget\nSmall.",
        "Roles\n-----\nARCH PM",
        "## Roles\n1. **ARCH** — the design, and the API\n2. PM: scope",
        "## Roles\n| Role | Why |\n|---|---|\n| ARCH | design |\n| PM | scope |",
        "## Suggested agents\nWe need these:\n- System architect\n- PM/PO — scope",
        "## Agents to include\nWave 1: ARCH, PM\nAlways: CHAOS (devil's advocate)",
        "## Team\nARCH, PM",
        "## Who should be in the room?\n- Architect\n- Product manager",
        "## 建议的专家\n架构专家、产品经理",
        "## Agents needed\n### Core\n- ARCH\n### PM — scope\nKeeps it small.\n## Budget\nSmall.",
    ],
)
def test_the_roles_of_a_brief(listed):
    assert parse_brief(f"A shop.\n\n{listed}", "BRIEF.md", {}).chosen == ["arch", "pm"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("# Brief\n## Project\nTODO\n## Goals\n- <!-- later -->\n## Roles\nARCH", "not filled in"),
        ("A shop.\n## Roles\nARHC", "BRIEF.md:3: there is no role 'ARHC'. Did you mean 'ARCH'"),
        ("A shop.\n## Roles\n- a.b: escapes", "cannot name a role"),
        ("A shop.\n## Roles\n- X (after NOBODY): waits", "no role 'NOBODY'"),
        ("A shop.\n## Roles\n- ARCH (after QA)", "wait for each other"),
        ("A shop.\n## Roles\n" + "".join(f"- R{n}: works\n" for n in range(21)), "limit of 20"),
    ],
)
def test_a_brief_that_is_refused(text, said):
    with pytest.raises(BatonError, match=said):
        brief = parse_brief(text, "BRIEF.md", {})
        roles.waves(brief.chosen, brief.roles)


def test_a_new_role_may_have_two_names():
    brief = parse_brief("A bakery.\n## Agents\n- MAP/SITE — foot traffic near each shop", "BRIEF.md", {})
    assert (brief.chosen, brief.roles["map-site"].charter) == (["map-site"], "foot traffic near each shop")


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        ("## Invite these\nFINANCE, LEGAL", [(3, "FINANCE, LEGAL")]),
        ("Please bring in SEC and OPS.", [(2, "Please bring in SEC and OPS.")]),
        ("## Points of view\n- Architect\n- Security expert", [(3, "Architect")]),
        ("## Known risks\n- Security", []),
        ("## Team\n- Developer: part time\n## User roles\nBuyers and sellers.", []),
    ],
)
def test_a_list_that_is_not_read_as_the_roles_is_named(text, unread):
    brief = parse_brief(f"A shop.\n{text}", "BRIEF.md", {})
    assert (brief.chosen, brief.unread) == ([], unread)


def test_unclosed_messages_are_each_searched_once(monkeypatch):
    looked_at = []
    monkeypatch.setattr("baton.playbooks.room.parse.messages.is_rule", lambda line: looked_at.append(line))
    assert len(list(messages("TYPE: UPDATE TO: LEAD\nHello.\n# Next\n" * 300))) == 300
    assert len(looked_at) < 10 * 900


def test_a_role_file_adds_a_role_and_a_missing_role_passes_its_needs_on(tmp_path):
    (tmp_path / "roles").mkdir()
    (tmp_path / "roles/Support.md").write_text("# Support\n**After:** QA\nPlans the help desk.")
    (tmp_path / "BRIEF.md").write_text("A shop.\nRoles: SUPPORT, ARCH, RESEARCH")
    brief = read_brief(tmp_path)
    assert roles.waves(brief.chosen, brief.roles) == [["research"], ["arch"], ["support"]]
    assert "help desk" in brief.roles["support"].charter
