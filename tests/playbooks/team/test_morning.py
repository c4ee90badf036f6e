"""The morning after: the spec's items with their evidence, a pull request, and more work for the team."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from baton.playbooks.team import evidence
from baton.playbooks.team.model import Project
from playbooks.team.night import refused
from rigs.desk import is_alive
from rigs.tools import script

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize(
    ("written", "items"),
    [
        (
            "Ship these:\n1. A cart\n   - with totals\n2) Payments\nby card",
            ["A cart - with totals", "Payments by card"],
        ),
        ("一、购物车\n二、支付", ["购物车", "支付"]),
        ("### Web\n- [ ] A cart\n\n- [x] 1.5 times as fast", ["A cart", "1.5 times as fast"]),
        ("A cart\nPayments", ["A cart", "Payments"]),
    ],
)
def test_a_specs_items_are_its_outermost_entries(written, items):
    project = Project("shop", "", "", f"GOAL: Sell\n## Deliverables\n{written}", "", "", "", "")
    assert evidence.items(project) == {f"D{number}": text for number, text in enumerate(items, 1)}


def test_the_report_and_the_pull_request_go_through_the_spec_item_by_item(night):
    run = night.up(night.project("a: Cart {hang write}", "Coupons", "`true` passes", test="true"))
    night.hung("shop.a")
    assert refused(night.member("pm-shop", "add", "b", "Coupons {write}", "--for", "D9"), "D9")
    night.member("pm-shop", "add", "b", "Coupons {write}", "--for", "d2")
    night.member("pm-shop", "evidence", "S1", "Nobody has asked the owner.", "--unmet")
    (night.home / "gate").touch()
    request = night.finish()["projects"][0]["pull_request"]

    body = Path(request["body"]).read_text(encoding="utf-8")
    for text in (night.report(), body.replace("\n  - ", " · ")):
        assert (
            "D1 a: Cart {hang write} · no evidence" in text
            and "D2 Coupons · b is in the branch (b.txt)" in text
        )
        assert "passes · tests passed at" in text
        assert "NOT MET, says pm-shop: Nobody has asked the owner. · that was at" in text
    notices = "\n".join(night.engine.hooks.notices())
    assert "S1 The owner of shop is pleased. · NOT MET" in notices and request["command"] in notices
    assert str(run.folder.parent) not in body and night.git("shop", "for-each-ref", "refs/remotes") == ""

    night.git(".", "init", "-q", "--bare", "remote.git")
    night.git("shop", "remote", "add", "origin", night.folder / "remote.git")
    said = subprocess.check_output(
        f'gh() {{ printf "%s\\n" "$@"; }}; {request["command"]}', shell=True, text=True
    )
    wanted = f"pr create --base main --head {night.integration} --title 'Improve the shop' --body-file"
    assert said.splitlines()[-10:] == [*shlex.split(wanted), request["body"]]
    assert night.git("remote.git", "branch") == night.integration


@pytest.mark.parametrize("is_merged_and_deleted", [False, True])
def test_add_reopens_a_finished_team_on_its_work(night, is_merged_and_deleted):
    night.up(night.project("a: A {write}"))
    night.finish()
    later = {"goal": "Look", "repo": "shop", "agents": {"x": {"via": "command", "argv": ["echo", "[DONE]"]}}}
    (night.folder / "plan.json").write_text(json.dumps({**later, "tasks": [{"agent": "x", "prompt": "Go"}]}))
    assert script("orchestrate", "run", "plan.json", env=night.env, cwd=night.folder).returncode == 0
    assert refused(night.team("hire"), "team add")  # it finds the team, although a plan has run since
    if is_merged_and_deleted:
        night.git("shop", "merge", "-q", night.integration)
        night.git("shop", "branch", "-d", night.integration)
    status = night.json("add", "b", "B {write}")

    assert status["state"] == "done" and night.merged() == {"a.txt", "b.txt"}
    assert [task["integrated"] for task in status["projects"][0]["tasks"]] == [True, True]


def test_base_starts_from_another_branch(night):
    spec = night.project("a: A {write}")
    night.git("shop", "switch", "-qc", "next")
    night.git("shop", "mv", "check.py", "next.txt")
    night.git("shop", "commit", "-qm", "Next")
    night.git("shop", "switch", "-q", "main")
    assert refused(night.team("up", spec, "--base", "nxet", "--check"), "next")
    night.up(spec, "--base", "next")
    assert "switch next" in night.finish()["projects"][0]["take"] and night.merged() == {"a.txt", "next.txt"}


def test_a_pm_replaces_a_busy_engineer_and_the_wrong_work_stays_out(night):
    night.up(night.project("a: A {draft hang; write}"))
    wrong, branch = night.hung("shop.a"), night.branch("shop.a")
    assert refused(night.member("pm-shop", "replace", "pm-shop", "No"), "no engineer at work")
    assert night.member("pm-shop", "replace", "eng-1", "It rewrites the schema.").returncode == 0

    assert night.finish()["state"] == "done" and not is_alive(wrong) and night.merged() == {"a.txt"}
    assert night.history("shop.a") == [("eng-1", "withdrawn"), ("eng-2", "done")]
    assert "It rewrites the schema." in night.brief("shop.a", 2) and "from eng-1 and given" in night.report()
    assert "draft-1.txt" in night.git("shop", "ls-tree", branch) and branch in night.report().replace(
        f"{branch}-v2", ""
    )
