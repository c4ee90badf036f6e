"""Plain programs as workers: how they end, hang, and are stopped."""

import pytest

from baton.base.errors import BatonError
from baton.core.control import answers
from baton.transports.command import build
from rigs.desk import is_alive
from rigs.tools import until

STUBBORN = "setsid sh -c 'trap \"\" TERM; echo $$ >new; mv new pid; exec sleep 300' >/dev/null 2>&1 &"
AWAIT_CHILD = "until [ -e pid ]; do sleep .01; done;"
# A later attempt succeeds only if the first one's child is gone.
ALONE = "[ -e pid ] && { grep -qs 'State:.[RSD]' /proc/$(cat pid)/status || echo [DONE]; exit; };"


def sh(script, **fields):
    return {"argv": ["sh", "-c", script], **fields}


def test_a_deadline_ends_the_tree_before_the_retry(bench):
    bench.start(sh(f"{ALONE} {STUBBORN} sleep 300"), retry_max=2)
    bench.overrun("pid")
    assert (bench.settle().state, bench.task.attempt) == ("done", 2)


@pytest.mark.parametrize("end", ["exit 1", "kill -9 0"])
def test_what_a_crashed_worker_left_is_stopped_before_the_retry(bench, end):
    bench.start(sh(f"{ALONE} {STUBBORN} {AWAIT_CHILD} {end}"), retry_max=2)
    assert (bench.settle().state, bench.task.attempt) == ("done", 2)


def test_a_worker_with_no_exit_status_has_not_succeeded(bench):
    bench.start(sh('echo [DONE] | tee "$BATON_RESULT"; kill -9 0'), retry_max=1)
    assert bench.settle().state != "done" and "killed" in bench.task.note


def test_a_worker_that_gave_its_whole_answer_and_hangs_is_not_run_again(bench):
    bench.start(sh("echo $$ >pid; echo answer; echo [DONE]; touch began; exec sleep 300"))
    until(lambda: "[DONE]" in "".join(path.read_text() for path in bench.run.folder.rglob("stdout")))
    assert bench.task.state == "running"
    bench.overrun("began")
    assert (bench.settle().state, bench.task.attempt) == ("done", 1) and "answer" in bench.result
    assert not is_alive(int((bench.folder / "pid").read_text()))


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (r"printf '\306\300\311\363'", "not UTF-8"),
        ("head -c 9000000 /dev/zero; echo [DONE]", "8 MiB"),
        ("seq 5000 >&2; echo no key >&2; exit 2", "no key"),
        ("""echo '{"type":"result","result":"ok\\\\n[DONE]"}'""", '"cli"'),
        ("""printf '{\\n  "session_id": "1",\\n  "response": "[DONE]"\\n}'""", '"cli"'),
    ],
)
def test_the_cause_is_stated(bench, script, cause):
    bench.start(sh(script), retry_max=1)
    assert bench.settle().state != "done" and cause in bench.task.note


@pytest.mark.parametrize("drop", ["exit 255", "kill -9 $$", "echo 'error during connect: EOF' >&2; exit 1"])
def test_after_a_dropped_connection_the_retry_waits_for_the_user(bench, drop):
    bench.start(sh(f"[ $BATON_ATTEMPT = 2 ] || {{ {drop}; }}; echo [DONE]", files=False))
    assert bench.settle().attempt == 1 and bench.question.option_keys == ["stopped"]
    assert (bench.answer("stopped").state, bench.task.attempt) == ("done", 2)


def test_a_whole_answer_that_came_before_the_drop_is_kept(bench):
    bench.start(sh("echo answer; echo [DONE]; exit 255", files=False))
    assert bench.settle().state == "running"
    assert (bench.answer("stopped").state, bench.task.attempt) == ("done", 1) and "answer" in bench.result


def test_a_remote_worker_is_not_stopped_by_stopping_its_client(bench):
    bench.start(sh("[ -e began ] || { touch began; sleep 300; }; echo [DONE]", files=False))
    bench.overrun("began")
    assert bench.settle().attempt == 1 and bench.question.option_keys == ["stopped"]
    assert (bench.answer("stopped").state, bench.task.attempt) == ("done", 2)


def test_cancel_names_a_remote_worker(bench):
    bench.start(sh("touch began; sleep 300", files=False))
    bench.until((bench.folder / "began").exists)
    answers.cancel(bench.engine)
    assert list(bench.run.unstopped) == ["a"]
    assert bench.run.attempts("a")[0].handle["unstopped"] == ["the worker behind sh"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({}, '"argv"'),
        ({"argv": "claude -p"}, "its arguments as a list"),
        ({"argv": ["no-such-program"]}, "not found"),
        ({"argv": ["sh"], "cwd": "gone"}, "not a folder"),
        ({"argv": ["sh"], "model": "x"}, 'no "cli"'),
        ({"cli": "cluade"}, "claude"),
        ({"cli": 3}, "text in quotes"),
        ({"cli": "claude", "args": "-x"}, "list of strings"),
        ({"cli": "claude", "permissions": "edit"}, "edits"),
        ({"cli": "gemini", "permissions": "auto"}, "no auto mode"),
        ({"cli": "codex", "env": {"PATH": "/nowhere"}}, "not found"),
    ],
)
def test_a_bad_spec_is_refused(tmp_path, spec, message):
    with pytest.raises(BatonError, match=message):
        build({"cwd": tmp_path}, False).check("w", spec)


def test_the_user_is_told_of_a_program_that_no_level_holds(tmp_path):
    warnings = build({"cwd": tmp_path}, False).warnings
    assert '"cli": "claude"' in warnings("w", {"argv": ["claude", "-p"]})[0]
    assert "cannot be held" in warnings("w", sh("true", permissions="edits"))[0]
    assert not warnings("w", sh("true"))


def test_a_chinese_run_is_told_of_a_failure_in_chinese(bench):
    bench.start({"argv": ["sh", "-c", "exit 3"]}, goal="整理周报", lang="zh", retry_max=1)
    assert "程序退出，状态码 3。" in bench.settle().note
