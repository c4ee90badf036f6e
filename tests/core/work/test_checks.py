"""What a check may judge, and what its author is told of a failure."""

import re
from pathlib import Path

import pytest

from baton.base.errors import BatonError
from baton.core.work import checks
from rigs.scene import Scene, Talker

PASSING = [f"ok {number} should handle Error: cases as the last release did" for number in range(2000)]


@pytest.mark.parametrize(
    "failure",
    [
        "not ok 80 keeps a leading zero\n  expected: '007'\n  actual: '7'",
        "E       assert '7' == '007'\ntests/test_pad.py:12: AssertionError",
        "--- FAIL: TestPad (0.00s)\n    pad_test.go:12: got 7",
        "  ● pad › keeps a leading zero\n    Expected: '007'",
        "src/pad.ts(3,1): error TS2322: Type 'number' is not assignable",
        "用例 pad 失败：应为 007",
    ],
)
def test_a_long_log_gives_its_failure_its_totals_and_its_path(tmp_path, failure):
    log = "\n".join([*PASSING, failure, *PASSING, "# 1 of 4001 went wrong"])
    scene = Scene(tmp_path, {"id": "a", "check": ["true"]})
    scene.reply("a", "Made.\n[DONE]")
    scene.exit("a.check", 1, log)
    brief = scene.puppet.briefs[-1]
    assert failure in brief and "# 1 of 4001 went wrong" in brief and len(brief) < 6000
    assert Path(re.search("The whole output: (.*)", brief)[1]).read_text() == log


@pytest.mark.parametrize(
    ("check", "sees"),
    [
        (["pytest", "-q"], False),
        (["sh", "local.sh"], False),
        (["ssh", "box", "make test"], True),
        (["sh", "-c", "podman exec box make test"], True),
        (["./remote.sh"], True),
        (["curl", "-f", "https://box.example/health"], True),
        (["sh", "-c", 'grep -q total "$BATON_RESULT"'], True),
    ],
)
def test_a_check_sees_remote_work_only_if_it_goes_there_or_reads_the_result(tmp_path, check, sees):
    (tmp_path / "local.sh").write_text("# see https://example.org\nmake test\n")
    (tmp_path / "remote.sh").write_text("exec ssh box make test\n")
    spec = {"via": "command", "argv": ["/usr/bin/podman", "exec", "-i", "box", "agent"], "files": False}
    assert checks.sees_the_work(check, spec, tmp_path) is sees
    assert checks.sees_the_work(check, {**spec, "files": True}, tmp_path)


def test_a_local_check_of_remote_work_is_refused_before_anything_is_sent(tmp_path):
    puppet = Talker()
    puppet.keys = {"files"}
    with pytest.raises(BatonError, match="another machine.*ssh"):
        Scene(
            tmp_path,
            {"id": "a", "check": ["true"]},
            puppet=puppet,
            agents={"a": {"via": "session", "files": False}},
        )


def test_a_local_check_is_not_run_once_the_work_has_moved_to_another_machine(tmp_path):
    scene = Scene(tmp_path, {"id": "a", "check": ["true"]})
    scene.run.agents = {"a": {"via": "session", "files": False}}
    scene.reply("a", "Changed it over there.\n[DONE]")
    assert (scene.asked(), scene.puppet.sent) == ({"a": "gate"}, [("a", 1)])
