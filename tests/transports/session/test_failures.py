"""A session that fails says why, in the run's language, and is retried only in a way that can help."""

import time

import pytest

from rigs.stand_in import failure, prompt, sends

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
