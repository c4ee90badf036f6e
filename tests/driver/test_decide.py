"""The two pure choices: a long run's route, and what to tell the model next."""

import itertools
from typing import get_args

import pytest

from baton.driver.chat.decide import Situation, decide
from baton.driver.chat.routes import ABOUT, Facts, Route, choose

WEB = {"on_channel": False, "has_destination": False}
OLD = {"triggers": False, "script_jobs": False}
NOT_OWNER = {"no_jobs": "not the owner"}


@pytest.mark.parametrize(
    ("facts", "route"),
    [
        ({}, "script"),
        ({"unattended": True}, "stay"),
        ({"script_jobs": False}, "trigger"),
        ({"has_destination": False}, "trigger"),
        (WEB, "trigger"),
        (NOT_OWNER, "background"),
        ({"named_bot_dm": True}, "background"),
        ({"triggers": False}, "background"),
        ({**OLD, "jobs_add_jobs": True}, "timed"),
        ({**OLD, "jobs_add_jobs": True, **NOT_OWNER}, "background"),
        ({**WEB, "triggers": False}, "once"),
        ({"named_bot_dm": True, "exit_wakes": False}, "once"),
        ({**WEB, **NOT_OWNER}, "none"),
        ({**NOT_OWNER, "exit_wakes": False}, "none"),
    ],
)
def test_the_route(facts, route):
    assert choose(Facts(**facts)) == route and ABOUT[route]


SCRIPT = {"route": "script", "may_block": False}
IDLE = {"stuck": True, "idle": True}


@pytest.mark.parametrize(
    ("situation", "action", "ending"),
    [
        # A chat turn
        ({"calls": True}, "wait", "continue"),
        ({}, "wait", "continue"),
        ({"waited": True, "calls": True}, "wait", "continue"),
        ({"waited": True}, "trigger_job", "progress"),
        ({"waited": True, "route": "background"}, "background_wait", "progress"),
        ({"waited": True, "route": "background", "arranged": True}, None, "progress"),
        ({"waited": True, "route": "timed"}, "timed_job", "progress"),
        ({"waited": True, "route": "once"}, "timed_job", "progress"),
        ({"waited": True, "route": "none"}, None, "progress"),
        ({"waited": True, "route": "none", "spare_wait": True}, "wait", "continue"),
        ({"waited": True, "own_task": True}, "wait", "continue"),
        (SCRIPT, "script_job", "progress"),
        ({**SCRIPT, "arranged": True}, None, "progress"),
        # Code Mode
        ({"calls": True, "may_block": False}, "trigger_job", "progress"),
        ({"calls": True, "may_block": False, "backlog": True}, "wait", "continue"),
        ({"may_block": False, "route": "none", "spare_wait": True}, None, "progress"),
        # Questions
        ({"new_question": True, "calls": True}, "trigger_job", "ask"),
        ({"new_question": True, "stuck": True}, "trigger_job", "ask"),
        ({"new_question": True, **IDLE}, None, "ask"),
        ({"new_question": True, **IDLE, **SCRIPT}, None, "ask"),
        (IDLE, None, "ask"),
        ({**IDLE, "woken": "kept"}, None, "silent"),
        # Woken turns
        ({"woken": "kept", "arranged": True, "waited": True}, None, "silent"),
        ({"woken": "kept", "arranged": True, "waited": True, "spawns": True}, None, "progress"),
        (
            {"woken": "exit", "route": "background", "may_block": False, "spawns": True},
            "background_wait",
            "silent",
        ),
        ({"woken": "removed", "route": "none", "waited": True}, None, "progress"),
        # The user's own scheduled job
        ({"route": "stay", "waited": True, "may_block": False}, "wait", "continue"),
        ({"route": "stay", "new_question": True}, "wait", "continue"),
        ({"route": "stay", "new_question": True, "stuck": True}, None, "ask"),
        # The end
        ({"ended": True}, None, "deliver"),
        ({"ended": True, "told": True}, None, "delivered"),
        ({"ended": True, "woken": "kept"}, "remove_job", "deliver"),
        ({"ended": True, "woken": "kept", "told": True}, "remove_job", "silent"),
        ({"ended": True, "woken": "removed"}, None, "deliver"),
        ({"ended": True, "woken": "exit", "told": True}, None, "silent"),
    ],
)
def test_the_orders(situation, action, ending):
    assert decide(Situation(**situation)) == (action, ending)


def test_no_situation_leaves_a_working_run_in_silence_or_names_a_job_that_did_not_wake_the_turn():
    flags = ("arranged", "may_block", "waited", "ended", "told", "new_question", "stuck", "calls")
    for route, woken in itertools.product(get_args(Route), ("", "kept", "removed", "exit")):
        for values in itertools.product((False, True), repeat=len(flags)):
            now = Situation(route, woken, **dict(zip(flags, values)))
            action, ending = decide(now)
            assert action != "remove_job" or (woken == "kept" and now.ended)
            assert (ending == "deliver") == (now.ended and not now.told)
            assert now.ended or action or now.arranged or ending in ("progress", "ask") or now.stuck
