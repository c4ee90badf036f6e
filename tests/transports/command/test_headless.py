"""Headless CLIs, played by a script that prints JSON of the shapes that the real ones print."""

import json

import pytest

from baton.base import plugins
from baton.base.files import write_text
from baton.base.process import programs
from baton.base.results import MAX_OUTPUT
from baton.core.work import activity, cost
from rigs.tools import until

# Its nth start notes its arguments and its brief, then runs the file n.sh.
PLAYER = 'echo >>starts; n=$(($(wc -l <starts))); printf "%s\\n" "$@" >$n.args; cat >$n.brief; . ./$n.sh'
PUSH = {"tool_name": "Bash", "tool_input": {"command": "git push origin 'a*'"}}


def claude(text, starts=1, before=(), **fields):
    """What it prints at the end of its nth start. It counts over the whole conversation."""
    once = {"inputTokens": 10, "cacheCreationInputTokens": 1, "cacheReadInputTokens": 7, "outputTokens": 5}
    used = {"modelUsage": {"big": {key: count * starts for key, count in once.items()}}}
    result = {"type": "result", "subtype": "success", "is_error": False, "result": text, "session_id": "s1"}
    return [*before, {**result, **used, "total_cost_usd": starts / 4, **fields}]


def speaks(name, *blocks, **fields):
    """One of Claude's messages. A block is text, or else the id of a tool call."""
    content = [
        {"type": "tool_use", "id": block[0], "name": "Bash", "input": {"command": "ls"}}
        if isinstance(block, list)
        else {"type": "text", "text": block}
        for block in blocks
    ]
    message = {"id": name, "content": content, "usage": {"input_tokens": 10, "output_tokens": 5}}
    return {"type": "assistant", "message": message, **fields}


def gemini(*events, **stats):
    shapes = {
        str: lambda text: {"type": "message", "role": "assistant", "content": text},
        dict: lambda event: event,
    }
    result = {
        "type": "result",
        "status": "success",
        "stats": {"input_tokens": 9, "output_tokens": 5, **stats},
    }
    return [{"type": "init", "session_id": "g1"}, *(shapes[type(event)](event) for event in events), result]


def codex(text, tokens):
    usage = {"input_tokens": tokens, "cached_input_tokens": tokens // 2, "output_tokens": tokens}
    return [
        {"type": "thread.started", "thread_id": "t1"},
        {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
        {"type": "turn.completed", "usage": usage},
    ]


def play(bench, cli, *starts, level="", **fields):
    """A start is the events to print, or those and what the script does next."""
    for number, start in enumerate(starts, 1):
        events, then = start if isinstance(start, tuple) else (start, "")
        (bench.folder / f"{number}.json").write_text("".join(f"{json.dumps(event)}\n" for event in events))
        (bench.folder / f"{number}.sh").write_text(f"cat {number}.json\n{then}\n")
    spec = {"cli": cli, "argv": ["sh", "-c", PLAYER, cli], "env": {"CODEX_HOME": str(bench.folder)}}
    bench.start({**spec, "permissions": level}, **fields)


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
        claude("pushed", 2),
        claude("[DONE]", 3),
    )
    assert bench.settle().state == "running" and "git push origin 'a*'" in bench.question.text
    assert (bench.answer("allow").state, bench.task.attempt) == ("done", 1)
    rules = json.loads(given(bench, 2).partition("--settings\n")[2].splitlines()[0])
    assert rules == {"permissions": {"allow": [r"Bash(git push origin 'a\*')"]}}
    assert "git push" not in given(bench, 1) + given(bench, 3)
    assert cost.usage_of(bench.run.attempts("a")) == (33, 15, 21, 0.75)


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


ANSWER = "The cache key leaves out the tenant. " * 10
LS = {"type": "tool_use", "tool_id": "1", "tool_name": "run_shell_command", "parameters": {"command": "ls"}}
RAN = {"type": "item.completed", "item": {"type": "command_execution", "command": "ls", "exit_code": 0}}


@pytest.mark.parametrize(
    ("cli", "events"),
    [
        ("claude", claude("Noted.\n[DONE]", before=[speaks("1", f"{ANSWER}\n[DONE]"), speaks("2", ["t"])])),
        (
            "claude",
            claude("[DONE]", before=[speaks("1", "Aside", parent_tool_use_id="t"), speaks("2", ANSWER)]),
        ),
        (
            "claude",
            claude("Noted.\n[DONE]", before=[speaks("1", "Aside", ["t"]), speaks("2", ANSWER, ["u"])]),
        ),
        ("codex", [codex("Aside", 2)[1], RAN, codex(ANSWER, 2)[1], *codex("The rest.\n[DONE]", 2)]),
        ("gemini", gemini("Aside", LS, ANSWER[:9], ANSWER[9:], LS, "Noted.\n[DONE]")),
    ],
)
def test_an_answer_is_not_replaced_by_a_later_message(bench, cli, events):
    play(bench, cli, events)
    assert (bench.settle().state, bench.result.count(ANSWER.strip())) == ("done", 1)
    assert "Aside" not in bench.result


@pytest.mark.heavy
def test_an_answer_behind_more_events_than_a_programs_output_may_have(bench):
    noise = {**RAN, "item": {**RAN["item"], "aggregated_output": "x" * (MAX_OUTPUT // 4)}}
    play(bench, "codex", [noise] * 5 + codex("Migrated.\n[DONE]", 8), retry_max=1)
    assert (bench.settle().state, cost.usage_of(bench.run.attempts("a")).output) == ("done", 8)


def test_geminis_thinking_is_counted_as_output(bench):
    play(bench, "gemini", gemini("Made.\n[DONE]", total_tokens=114, cached=4))
    bench.settle()
    assert cost.usage_of(bench.run.attempts("a")) == (5, 105, 4, None)


def test_an_attempt_that_was_stopped_is_counted_and_only_once(bench):
    stopped = [speaks("1", "At it."), speaks("1", ["t"]), speaks("2", "Aside", parent_tool_use_id="t")]
    play(bench, "claude", (stopped, "touch began; sleep 300"), claude("Made.\n[DONE]", 3))
    until(lambda: any(path.read_text().count("\n") == 3 for path in bench.run.folder.rglob("stdout")))
    bench.overrun("began")
    assert bench.settle().state == "done"
    assert [cost.usage_of([attempt])[:2] for attempt in bench.run.attempts("a")] == [(20, 10), (13, 5)]


@pytest.mark.parametrize(("error", "resumed"), [("API Error: 400 bad image", 1), ("Prompt is too long", 0)])
def test_a_conversation_that_the_provider_keeps_rejecting_is_left(bench, error, resumed):
    rejected = claude(error, is_error=True), "exit 1"
    play(bench, "claude", *[rejected] * (resumed + 1), claude("Made.\n[DONE]"))
    assert bench.settle().state == "done"
    assert ["--resume" in given(bench, number) for number in range(2, resumed + 3)] == [True] * resumed + [
        False
    ]


def test_a_call_that_is_denied_although_allowed_is_told_of_and_not_asked_again(bench):
    denied = claude("Did it another way.\n[DONE]", permission_denials=[PUSH])
    play(bench, "claude", denied, denied)
    bench.settle()
    assert bench.answer("allow").state == "done" and "git push" in bench.task.note


@pytest.mark.parametrize(
    "said",
    ["PreToolUse:Bash hook error: [guard]: no", "Permission to use Bash with command x has been denied."],
)
def test_what_a_hook_or_a_rule_refused_is_told_of_and_never_asked(bench, said):
    block = {"type": "tool_result", "tool_use_id": "t", "is_error": True, "content": said}
    refusal = {"type": "user", "message": {"content": [block]}}
    play(
        bench,
        "claude",
        claude("Made.\n[DONE]", 1, [refusal], permission_denials=[{**PUSH, "tool_use_id": "t"}]),
    )
    assert bench.settle().state == "done" and "git push" in bench.task.note


@pytest.mark.parametrize(("level", "state"), [("edits", "done"), ("", "running")])
def test_geminis_denial_by_policy_is_the_users_own_only_beside_batons_rules(bench, level, state):
    refusal = {"type": "tool_result", "tool_id": "1", "error": {"type": "policy_violation"}}
    play(bench, "gemini", gemini(LS, refusal, "Made.\n[DONE]"), level=level)
    assert bench.settle().state == state


@pytest.mark.parametrize(
    ("sandbox", "output", "asks"),
    [
        ("workspace-write", "touch: cannot touch '/x': Read-only file system\n", True),
        ("workspace-write", "OSError: [Errno 30] Read-only file system: '/x'", True),
        ("workspace-write", "Error: EPERM: operation not permitted, open '/x'", True),
        ("workspace-write", "FAILED test_guard: expected 'Operation not permitted', got none", False),
        ("danger-full-access", "kill: (1): Operation not permitted", False),
    ],
)
def test_only_codexs_sandbox_makes_a_denial(bench, sandbox, output, asks):
    items = [
        {"type": "function_call"},
        {"type": "function_call_output", "output": f"exited with code 1\n{output}"},
    ]
    rollout = [{"type": "turn_context", "payload": {"sandbox_policy": {"type": sandbox}}}]
    rollout += [{"type": "response_item", "payload": {**item, "call_id": "c"}} for item in items]
    write_text(bench.folder / "sessions/2026/01/01/rollout-0-t1.jsonl", "\n".join(map(json.dumps, rollout)))
    play(bench, "codex", codex("One test fails.\n[DONE]", 2))
    bench.settle()
    assert bool(bench.run.questions()) == asks


STARTED = {"type": "item.started", "item": {**RAN["item"], "id": "1"}}


@pytest.mark.parametrize(
    ("cli", "working", "ending", "shown"),
    [
        ("claude", [speaks("1", ["a"]), speaks("1", ["b"])], claude("Made.\n[DONE]"), "Bash: ls"),
        ("gemini", [LS, {**LS, "tool_id": "2"}], gemini("Made.\n[DONE]"), "run_shell_command: ls"),
        (
            "codex",
            [STARTED, {**RAN, "item": {**RAN["item"], "id": "2"}}],
            [{**STARTED, "type": "item.completed"}, *codex("Made.\n[DONE]", 2)],
            "shell: ls",
        ),
    ],
)
def test_tool_calls_are_seen_as_they_are_made_and_counted_once(bench, cli, working, ending, shown):
    write_text(bench.folder / "rest", "".join(f"{json.dumps(event)}\n" for event in ending))
    play(bench, cli, (working, "until [ -e go ]; do sleep 0.02; done; cat rest"))
    bench.until(lambda: activity.tool_calls(bench.run, bench.task) == 2)
    assert activity.current(bench.run, bench.task) == shown
    (bench.folder / "go").touch()
    bench.settle()
    assert (activity.current(bench.run, bench.task), activity.tool_calls(bench.run, bench.task)) == (None, 2)


def test_an_agent_that_called_no_tool_differs_from_one_that_cannot_be_seen(bench):
    play(bench, "codex", codex("From memory.\n[DONE]", 2))
    assert activity.tool_calls(bench.run, bench.settle()) == 0
    bench.start({"argv": ["echo", "[DONE]"]})
    assert activity.tool_calls(bench.run, bench.settle()) is None
