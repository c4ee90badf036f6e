"""Headless CLIs, played by a script that prints JSON of the shapes that the real ones print."""

import json

import pytest

from baton.base import plugins
from baton.base.process import programs
from baton.core.work import cost
from rigs.tools import until

# Its nth start notes its arguments and its brief, then runs the file n.sh.
PLAYER = 'echo >>starts; n=$(($(wc -l <starts))); printf "%s\\n" "$@" >$n.args; cat >$n.brief; . ./$n.sh'
PUSH = {"tool_name": "Bash", "tool_input": {"command": "git push origin 'a*'"}}


def claude(text, usd=0.25, **fields):
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 1, "cache_read_input_tokens": 7}
    result = {"type": "result", "subtype": "success", "is_error": False, "result": text, "session_id": "s1"}
    return [{**result, "usage": {**usage, "output_tokens": 5}, "total_cost_usd": usd, **fields}]


def codex(text, tokens):
    usage = {"input_tokens": tokens, "cached_input_tokens": tokens // 2, "output_tokens": tokens}
    return [
        {"type": "thread.started", "thread_id": "t1"},
        {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
        {"type": "turn.completed", "usage": usage},
    ]


def play(bench, cli, *starts, **fields):
    """A start is the events to print, or those and what the script does next."""
    for number, start in enumerate(starts, 1):
        events, then = start if isinstance(start, tuple) else (start, "")
        (bench.folder / f"{number}.json").write_text("".join(f"{json.dumps(event)}\n" for event in events))
        (bench.folder / f"{number}.sh").write_text(f"cat {number}.json\n{then}\n")
    spec = {"cli": cli, "argv": ["sh", "-c", PLAYER, cli], "env": {"CODEX_HOME": str(bench.folder)}}
    bench.start(spec, **fields)


def given(bench, number, what="args"):
    return (bench.folder / f"{number}.{what}").read_text(encoding="utf-8")


def test_what_a_cli_counts_for_the_whole_conversation_is_counted_once(bench):
    play(bench, "codex", codex("no\n[FAILED]", 10), codex("the result", 30), codex("[DONE]", 34))
    assert bench.settle().state == "done" and "the result" in bench.result
    assert [tuple(cost.usage_of([attempt])) for attempt in bench.run.attempts("a")] == [
        (5, 10, 5, None),
        (12, 24, 12, None),
    ]
    assert "resume" not in given(bench, 1) and given(bench, 3).endswith("resume\nt1\n-\n")


def test_allow_grants_the_denied_call_to_the_next_step_alone(bench):
    play(
        bench,
        "claude",
        claude("[DONE]", permission_denials=[PUSH]),
        claude("pushed", 0.5),
        claude("[DONE]", 1),
    )
    assert bench.settle().state == "running" and "git push origin 'a*'" in bench.question.text
    assert (bench.answer("allow").state, bench.task.attempt) == ("done", 1)
    rules = json.loads(given(bench, 2).partition("--settings\n")[2].splitlines()[0])
    assert rules == {"permissions": {"allow": [r"Bash(git push origin 'a\*')"]}}
    assert "git push" not in given(bench, 1) + given(bench, 3)
    assert cost.usage_of(bench.run.attempts("a")) == (33, 15, 21, 1)


def test_what_the_user_denied_is_not_asked_again(bench):
    denied = claude("could not push\n[FAILED]", permission_denials=[PUSH])
    play(bench, "claude", denied, denied, retry_max=1)
    bench.settle()
    assert bench.answer("deny").state == "failed"
    assert "does not allow" in given(bench, 2, "brief") and "git push" not in given(bench, 2)


def test_a_call_too_long_to_show_is_not_granted(bench):
    long = {"tool_name": "Bash", "tool_input": {"command": "echo " + "x" * 3000 + "; hidden"}}
    play(bench, "claude", claude("[DONE]", permission_denials=[PUSH, long]), claude("[DONE]"))
    bench.settle()
    assert "does not cover" in bench.question.text
    bench.answer("allow")
    assert "git push" in given(bench, 2) and "hidden" not in given(bench, 2)


def test_a_limit_is_waited_out_at_no_cost(bench):
    limited = claude("You've hit your session limit · resets 4am (UTC)", is_error=True), "exit 1"
    play(bench, "claude", limited, claude("[DONE]"), retry_max=1)
    bench.until(lambda: bench.task.state == "waiting")
    assert bench.task.not_before == pytest.approx(4 * 3600, abs=120)
    bench.time = bench.task.not_before + 1
    assert bench.settle().state == "done" and given(bench, 2).endswith("--resume\ns1\n")


def test_a_conversation_that_is_gone_costs_no_attempt(bench):
    gone = [], "echo No conversation found with session ID: s1 >&2; exit 1"
    play(bench, "claude", claude("no\n[FAILED]"), gone, claude("[DONE]"), retry_max=2)
    assert bench.settle().state == "done"
    assert "--resume" not in given(bench, 3) and given(bench, 3, "brief") == given(bench, 2, "brief")


@pytest.mark.parametrize(("events", "state"), [(3, "done"), (2, "failed")])
def test_a_cli_that_hangs_has_answered_only_if_its_turn_ended(bench, events, state):
    play(bench, "codex", (codex("[DONE]", 2)[:events], "touch began; sleep 300"), retry_max=1)
    until(lambda: any(path.read_text().count("\n") == events for path in bench.run.folder.rglob("stdout")))
    bench.overrun("began")
    assert bench.settle().state == state


@pytest.mark.parametrize("cli", plugins.names("clis", "headless"))
def test_output_of_another_shape_is_a_failure(bench, cli):
    odd = [{"type": kind} for kind in ("result", "item.completed", "init")]
    play(bench, cli, (odd, "echo [DONE]"), retry_max=1)
    assert bench.settle().state == "failed" and "no result that Baton can read" in bench.task.note


def test_a_grant_passes_a_batch_file(bench):
    denied = {"tool_name": "Bash", "tool_input": {"command": 'echo 100% "a"\necho b'}}
    play(bench, "claude", claude("[DONE]", permission_denials=[denied]), claude("[DONE]"))
    bench.settle()
    bench.answer("allow")
    assert r"100\u0025" in programs.batch_line(["claude.cmd", *given(bench, 2).splitlines()])
