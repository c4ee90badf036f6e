"""A session that fails says why, in the run's language, and is retried only in a way that can help."""

import time

import pytest

from rigs.stand_in import failure, prompt, sends, tools

SHUT_OUT = {
    "role": "custom",
    "customType": "run-failed-before-reply",
    "content": 'This turn ended before a reply: Inline API key for provider "mock" is temporarily '
    "disabled after a provider auth/billing failure. Retry after about 9 minutes.",
}
NO_CREDIT = "⚠️ LLM request failed (provider billing issue, HTTP 402). Check provider billing and try again."
BAD_KEY = (
    "⚠️ LLM request failed (authentication failed, HTTP 401). Re-authenticate the provider and try again."
)


@pytest.mark.parametrize(
    ("last", "first_line"),
    [
        (SHUT_OUT, "模型账户被服务商拒绝"),
        (failure(NO_CREDIT), "余额不足"),
        (failure(BAD_KEY), "密钥或登录已失效"),
    ],
)
def test_a_cause_that_no_retry_can_mend_goes_to_the_user(office, last, first_line):
    office.start("pm", goal="发版前评审")
    office.gateway.show("pm", "failed", prompt(office.brief("pm")), last)
    run = office.wait()
    assert (run["state"], sends(run)) == ("needs_user", [])
    assert first_line in run["tasks"][0]["note"].splitlines()[0]


def test_a_run_that_failed_before_its_brief_was_recorded_is_not_waited_for(office):
    office.start("pm")
    office.gateway.show("pm", "failed", "Old.", {**SHUT_OUT, "timestamp": time.time() * 1000 + 1})
    assert "billing" in office.wait(after=10)["tasks"][0]["note"]


@pytest.mark.parametrize(("age", "cause"), [(60, "余额不足"), (3600, "")])
def test_a_send_that_is_dropped_soon_after_an_empty_balance_has_that_cause(office, age, cause):
    office.start("pm", goal="发版前评审", retry_max=1)
    earlier = {**failure(NO_CREDIT), "timestamp": (time.time() - age) * 1000}
    office.gateway.show("pm", "failed", earlier, pending=[("interrupted", office.brief("pm"))])
    run = office.wait()
    assert run["state"] == ("needs_user" if cause else "failed")
    assert (cause or "队列") in run["tasks"][0]["note"]


def test_an_overloaded_provider_is_waited_for(office):
    office.start("pm", retry_max=1)
    busy = failure(
        "⚠️ LLM request failed (provider overloaded). This is usually temporary — try again shortly."
    )
    office.gateway.show("pm", "failed", prompt(office.brief("pm")), busy)
    assert not sends(office.wait()) and len(sends(office.wait(after=100))) == 1


@pytest.mark.parametrize("status", ["failed", "killed", "timeout"])
def test_a_chinese_run_hears_of_a_failure_in_chinese(office, status):
    office.start("pm", goal="发版前评审", retry_max=1)
    office.gateway.show("pm", status, prompt(office.brief("pm")))
    note = office.wait()["tasks"][0]["note"]
    assert note and not any(
        word.isascii() for word in note.replace("agent", "").replace("OpenClaw", "").split()
    )


TOO_LONG = "Context overflow: this conversation is too large for the model. Try /compact, use /new."


def rejected_twice(office, cause=TOO_LONG):
    office.start("architect", goal="评审")
    turns = []
    for number in (1, 2):
        turns += [prompt(office.brief("architect", number)), failure(cause)]
        office.gateway.show("architect", "failed", *turns)
        run = office.wait()
    return run


def test_a_conversation_that_is_rejected_twice_is_left_for_a_fresh_session(office):
    office.configure(agents={"defaults": {"subagents": {"allowAgents": ["architect"]}}})
    (spawn,) = sends(rejected_twice(office))
    assert spawn["agentId"] == "architect"
    key = "agent:architect:subagent:1"
    office.gateway.show(key, "done", prompt(spawn["task"]), "Good.\n[DONE]", label=spawn["label"])
    assert office.wait()["state"] == "done"


def test_where_no_fresh_session_is_allowed_the_user_is_told_to_begin_one(office):
    run = rejected_twice(office)
    (task,) = run["tasks"]
    assert (run["state"], task["attempt"], sends(run)) == ("needs_user", 2, [])
    assert "给 架构师 发 /new" in task["note"] and task["note"].endswith(TOO_LONG)
    assert sends(office.command("retry"))[0]["sessionKey"] == "agent:architect:main"


def test_a_failure_that_is_not_the_conversations_is_retried_in_it(office):
    assert "sessions_send" in tools(rejected_twice(office, "⚠️ Agent run failed: the database was busy."))
